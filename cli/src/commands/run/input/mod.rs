//! From streams and lists to tasks: items, then rows, then the batch for each command.

mod batches;
mod feed;
mod items;
mod lists;
mod rows;
mod table;

pub use self::batches::Batches;
pub use self::feed::Feed;
pub use self::lists::{List, Lists, Stream, separator};
pub use self::rows::Rows;
