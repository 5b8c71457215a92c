//! Lets a Rust plugin take a whole run in its own copy of the simulator, where its messages need no encoding and its
//! steps are inlined as a built-in algorithm's are. The host still judges the run.
//!
//! Only a run with no trace, timers or faults is handed over. Such a run depends on nothing but the request, so it is
//! the run that the host would have taken step by step.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::{ElectionError, Fault};
use super::judge::{Election, Ending};
use super::network::Wiring;
use super::options::{Delays, Options, Plan};
use super::protocol::Protocol;
use super::simulator::{self, Silence};
use super::site::Port;
use super::tally::Tally;

/// Begins each request. Raise it with any change to the forms below, or to the run that a seed gives: a plugin that
/// was built with another number declines, and the host then takes each step itself.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Request<'a> {
    wiring: Wiring<'a>,
    initiators: Vec<bool>,
    unit_delays: bool,
    seed: u64,
    fifo: bool,
    max_messages: u64,
}

#[derive(Serialize, Deserialize)]
enum Answer {
    Silent { standings: Vec<Standing>, messages_by_kind: BTreeMap<String, u64>, largest: usize, time: f64 },
    Endless { messages: u64 },
    Panicked { id: u64, message: String },
    Failed { id: u64, reason: String },
}

/// The fields of an [`Ending`] that such a run can have, in its order.
type Standing = (Option<u64>, bool, bool, usize, Option<Vec<Port>>);

/// The host's side: a run with no trace, timers or faults, taken by the plugin if `protocol` is one that can.
pub(super) fn run(protocol: &impl Protocol, plan: &Plan<'_>) -> Result<Election, ElectionError> {
    ask(protocol, plan).unwrap_or_else(|| simulator::run(protocol, plan, None))
}

fn ask(protocol: &impl Protocol, plan: &Plan<'_>) -> Option<Result<Election, ElectionError>> {
    let answer = protocol.simulate(&|| request(plan))?;
    let blame = |id, fault| Some(Err(plan.blame(plan.network.ids().iter().position(|&known| known == id)?, fault)));
    match postcard::from_bytes(&answer).ok()? {
        Answer::Silent { standings, .. } if standings.len() != plan.network.nodes() => None,
        Answer::Silent { standings, messages_by_kind, largest, time } => {
            let ending = |(leader, lost, announced_undecided, put_aside, tree_ports)| Ending {
                leader,
                lost,
                announced_undecided,
                put_aside,
                tree_ports,
                term: 0,
            };
            let endings: Vec<Ending> = standings.into_iter().map(ending).collect();
            let election = Election::judged(plan, &endings, &Tally::default(), Some(time));
            Some(election.map(|election| election.with_counts(messages_by_kind, largest)))
        }
        Answer::Endless { messages } => Some(Err(ElectionError::Endless { messages })),
        Answer::Panicked { id, message } => blame(id, Fault::Panicked { message }),
        Answer::Failed { id, reason } => blame(id, Fault::Failed { reason }),
    }
}

fn request(plan: &Plan<'_>) -> Vec<u8> {
    let &Plan { network, delays, seed, fifo, max_messages, .. } = plan;
    let unit_delays = match delays {
        Delays::Unit => true,
        Delays::Random => false,
    };
    let (wiring, initiators) = (network.wiring(), plan.initiators.clone());
    postcard::to_stdvec(&(VERSION, Request { wiring, initiators, unit_delays, seed, fifo, max_messages }))
        .unwrap_or_default()
}

/// The plugin's side: takes the run that `request` asks for, and gives the answer for the host.
///
/// It declines a request of another version, and a run with more than `most_kinds` of message or one larger than
/// `most_bytes`, so that the host finds the step that passed its limit.
pub fn simulate_for_host(
    protocol: &impl Protocol,
    request: &[u8],
    most_kinds: usize,
    most_bytes: usize,
) -> Option<Vec<u8>> {
    let Ok((VERSION, request)) = postcard::take_from_bytes::<u32>(request) else { return None };
    let Request { wiring, initiators, unit_delays, seed, fifo, max_messages } = postcard::from_bytes(request).ok()?;
    let delays = if unit_delays { Delays::Unit } else { Delays::Random };
    let options = Options::new().delays(delays).seed(seed).unordered(!fifo).max_messages(max_messages);
    let network = wiring.into_network();
    let plan = Plan { initiators, ..Plan::new(protocol, &network, &options).ok()? };
    let answer = match simulator::until_silent::<_, 0>(protocol, &plan, None) {
        Ok(Silence { endings, tally, time }) => {
            let messages_by_kind = tally.by_kind();
            if messages_by_kind.len() > most_kinds || tally.largest > most_bytes {
                return None;
            }
            let standing = |Ending { leader, lost, announced_undecided, put_aside, tree_ports, term: _ }| {
                (leader, lost, announced_undecided, put_aside, tree_ports)
            };
            let standings = endings.into_iter().map(standing).collect();
            Answer::Silent { standings, messages_by_kind, largest: tally.largest, time }
        }
        Err(ElectionError::Endless { messages }) => Answer::Endless { messages },
        // This copy of the network has no names, so a node goes by its id.
        Err(ElectionError::Fault { node, fault }) => match (node.parse().ok()?, fault) {
            (id, Fault::Panicked { message }) => Answer::Panicked { id, message },
            (id, fault) => Answer::Failed { id, reason: fault.to_string() },
        },
        Err(_) => return None,
    };
    postcard::to_stdvec(&answer).ok()
}
