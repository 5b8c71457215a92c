//! From a task to its command. An item stays text on the way, whatever it holds.

mod placeholders;
mod quoting;
mod scripts;
mod shell;
mod template;
mod words;

pub use self::placeholders::Syntax;
pub use self::quoting::quote_for_terminal;
pub use self::template::{Batching, Command, Template};
