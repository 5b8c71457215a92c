//! From a task to its command. An item stays text on the way, whatever it holds.

mod cmd;
mod form;
mod placeholders;
mod quoting;
mod scripts;
mod shell;
mod template;
mod windows;
mod words;

pub use self::form::Command;
pub use self::placeholders::Syntax;
pub use self::quoting::quote_for_terminal;
pub use self::template::{Batching, Template};
