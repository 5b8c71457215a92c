//! The arguments that make things go wrong in an election.

use rootmesh_core::election::{ElectionError, Faults, Options};

use crate::typing::quoted;

#[derive(clap::Args)]
#[group(id = "fault-plan")]
#[command(next_help_heading = "Faults (times are in ticks; a link takes up to 64)")]
pub struct Arguments {
    /// Crash a node, by id or by name; `leader` is whoever leads then, or next. May be repeated
    #[arg(long, value_name = "ID@TIME")]
    crash: Vec<String>,
    /// Restart a crashed node from its stable state; `leader` is the one that crashed as such. May be repeated
    #[arg(long, value_name = "ID@TIME")]
    restart: Vec<String>,
    /// Cut these nodes off from the others; with no TO, for good. May be repeated
    #[arg(long, value_name = "ID,…@FROM..TO")]
    partition: Vec<String>,
    /// Lose each message with this chance, from 0 to 1
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    loss: Option<String>,
    /// Draw crashes, restarts, partitions and losses from the seed
    #[arg(long, value_parser = ["random"])]
    faults: Option<String>,
    /// Run until this time, and judge the run there [default: until it settles]
    #[arg(long, value_name = "TIME")]
    pub until: Option<u64>,
}

impl Arguments {
    pub fn apply(&self, options: Options) -> anyhow::Result<Options> {
        Ok(self.until.into_iter().fold(options.faults(self.faults()?), Options::until))
    }

    pub fn faults(&self) -> Result<Faults, ElectionError> {
        self.given().try_fold(Faults::new(), |faults, (kind, text)| faults.read(kind, text))
    }

    /// Whether no flag was given.
    pub fn is_empty(&self) -> bool {
        self.given().next().is_none() && self.until.is_none()
    }

    /// The flags as a shell would take them again, each after a space.
    pub fn flags(&self) -> String {
        let faults = self.given().map(|(kind, text)| format!(" --{kind} {}", quoted(text)));
        faults.chain(self.until.map(|until| format!(" --until {until}"))).collect()
    }

    fn given(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let flags = [
            ("crash", &self.crash[..]),
            ("restart", &self.restart),
            ("partition", &self.partition),
            ("loss", self.loss.as_slice()),
            ("faults", self.faults.as_slice()),
        ];
        flags.into_iter().flat_map(|(kind, texts)| texts.iter().map(move |text| (kind, text.as_str())))
    }
}
