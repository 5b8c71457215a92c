//! Turns a trace into one HTML page that works offline.
//!
//! ```
//! use std::fs::{self, File};
//!
//! use rootmesh_algorithms::ChangRoberts;
//! use rootmesh_core::election::{Algorithm, Network, Options};
//! use rootmesh_lab::view;
//!
//! # let folder = tempfile::tempdir()?;
//! # let (trace, html) = (folder.path().join("run.jsonl"), folder.path().join("run.html"));
//! ChangRoberts.elect(&Network::ring([5, 2, 9])?, &Options::new().trace(File::create(&trace)?))?;
//! fs::write(&html, view::page_of_file(&trace)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod data;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use rootmesh_core::election::{Trace, TraceError};

/// The size of the largest trace file that [`page_of_file`] takes. A browser must hold all of the run at once.
pub const MAX_TRACE_BYTES: u64 = 256 << 20;

/// The page's modules, each after those that it imports. They become one script, so their top-level names differ.
const MODULES: [&str; 21] = [
    include_str!("page/words.js"),
    include_str!("page/history.js"),
    include_str!("page/run.js"),
    include_str!("page/spacing.js"),
    include_str!("page/layout.js"),
    include_str!("page/session.js"),
    include_str!("page/elements.js"),
    include_str!("page/gestures.js"),
    include_str!("page/surface.js"),
    include_str!("page/shapes.js"),
    include_str!("page/sketch.js"),
    include_str!("page/symbols.js"),
    include_str!("page/faults.js"),
    include_str!("page/lanes.js"),
    include_str!("page/network.js"),
    include_str!("page/spacetime.js"),
    include_str!("page/lists.js"),
    include_str!("page/story.js"),
    include_str!("page/inspector.js"),
    include_str!("page/controls.js"),
    include_str!("page/main.js"),
];

/// Why a trace file gives no page.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum ViewError {
    #[error(transparent)]
    Trace(#[from] TraceError),
    #[error("the trace is past the viewer's limit of {MAX_TRACE_BYTES} bytes; trace a smaller run")]
    TooLarge,
}

/// The page that shows `trace`.
pub fn page(trace: &Trace) -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    // Only a `<` could end the element that holds the data, and JSON has one only within a string.
    let data = data::json(trace).replace('<', "\\u003c");
    format!(include_str!("page/page.html"), style = include_str!("page/page.css"), script = script, data = data)
}

/// The page that shows the trace in the file at `path`.
pub fn page_of_file(path: impl AsRef<Path>) -> Result<String, ViewError> {
    let file = File::open(path).map_err(TraceError::from)?;
    if file.metadata().map_err(TraceError::from)?.len() > MAX_TRACE_BYTES {
        return Err(ViewError::TooLarge);
    }
    let mut limited = file.take(MAX_TRACE_BYTES + 1); // A pipe has no length to check beforehand.
    let trace = Trace::read(BufReader::new(&mut limited));
    if limited.limit() == 0 { Err(ViewError::TooLarge) } else { Ok(page(&trace?)) }
}
