//! The record behind a ticket whose job runs under another record, or in another process.

use std::sync::Arc;

use super::claim::Header;
use super::context::Attempt;
use super::record::{Follows, Input, Named, Typed, record};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;

struct Elsewhere(Arc<dyn Follows>);

impl<T> Input<T> for Elsewhere {
    /// A step may yet be told to follow the job.
    const IS_RELEASED: bool = false;

    fn call(&self, _: &Attempt<'_>, _: Named<'_>) -> Result<T, JobError> {
        unreachable!("a follower is never routed")
    }

    fn follows(&self) -> Option<Arc<dyn Follows>> {
        Some(Arc::clone(&self.0))
    }
}

/// Whoever marks it done with [`Header::abort`] must fill its slot.
pub(crate) fn follower<T: Send + 'static>(id: JobId, follows: impl Follows) -> Typed<T> {
    let record: Typed<T> = record(Header::new(Header::FOLLOWER, 0, None), Elsewhere(Arc::new(follows)));
    record.set_id(id);
    record
}
