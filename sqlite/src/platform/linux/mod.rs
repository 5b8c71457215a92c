//! What only Linux has.

#[cfg(not(rootmesh_portable))]
pub(super) mod bell;
pub(super) mod mounts;
