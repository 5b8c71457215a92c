//! The file itself, and those beside it.

mod format;
mod location;
mod presence;

pub(crate) use format::{FORMAT, connect, format_of, patiently, set_durability};
pub(crate) use location::Location;
pub(crate) use presence::{Presence, has_died, sweep};
