//! Runs the example in each library's README as a doctest.
//!
//! The cluster has its own, since it is optional here. `.ci/checks/archive.sh` runs those of `cli` and `ffi`.

#[doc = include_str!("../../mesh-core/README.md")]
mod mesh_core {}
#[doc = include_str!("../../algorithms/README.md")]
mod algorithms {}
#[doc = include_str!("../../plugins/README.md")]
mod plugins {}
#[doc = include_str!("../../lab/README.md")]
mod lab {}
#[doc = include_str!("../../sqlite/README.md")]
mod sqlite {}
