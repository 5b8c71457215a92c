//! Lets a Rust plugin take a whole run in its own copy of the simulator, where its messages need no encoding and its
//! steps are inlined as a built-in algorithm's are. The host still judges the run.
//!
//! Only a run with no trace, timers or faults is handed over. Such a run depends on nothing but the request, so it is
//! the run that the host would have taken step by step.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use serde::{Deserialize, Serialize};

use super::error::{ElectionError, Fault};
use super::judge::{Election, Ending};
use super::network::Outline;
use super::options::{Delays, Options, Plan};
use super::protocol::Protocol;
use super::simulator::{self, Silence};
use super::site::Port;
use super::tally::Tally;

/// Begins each request. Raise it with any change to the forms below, or to the run that a seed gives: a plugin that
/// was built with another number declines, and the host then takes each step itself.
const VERSION: u32 = 1;

/// Room for a request's fields, and for most answers.
const ROOM: usize = 128;

/// It is followed by a byte for each position, which is 1 for an initiator, and then by the network's lists.
#[derive(Serialize, Deserialize)]
struct Request {
    outline: Outline,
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

/// A number of positions in a row that end alike, and then the fields of their [`Ending`] that such a run can have.
type Standing = (usize, Option<u64>, bool, bool, usize, Option<Vec<Port>>);

/// The host's side: a run with no trace, timers or faults, taken by the plugin if `protocol` is one that can.
pub(super) fn run(protocol: &impl Protocol, plan: &Plan<'_>) -> Result<Election, ElectionError> {
    ask(protocol, plan).unwrap_or_else(|| simulator::run(protocol, plan, None))
}

fn ask(protocol: &impl Protocol, plan: &Plan<'_>) -> Option<Result<Election, ElectionError>> {
    let answer = protocol.simulate(&|| request(plan))?;
    let blame = |id, fault| Some(Err(plan.blame(plan.network.ids().iter().position(|&known| known == id)?, fault)));
    match postcard::from_bytes(&answer).ok()? {
        Answer::Silent { standings, messages_by_kind, largest, time } => {
            let mut endings = Vec::with_capacity(plan.network.nodes());
            for (count, leader, lost, announced_undecided, put_aside, tree_ports) in standings {
                let ending = Ending { leader, lost, announced_undecided, put_aside, tree_ports, term: 0 };
                endings.extend(repeat_n(ending, count));
            }
            if endings.len() != plan.network.nodes() {
                return None;
            }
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
    let outline = network.outline();
    let mut bytes = Vec::with_capacity(ROOM + network.nodes() + outline.bytes());
    append(&(VERSION, Request { outline, unit_delays, seed, fifo, max_messages }), &mut bytes);
    bytes.extend(plan.initiators.iter().map(|&starts| u8::from(starts)));
    network.write_wiring(&mut bytes);
    bytes
}

fn append(fields: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(fields, bytes).expect("numbers, text and lists always encode into a vector");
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
    let (Request { outline, unit_delays, seed, fifo, max_messages }, mut lists) =
        postcard::take_from_bytes(request).ok()?;
    let initiators = lists.split_off(..outline.nodes)?.iter().map(|&starts| starts == 1).collect();
    let delays = if unit_delays { Delays::Unit } else { Delays::Random };
    let options = Options::new().delays(delays).seed(seed).unordered(!fifo).max_messages(max_messages);
    let network = outline.read_wiring(lists)?;
    let plan = Plan { initiators, ..Plan::new(protocol, &network, &options).ok()? };
    let answer = match simulator::until_silent::<_, 0>(protocol, &plan, None) {
        Ok(Silence { mut endings, tally, time }) => {
            let messages_by_kind = tally.by_kind();
            if messages_by_kind.len() > most_kinds || tally.largest > most_bytes {
                return None;
            }
            let standing = |alike: &mut [Ending]| {
                let (count, Ending { leader, lost, announced_undecided, put_aside, tree_ports, term: _ }) =
                    (alike.len(), &mut alike[0]);
                (count, *leader, *lost, *announced_undecided, *put_aside, tree_ports.take())
            };
            let standings = endings.chunk_by_mut(Ending::eq).map(standing).collect();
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
    let mut bytes = Vec::with_capacity(ROOM);
    append(&answer, &mut bytes);
    Some(bytes)
}
