//! How a processor is to be drawn.

use serde::{Deserialize, Serialize};

use super::site::Port;

/// How the viewer draws one processor after one step. See [`Processor::sketch`](super::Processor::sketch).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sketch {
    /// A few words about its state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Processors of one group, such as a fragment or a wave, share a colour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Its ends of links. A trace has at most one mark for each port, by rising port.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<PortMark>,
}

/// What a processor takes one of its links to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PortMark {
    /// Its end of the link.
    pub port: Port,
    /// Any word. The viewer has styles for `branch`, `core`, `rejected` and `testing`.
    pub mark: String,
}

impl Sketch {
    /// Marks the link on `port`. Of several marks on one port the last holds, and a port that it lacks is ignored.
    pub fn mark(&mut self, port: Port, mark: impl Into<String>) {
        self.marks.push(PortMark { port, mark: mark.into() });
    }

    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        *self == Sketch::default()
    }

    /// Leaves the last mark of each port below `degree`.
    pub(super) fn tidy(&mut self, degree: u32) {
        self.marks.retain(|mark| mark.port.0 < degree);
        self.marks.reverse();
        self.marks.sort_by_key(|mark| mark.port);
        self.marks.dedup_by_key(|mark| mark.port);
    }
}
