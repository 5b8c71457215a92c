//! From a command's two streams to ours, or to files: whole, in bounded memory, and in order if need be.

mod bar;
mod capture;
mod console;
mod names;
mod order;
mod results;
mod spool;

pub use self::capture::{Capture, Destination};
pub use self::console::{Channel, Console, ReaderGone, Report, write_to};
pub use self::order::Order;
pub use self::results::Results;
pub use self::spool::{Spill, Spool};
