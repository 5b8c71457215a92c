//! The crashes, restarts, partitions and losses that a run is to suffer.

mod agenda;
mod random;

use std::fmt;
use std::ops::Range;

pub(super) use agenda::{Agenda, Blow};

use super::error::ElectionError;
use super::network::Network;

/// The end of a partition that never heals.
const NEVER: u64 = u64::MAX;

/// A node, as its user named it.
#[derive(Clone, Debug, PartialEq)]
enum Who {
    /// An id, or else a name.
    Node(String),
    Leader,
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Who::Node(word) => word,
            Who::Leader => "leader",
        })
    }
}

/// What goes wrong in a run, and when. Times are in ticks, and a fault comes before the steps of its tick.
///
/// ```
/// use rootmesh_core::election::{Faults, Options};
///
/// let faults = Faults::new().crash_leader(1000).partition([1, 2], 2000..3000).loss(0.01);
/// let options = Options::new().faults(faults.read("crash", "3@4000")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faults {
    crashes: Vec<(Who, u64)>,
    restarts: Vec<(Who, u64)>,
    partitions: Vec<(Vec<String>, Range<u64>)>,
    loss: f64,
    random: bool,
}

impl Faults {
    /// No faults.
    pub fn new() -> Faults {
        Faults::default()
    }

    /// The processor loses its state, its timers, and whatever reaches it while it is down.
    pub fn crash(mut self, id: u64, at: u64) -> Faults {
        self.crashes.push((Who::Node(id.to_string()), at));
        self
    }

    /// Crashes whoever leads then, or if none does, the next to lead.
    pub fn crash_leader(mut self, at: u64) -> Faults {
        self.crashes.push((Who::Leader, at));
        self
    }

    /// The processor, which has crashed, begins again from its stable state.
    pub fn restart(mut self, id: u64, at: u64) -> Faults {
        self.restarts.push((Who::Node(id.to_string()), at));
        self
    }

    /// Restarts the processor that [crashed as the leader](Self::crash_leader).
    pub fn restart_leader(mut self, at: u64) -> Faults {
        self.restarts.push((Who::Leader, at));
        self
    }

    /// Loses each message between these processors and the others that arrives in that span. One that ends at
    /// `u64::MAX` never heals.
    pub fn partition(mut self, ids: impl IntoIterator<Item = u64>, span: Range<u64>) -> Faults {
        self.partitions.push((ids.into_iter().map(|id| id.to_string()).collect(), span));
        self
    }

    /// Loses each message with this chance, from 0 to 1, for the whole run.
    pub fn loss(self, chance: f64) -> Faults {
        Faults { loss: chance, ..self }
    }

    /// Adds crashes, restarts, partitions and a spell of loss, drawn from the run's seed. They are over by tick 6,000,
    /// and leave a majority up.
    pub fn random(self) -> Faults {
        Faults { random: true, ..self }
    }

    /// Adds a fault as the flag `--KIND TEXT` of `rootmesh elect` does. A node goes by its id or its name.
    ///
    /// | `kind` | `text` |
    /// |---|---|
    /// | `crash`, `restart` | `3@100`, `leader@100` |
    /// | `partition` | `1,2@100..500`, `1,2@100..` |
    /// | `loss` | `0.1` |
    /// | `faults` | `random` |
    pub fn read(mut self, kind: &str, text: &str) -> Result<Faults, ElectionError> {
        let form = match kind {
            "crash" | "restart" => "NODE@TICK, such as 3@100 or leader@100",
            "partition" => "NODE,…@FROM..TO, such as 1,2@100..500",
            "loss" => "a chance from 0 to 1, such as 0.1",
            "faults" => "random",
            _ => return Err(bad(format!("there is no fault named {kind:?}; pick crash, restart, partition or loss"))),
        };
        self.add(kind, text.trim()).ok_or_else(|| bad(format!("cannot read the {kind} {text:?}; write {form}")))?;
        Ok(self)
    }

    /// Whether nothing goes wrong.
    pub fn is_empty(&self) -> bool {
        *self == Faults::default()
    }

    /// Says why these faults cannot strike `network`, if they cannot. Every run asks this.
    #[doc(hidden)]
    pub fn fit(&self, network: &Network) -> Result<(), ElectionError> {
        Agenda::new(self, network, 0, None).map(drop)
    }

    fn add(&mut self, kind: &str, text: &str) -> Option<()> {
        let tick = |text: &str| text.trim().parse::<u64>().ok();
        let word = |text: &str| Some(text.trim().to_owned()).filter(|word| !word.is_empty());
        match kind {
            "loss" => self.loss = text.parse().ok().filter(|chance| (0.0..=1.0).contains(chance))?,
            "faults" => self.random = (text == "random").then_some(true)?,
            "partition" => {
                let (nodes, span) = text.rsplit_once('@')?;
                let (from, to) = span.split_once("..")?;
                let span = tick(from)?..if to.is_empty() { NEVER } else { tick(to)? };
                self.partitions.push((nodes.split(',').map(word).collect::<Option<_>>()?, span));
            }
            _ => {
                let (node, at) = text.rsplit_once('@')?;
                let who = if node.trim() == "leader" { Who::Leader } else { Who::Node(word(node)?) };
                if kind == "crash" { &mut self.crashes } else { &mut self.restarts }.push((who, tick(at)?));
            }
        }
        Some(())
    }
}

fn bad(cause: String) -> ElectionError {
    ElectionError::BadFaults { cause }
}

/// A partition as [`Faults::read`] takes it, after its kind.
fn partition_text(nodes: &[String], span: &Range<u64>) -> String {
    let to = if span.end == NEVER { String::new() } else { span.end.to_string() };
    format!("partition {}@{}..{to}", nodes.join(","), span.start)
}
