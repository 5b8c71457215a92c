//! Why a call on a cluster fails.

use rootmesh_core::{Error as MeshError, JobId, StoreError, StoreErrorKind};

/// Why a call on a cluster failed. No message holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum Error {
    /// What a mesh alone would refuse too: a bad setting, an unknown handler, a reused key, an old fence, or a call
    /// after the end.
    #[error(transparent)]
    Mesh(MeshError),
    #[error("cannot reach a NATS server at {servers}: {cause}; check the address, and that the server runs")]
    Unreachable { servers: String, cause: String },
    #[error("the NATS server at {servers} refused the credentials: {cause}; check them, or supply some")]
    Unauthorized { servers: String, cause: String },
    #[error("TLS with the NATS server at {servers} failed: {cause}")]
    Tls { servers: String, cause: String },
    #[error("nats-server {version} is too old, and can elect two leaders; use 2.10.27 or, better, the newest")]
    ServerTooOld { version: String },
    #[error(
        "the NATS server has no JetStream for this account; start it with `-js`, enable it for the account, or set `domain` to that of its hub"
    )]
    NoJetStream,
    #[error("the NATS server could not {action}: {cause}")]
    Server { action: String, cause: String },
    #[error("the option `{option}` cannot work across a cluster, as {reason}; leave it out")]
    Unsupported { option: &'static str, reason: &'static str },
    #[error(
        "a payload of {bytes} bytes is past the limit of {limit}; send less, or raise the NATS server's `max_payload`"
    )]
    PayloadTooLarge { bytes: usize, limit: usize },
    #[error("the cluster's queue is full: {cause}; wait for jobs to finish, or raise `max_bytes` of stream {stream}")]
    QueueFull { stream: String, cause: String },
    #[error("the NATS server did not confirm job {id}, which may yet run: {cause}; collect it, or submit it again")]
    Unconfirmed { id: JobId, cause: String },
    #[error(
        "the cluster has no job {id}; it was never accepted, its outcome is older than `keep_results`, or its result was delivered and has made room"
    )]
    UnknownJob { id: JobId },
}

impl From<MeshError> for Error {
    /// Takes the cluster's own error back out of the mesh's.
    fn from(error: MeshError) -> Error {
        match &error {
            MeshError::Store(store) => store.cause().downcast_ref().cloned().unwrap_or(Error::Mesh(error)),
            &MeshError::UnknownJob { id } => Error::UnknownJob { id },
            _ => Error::Mesh(error),
        }
    }
}

impl From<Error> for MeshError {
    fn from(error: Error) -> MeshError {
        let kind = match error {
            Error::Mesh(error) => return error,
            Error::UnknownJob { id } => return MeshError::UnknownJob { id },
            Error::Unsupported { .. } => StoreErrorKind::Unsupported,
            Error::PayloadTooLarge { .. } => StoreErrorKind::TooLarge,
            Error::QueueFull { .. } => StoreErrorKind::Full,
            Error::Unconfirmed { .. } => StoreErrorKind::Unconfirmed,
            _ => StoreErrorKind::Unavailable,
        };
        StoreError::new(kind, error).into()
    }
}

impl Error {
    pub(crate) const LEFT: Error = Error::Mesh(MeshError::ShutDown);

    pub(crate) fn setting(name: &'static str, problem: impl Into<String>) -> Error {
        Error::Mesh(MeshError::BadSetting { name, problem: problem.into() })
    }
}
