//! What a job can be made from.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::context::{Attempt, Job};
use super::payload::Payload;
use super::record::{Input, Named};
use crate::mesh::error::JobError;

impl Input<Vec<u8>> for Payload {
    #[inline]
    fn call(&self, run: &Attempt<'_>, handler: Named<'_>) -> Result<Vec<u8>, JobError> {
        handler(&Job { run, payload: self })
    }

    fn payload(&self) -> Option<&[u8]> {
        Some(self)
    }

    fn result_from(bytes: Vec<u8>) -> Option<Vec<u8>> {
        Some(bytes)
    }
}

pub(crate) struct Closure<F>(pub F);

impl<T, F: Fn(&Job<'_>) -> T + Send + Sync + 'static> Input<T> for Closure<F> {
    #[inline]
    fn call(&self, run: &Attempt<'_>, _: Named<'_>) -> Result<T, JobError> {
        Ok(self.0(&Job { run, payload: &[] }))
    }
}

/// A closure that consumes what it holds.
pub(crate) struct Once<F>(pub Mutex<Option<F>>);

impl<T, F: FnOnce(&Job<'_>) -> T + Send + 'static> Input<T> for Once<F> {
    fn call(&self, run: &Attempt<'_>, _: Named<'_>) -> Result<T, JobError> {
        let lost = || JobError::crashed(run.claim.attempt(), "its node died under it, and it can run only once");
        let closure = self.0.lock().take().ok_or_else(lost)?;
        Ok(closure(&Job { run, payload: &[] }))
    }
}

/// The payload of a step, which is there once the jobs that it follows have ended.
pub(crate) struct Late(pub Arc<OnceLock<Vec<u8>>>);

impl Input<Vec<u8>> for Late {
    fn call(&self, run: &Attempt<'_>, handler: Named<'_>) -> Result<Vec<u8>, JobError> {
        handler(&Job { run, payload: self.0.get().expect("a step is set off only with its payload") })
    }

    fn payload(&self) -> Option<&[u8]> {
        self.0.get().map(Vec::as_slice)
    }

    fn result_from(bytes: Vec<u8>) -> Option<Vec<u8>> {
        Some(bytes)
    }
}
