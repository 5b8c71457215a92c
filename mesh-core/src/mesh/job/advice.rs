//! What a failed attempt says of the next one.

use std::fmt;
use std::time::Duration;

use crate::mesh::error::{HandlerError, JobError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Advice {
    /// The job's options decide, but no attempt follows sooner than this.
    NoSooner(Duration),
    /// Another attempt follows unless the options forbid it: after this time, or else after the back-off.
    Again(Option<Duration>),
    Never,
    /// This attempt does not count, and is made again after this time.
    Snooze(Duration),
}

impl Advice {
    pub const NONE: Advice = Advice::NoSooner(Duration::ZERO);
}

/// What follows a failed attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sequel {
    /// Its error is the outcome.
    End,
    Retry(Duration),
    Snooze(Duration),
}

/// Why a [task](crate::Task) failed, and what is to follow. Any error becomes one through `?`, and is then tried again
/// while attempts are left.
///
/// ```
/// use std::time::Duration;
/// use rootmesh_core::TaskError;
///
/// let declined = TaskError::permanent("the card was declined");
/// let throttled = TaskError::new("429 Too Many Requests").retry_after(Duration::from_secs(30));
/// ```
///
/// It is not itself a [`std::error::Error`], so that its advice cannot be lost inside another error.
pub struct TaskError {
    message: String,
    advice: Advice,
}

impl TaskError {
    /// An error that another attempt may mend.
    pub fn new(cause: impl fmt::Display) -> TaskError {
        TaskError { message: format!("{cause:#}"), advice: Advice::Again(None) }
    }

    /// An error that no attempt can mend. It is the job's outcome.
    pub fn permanent(cause: impl fmt::Display) -> TaskError {
        TaskError { advice: Advice::Never, ..TaskError::new(cause) }
    }

    /// No error at all: the job is to run again after `pause`, and this attempt does not count.
    pub fn snooze(pause: Duration) -> TaskError {
        TaskError { advice: Advice::Snooze(pause), ..TaskError::new("it asked to run later") }
    }

    /// The next attempt, if one is left, follows after `pause` and not after the back-off.
    pub fn retry_after(self, pause: Duration) -> TaskError {
        TaskError { advice: Advice::Again(Some(pause)), ..self }
    }

    /// Whether it forbids another attempt.
    pub fn is_permanent(&self) -> bool {
        self.advice == Advice::Never
    }

    pub(crate) fn into_parts(self) -> (JobError, Advice) {
        (JobError::failed(self.message), self.advice)
    }
}

impl<E: Into<HandlerError>> From<E> for TaskError {
    fn from(error: E) -> TaskError {
        TaskError::new(with_causes(&error.into()))
    }
}

impl fmt::Display for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl fmt::Debug for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TaskError({:?}, {:?})", self.message, self.advice)
    }
}

pub(crate) fn with_causes(error: &HandlerError) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}
