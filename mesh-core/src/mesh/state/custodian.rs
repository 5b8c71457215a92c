//! What the job path and the shutdown tell whoever keeps a mesh's jobs.

use std::any::Any;
use std::sync::Arc;

use crate::mesh::error::JobError;
use crate::mesh::job::{Header, JobRef};

/// `M` is the mesh. It hears only of jobs that are not a store's: those report through their callbacks.
pub(crate) trait Custodian<M>: Any + Send + Sync {
    /// Another attempt will follow.
    fn handle_failed_attempt(&self, job: &Header, attempt: u32, error: &JobError);

    /// A job has succeeded after failed attempts. Its ticket has not heard yet.
    fn handle_recovery(&self, job: &Header);

    /// A job has failed, and still has its payload. `attempt` is the one that `error` ended, if any.
    fn handle_failure(&self, mesh: &M, job: &JobRef, attempt: Option<u32>, error: &JobError);

    /// The shutdown has begun.
    fn handle_shutdown(&self);

    /// Every job has ended. It may block for a few seconds.
    fn close(&self, mesh: &Arc<M>);
}
