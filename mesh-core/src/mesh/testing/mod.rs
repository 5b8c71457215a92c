//! Rigs that stand in for a mesh's threads: a seeded simulator, and two model checkers.

#[cfg(not(feature = "weak-memory"))]
mod algorithm;
#[cfg(all(feature = "model-check", not(feature = "weak-memory")))]
mod interleavings;
#[cfg(feature = "weak-memory")]
mod orderings;
#[cfg(feature = "model-check")]
mod rig;
mod setup;
#[cfg(not(feature = "model-check"))]
mod simulation;
