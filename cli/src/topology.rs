//! The arguments that name a network: a generator or a file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use rootmesh_core::election::{Generator, Network, NetworkError, Order};
use rootmesh_lab::files::{ReadError, Reader};
use rootmesh_lab::sweep::Placing;

use crate::output::say;
use crate::overwriting::spare_input;

const GENERATORS: &str = "ring:N, path:N, star:N, tree:N, complete:N, torus:RxC, hypercube:D or random:N,LINKS";

#[derive(clap::Args)]
#[group(id = "network")]
pub struct Arguments {
    #[arg(long, value_name = "FILE|GENERATOR", help = format!(
        "The network: a GraphML, GML, DOT, DIMACS, JSON, CSV or edge list file, or one of {GENERATORS}"
    ))]
    topology: PathBuf,
    /// Where a generator puts the ids 1..N: ascending, descending, random, or the algorithm's worst [default: random]
    #[arg(long, conflicts_with = "ids")]
    order: Option<Placing>,
    /// A generator's ids; on a ring each sends to the one after it
    #[arg(long, value_name = "ID,…", value_delimiter = ',', value_parser = |id: &str| id.trim().parse::<u64>())]
    ids: Option<Vec<u64>>,
    /// A generator's weights [default: unit]
    #[arg(long)]
    weights: Option<Weights>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The attribute or column of a file that holds the links' weights [default: weight]
    #[arg(long, value_name = "NAME")]
    weight: Option<String>,
    /// Use only the largest component of a disconnected file
    #[arg(long)]
    largest_component: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Weights {
    /// Every link weighs 1
    Unit,
    /// The links weigh 1 to E, shuffled by the seed
    Random,
}

impl Arguments {
    /// Whether the ids are still to be placed for the algorithm's worst case.
    pub fn wants_worst_case(&self) -> bool {
        self.order == Some(Placing::Worst)
    }

    /// Whether the user has chosen the ids. A file's may have been made up by its reader.
    pub fn has_chosen_ids(&self) -> bool {
        self.ids.is_some()
    }

    /// Builds or reads the network, and passes the reader's remarks on to the user.
    /// `trace` is the file that the command will write, which must not be the network's own.
    pub fn network(&self, trace: Option<&Path>) -> anyhow::Result<Network> {
        trace.map_or(Ok(()), |trace| spare_input(&self.topology, "--trace", trace))?;
        match self.topology.to_str().filter(|text| Generator::is_meant_by(text)) {
            Some(text) => self.generate(text.parse()?),
            None => self.read().with_context(|| self.topology.display().to_string()),
        }
    }

    fn generate(&self, generator: Generator) -> anyhow::Result<Network> {
        ensure!(self.weight.is_none(), "--weight is for files, and {generator} is generated; leave it out");
        let network = match &self.ids {
            Some(ids) => generator.build_with_ids(ids.clone(), self.seed)?,
            None => generator.build(self.order.map_or(Order::default(), Placing::initial_order), self.seed)?,
        };
        Ok(if self.weights == Some(Weights::Random) { network.with_random_weights(self.seed) } else { network })
    }

    fn read(&self) -> anyhow::Result<Network> {
        let reader = self.weight.iter().fold(Reader::new(), Reader::weight);
        let file = reader.read(&self.topology).map_err(|error| match error {
            ReadError::Io(cause) if cause.kind() == ErrorKind::NotFound => {
                anyhow!("there is no such file; give a file's path, or one of {GENERATORS}")
            }
            error => error.into(),
        })?;
        if self.order.is_some() || self.ids.is_some() {
            bail!("a file has its own ids; leave out --order and --ids, which are for generators");
        }
        ensure!(
            self.weights.is_none(),
            "a file has its own weights; leave out --weights, or name their column with --weight"
        );
        let note = |remark: &str| say(format_args!("note: {}: {remark}", self.topology.display()));
        file.remarks().iter().for_each(|remark| note(remark));
        if !self.largest_component {
            return file.network().map_err(|error| match error {
                NetworkError::Disconnected { .. } => anyhow!("{error}; add --largest-component to use the largest"),
                error => error.into(),
            });
        }
        let network = file.largest_component()?;
        if network.nodes() < file.ids().len() {
            note(&format!("kept the largest component, with {} of the {} nodes", network.nodes(), file.ids().len()));
        }
        Ok(network)
    }
}
