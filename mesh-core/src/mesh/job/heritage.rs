//! What a job has from where it was submitted, and no store can keep.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Heritage {
    pub group: Option<Arc<dyn Any + Send + Sync>>,
    #[cfg(feature = "tracing")]
    span: Option<tracing::Span>,
}

impl Heritage {
    pub fn of_group(group: Arc<dyn Any + Send + Sync>) -> Heritage {
        Heritage {
            group: Some(group),
            #[cfg(feature = "tracing")]
            span: None,
        }
    }

    /// That of a job which is submitted now, unless it has none.
    #[inline]
    pub fn here(group: Option<Arc<dyn Any + Send + Sync>>) -> Option<Heritage> {
        #[cfg(feature = "tracing")]
        if let Some(span) = Some(tracing::Span::current()).filter(|span| !span.is_none()) {
            return Some(Heritage { group, span: Some(span) });
        }
        group.map(Heritage::of_group)
    }

    /// Runs a piece of the job inside its submitter's span.
    #[inline(always)]
    pub fn within<T>(_heritage: Option<&Heritage>, body: impl FnOnce() -> T) -> T {
        #[cfg(feature = "tracing")]
        let _entered = _heritage.and_then(|heritage| heritage.span.as_ref()).map(tracing::Span::enter);
        body()
    }
}

impl PartialEq for Heritage {
    fn eq(&self, other: &Heritage) -> bool {
        let address = |heritage: &Heritage| heritage.group.as_ref().map(|group| Arc::as_ptr(group).cast::<()>());
        address(self) == address(other)
    }
}

impl Eq for Heritage {}

impl fmt::Debug for Heritage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heritage").finish_non_exhaustive()
    }
}

// Options stay safe to use after a panic: a group is only changed under its own lock.
impl UnwindSafe for Heritage {}
impl RefUnwindSafe for Heritage {}
