//! Runs an election, and gives its figures.

use std::collections::HashMap;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use rootmesh_core::election::{Election, ElectionError, History, Network, Outcome, Reign, SpanningTree};
use serde_json::json;

use super::network::{rootmesh_link, rootmesh_network};
use super::options::rootmesh_elect_options;
use crate::arguments::{ROOTMESH_FOREVER, Text, free, give, give_handle, give_text, need, offer, to_json};
use crate::library::catalogue;
use crate::status::{Answer, Failure, ROOTMESH_ELECTION_FAILED, ROOTMESH_NOT_FOUND, guard, rootmesh_status};

/// One processor's time as the leader. Its layout is final.
#[repr(C)]
pub struct rootmesh_reign {
    /// If the algorithm has no terms, its leaders are numbered from 1.
    pub term: u64,
    pub leader: u64,
    /// The tick at which it took the lead.
    pub at: u64,
    /// The tick at which it gave up or crashed, or ROOTMESH_FOREVER.
    pub until: u64,
}

/// The result of an election.
pub struct rootmesh_election {
    result: Result<Election, ElectionError>,
    tree: Vec<rootmesh_link>,
    pub(super) history: Option<History>,
    pub(super) terms: Vec<rootmesh_reign>,
}

impl rootmesh_election {
    fn of(
        algorithm: Text,
        network: Option<&rootmesh_network>,
        options: Option<&rootmesh_elect_options>,
    ) -> Answer<Self> {
        let network = &need(network, "network")?.0;
        let algorithm = catalogue().get_for(algorithm.get("algorithm")?, network)?;
        let Outcome { result, history, .. } =
            algorithm.run(network, &options.map(rootmesh_elect_options::for_one_run).unwrap_or_default());
        let tree = result.as_ref().ok().and_then(|election| election.tree.as_ref());
        let tree = tree.map(|tree| weighted_links(tree, network)).unwrap_or_default();
        let reign = |&Reign { term, leader, at, until, .. }: &Reign| rootmesh_reign {
            term,
            leader,
            at,
            until: until.unwrap_or(ROOTMESH_FOREVER),
        };
        let terms = history.iter().flat_map(|history| &history.terms).map(reign).collect();
        Ok(rootmesh_election { result, tree, history, terms })
    }
}

fn weighted_links(tree: &SpanningTree, network: &Network) -> Vec<rootmesh_link> {
    let mut weights: HashMap<(u64, u64), f64> = tree.links.iter().map(|&ends| (ends, 0.0)).collect();
    for link in network.each_link() {
        let (from, to) = (network.ids()[link.from], network.ids()[link.to]);
        weights.entry((from.min(to), from.max(to))).and_modify(|weight| *weight = link.weight);
    }
    tree.links.iter().map(|&(from, to)| rootmesh_link { from, to, weight: weights[&(from, to)] }).collect()
}

fn result_of(election: Option<&rootmesh_election>) -> Answer<&Election> {
    need(election, "election")?.result.as_ref().map_err(|error| error.clone().into())
}

pub(super) fn present<T>(figure: Option<T>, why_not: &str) -> Answer<T> {
    figure.ok_or_else(|| Failure::new(ROOTMESH_NOT_FOUND, why_not))
}

/// Runs the algorithm called `algorithm` on `network`, to its end. `options` may be NULL for the defaults. A run that
/// goes wrong, as one with faults, on unordered links or of a plugin can, returns ROOTMESH_ELECTION_FAILED.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect(
    algorithm: Text,
    network: Option<&rootmesh_network>,
    options: Option<&rootmesh_elect_options>,
    election: Option<&mut MaybeUninit<*mut rootmesh_election>>,
) -> rootmesh_status {
    give_handle(election, "election", || {
        let election = rootmesh_election::of(algorithm, network, options)?;
        result_of(Some(&election))?;
        Ok(election)
    })
}

/// As rootmesh_elect, but a run that goes wrong gives an election too, with its terms and its JSON. Its other figures
/// return ROOTMESH_ELECTION_FAILED, and rootmesh_last_error then says what broke.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_run(
    algorithm: Text,
    network: Option<&rootmesh_network>,
    options: Option<&rootmesh_elect_options>,
    election: Option<&mut MaybeUninit<*mut rootmesh_election>>,
) -> rootmesh_status {
    give_handle(election, "election", || {
        let election = rootmesh_election::of(algorithm, network, options)?;
        match result_of(Some(&election)) {
            Err(failure) if failure.status != ROOTMESH_ELECTION_FAILED => Err(failure),
            _ => Ok(election),
        }
    })
}

/// The leader's id.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_leader(
    election: Option<&rootmesh_election>,
    leader: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(leader, "leader", || Ok(result_of(election)?.leader))
}

/// The algorithm's own messages, without those that announce the leader.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_messages(
    election: Option<&rootmesh_election>,
    messages: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(messages, "messages", || Ok(result_of(election)?.messages))
}

/// The messages that announced the leader.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_announcements(
    election: Option<&rootmesh_election>,
    messages: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(messages, "messages", || Ok(result_of(election)?.announcements))
}

/// The most messages that the algorithm declares for this run, or ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_bound(
    election: Option<&rootmesh_election>,
    bound: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(bound, "bound", || present(result_of(election)?.bound, "the algorithm declares no bound"))
}

/// The simulator's time, in units of the longest link delay, or ROOTMESH_NOT_FOUND after a run on threads.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_time(
    election: Option<&rootmesh_election>,
    time: Option<&mut MaybeUninit<f64>>,
) -> rootmesh_status {
    give(time, "time", || present(result_of(election)?.time, "a run on threads has no time; use the simulator"))
}

/// The spanning tree that the algorithm built, as "ghs" does, or ROOTMESH_NOT_FOUND. The election owns `*links`, which
/// has the lightest first. Each of `links`, `count` and `weight` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_tree(
    election: Option<&rootmesh_election>,
    links: Option<&mut MaybeUninit<*const rootmesh_link>>,
    count: Option<&mut MaybeUninit<usize>>,
    weight: Option<&mut MaybeUninit<f64>>,
) -> rootmesh_status {
    guard(|| {
        let tree = &need(election, "election")?.tree;
        offer(weight, present(result_of(election)?.tree.as_ref(), "the algorithm built no tree; ghs does")?.weight);
        offer(links, tree.as_ptr());
        offer(count, tree.len());
        Ok(())
    })
}

/// All of the result as a JSON object, with `messages_by_kind` and `largest_message_bytes` too. A run that has
/// terms adds `terms`, `leaderless`, `faults` and more. One that went wrong has `violation` in place of its figures.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_json(
    election: Option<&rootmesh_election>,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> rootmesh_status {
    give_text(json, "json", || {
        let rootmesh_election { result, history, .. } = need(election, "election")?;
        let mut all = match (result, history) {
            (Ok(election), None) => return to_json(election),
            (Ok(election), Some(_)) => json!(election),
            (Err(error), _) => json!({ "leader": null, "violation": error.to_string() }),
        };
        for (name, value) in json!(history).as_object().into_iter().flatten() {
            all[name] = value.clone();
        }
        to_json(&all)
    })
}

/// Frees a result.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_free(election: Option<Box<rootmesh_election>>) {
    free(election);
}
