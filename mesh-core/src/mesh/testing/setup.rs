//! What the simulator and the model checker share.

use std::sync::Arc;
use std::time::Duration;

use crate::mesh::Mesh;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::state::Shared;

/// A wait that no test outlasts.
pub const NEVER: Duration = Duration::from_secs(86_400);

/// A host's handle to a mesh whose threads the test stands in for. Dropping it shuts nothing down.
pub fn handle_of(shared: &Arc<Shared>) -> Mesh {
    let mut handle = None;
    Here::enter(shared, Seat::Leader, || handle = Mesh::current());
    handle.unwrap()
}

/// The number that an environment variable holds.
pub fn number_in(variable: &str) -> Option<u64> {
    let text = std::env::var(variable).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} is {text:?}; set it to a whole number")))
}
