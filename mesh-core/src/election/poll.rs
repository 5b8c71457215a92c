//! An election whose messages a host carries itself, as the roots of a mesh do. It ends as the thread runner's does:
//! when the count of unfinished steps reaches zero.

use std::sync::Arc;

use parking_lot::Mutex;

use super::algorithm::Algorithm;
use super::error::{ElectionError, Fault, NetworkError};
use super::generator::Generator;
use super::judge::Ending;
use super::needs::Needs;
use super::network::{Link, Network};
use super::options::{Options, message_budget};
use super::profile::{Profile, Scale};
use super::site::Port;
use super::stepper::{Sent, Stepper};

struct Progress {
    processors: Vec<Option<Stepper>>,
    unfinished: usize,
    messages: u64,
}

/// One run, in which every processor starts unless the algorithm is centralized.
pub(crate) struct Poll {
    algorithm: Arc<dyn Algorithm>,
    profile: Profile,
    pub network: Network,
    initiators: Vec<bool>,
    progress: Mutex<Progress>,
}

/// What follows a step.
pub(crate) enum Turn {
    /// Carry these messages, each to a position and a port there.
    Carry(Vec<(usize, Port, Vec<u8>)>),
    /// The run has ended, and this id leads.
    Won(u64),
}

impl Poll {
    /// Why a poll cannot run the algorithm, if it cannot.
    pub fn objection(profile: &Profile) -> Option<String> {
        let Profile { name, needs, .. } = profile;
        if matches!(needs, Needs::Torus | Needs::Hypercube) {
            return Some(format!("{name} needs {needs}, which not every number of roots can form"));
        }
        (profile.timers || profile.reelects).then(|| {
            format!(
                "{name} has timers or elects again by itself, but the mesh detects crashes and calls each election; \
                 pick an algorithm without timers, such as chang-roberts"
            )
        })
    }

    pub fn new(algorithm: Arc<dyn Algorithm>, profile: Profile, ids: Vec<u64>) -> Result<Poll, NetworkError> {
        let nodes = ids.len();
        let network = match profile.needs {
            Needs::OneWayRing | Needs::Ring => Network::ring(ids),
            Needs::Complete => Generator::Complete(nodes as u64).build_with_ids(ids, 0),
            _ => {
                Network::from_links(ids, &(1..nodes).map(|child| Link::new((child - 1) / 2, child)).collect::<Vec<_>>())
            }
        }?;
        let progress = Progress { processors: (0..nodes).map(|_| None).collect(), unfinished: nodes, messages: 0 };
        let initiators = Options::new().initiators_of(&profile, &network).expect("the default initiators exist");
        Ok(Poll { algorithm, profile, network, initiators, progress: Mutex::new(progress) })
    }

    /// Takes one step at `position`: its start, which comes first, if `arrival` is `None`. One position takes one step
    /// at a time.
    pub fn step(&self, position: usize, arrival: Option<(Port, &[u8])>) -> Result<Turn, ElectionError> {
        let site = self.network.site(position);
        let blame = |fault| self.blame(position, fault);
        let earlier = self.progress.lock().processors[position].take();
        let mut processor = earlier.map_or_else(|| self.algorithm.stepper(site), Ok).map_err(blame)?;
        let sent = match arrival {
            Some((from, message)) => processor.receive(site, from, message),
            None if self.initiators[position] => processor.start(site),
            None => Ok(Vec::new()),
        };
        let sent = sent.map_err(blame)?;

        let mut progress = self.progress.lock();
        progress.processors[position] = Some(processor);
        progress.unfinished = progress.unfinished + sent.len() - 1;
        progress.messages += sent.len() as u64;
        let (messages, silent) = (progress.messages, progress.unfinished == 0);
        let processors = if silent { std::mem::take(&mut progress.processors) } else { Vec::new() };
        drop(progress);

        if silent {
            return self.judge(processors).map(Turn::Won);
        }
        let nodes = self.network.nodes() as u64;
        let scale = Scale::new(nodes, self.network.links() as u64, nodes, self.network.shape());
        if messages > message_budget(scale, None) {
            return Err(ElectionError::Endless { messages });
        }
        let address = |Sent { port, bytes, .. }| {
            let (to, arrival) = self.network.far_end(position, port);
            (to, arrival, bytes)
        };
        Ok(Turn::Carry(sent.into_iter().map(address).collect()))
    }

    fn judge(&self, processors: Vec<Option<Stepper>>) -> Result<u64, ElectionError> {
        let ending = |(position, processor): (usize, &Stepper)| processor.ending().map_err(|e| self.blame(position, e));
        let endings: Vec<Ending> = processors.iter().flatten().enumerate().map(ending).collect::<Result<_, _>>()?;
        let (position, _) = self.profile.judge(&self.network, &self.initiators, None, &endings)?;
        Ok(self.network.ids()[position])
    }

    fn blame(&self, position: usize, fault: Fault) -> ElectionError {
        ElectionError::Fault { node: self.network.name(position), fault }
    }
}
