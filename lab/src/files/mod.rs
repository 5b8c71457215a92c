//! Reads networks from GraphML, GML, DOT, DIMACS, node-link JSON, CSV and plain edge lists.
//!
//! Every format follows the same rules. Links are two-way, loops are dropped, and parallel links are merged into the
//! lightest of them. Whatever a reader drops, merges or assumes, it tells in [`NetworkFile::remarks`].
//!
//! ```
//! use rootmesh_lab::files::Reader;
//!
//! let file = Reader::new().weight("km").parse("to;km;from\nBonn;27,5;Köln\nKöln;30;Bonn\n".as_bytes())?;
//! assert_eq!(file.links()[0].weight, 27.5);
//! assert_eq!(file.remarks(), ["merged 1 parallel link, keeping the smallest weight"]);
//! assert_eq!(file.network()?.name(0), "Köln");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dimacs;
mod dot;
mod dot_tokens;
mod draft;
mod error;
mod foreign;
mod format;
mod gml;
mod graphml;
mod network_file;
mod node_link;
mod python;
mod reader;
mod table;

pub use error::{MAX_FILE_BYTES, MAX_NESTING, ReadError};
pub use format::Format;
pub use network_file::NetworkFile;
pub use reader::Reader;
