//! Rigs that stand in for a mesh's threads: a seeded simulator, and a model checker.

mod algorithm;
#[cfg(feature = "model-check")]
mod interleavings;
mod setup;
#[cfg(not(feature = "model-check"))]
mod simulation;
