//! Runs an election, and gives its figures.

use std::collections::HashMap;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use rootmesh_core::election::{Election, Network, SpanningTree};

use super::network::{rootmesh_link, rootmesh_network};
use super::options::rootmesh_elect_options;
use crate::arguments::{Text, free, give, give_handle, give_text, need, offer, to_json};
use crate::library::catalogue;
use crate::status::{Answer, Failure, ROOTMESH_NOT_FOUND, guard, rootmesh_status};

/// The result of an election that ended with one leader.
pub struct rootmesh_election {
    election: Election,
    tree: Vec<rootmesh_link>,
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
    Ok(&need(election, "election")?.election)
}

fn present<T>(figure: Option<T>, why_not: &str) -> Answer<T> {
    figure.ok_or_else(|| Failure::new(ROOTMESH_NOT_FOUND, why_not))
}

/// Runs the algorithm called `algorithm` on `network`, to its end. `options` may be NULL for the defaults. A run that
/// goes wrong, as only a plugin's or one on unordered links can, returns ROOTMESH_ELECTION_FAILED.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect(
    algorithm: Text,
    network: Option<&rootmesh_network>,
    options: Option<&rootmesh_elect_options>,
    election: Option<&mut MaybeUninit<*mut rootmesh_election>>,
) -> rootmesh_status {
    give_handle(election, "election", || {
        let network = &need(network, "network")?.0;
        let algorithm = catalogue().get_for(algorithm.get("algorithm")?, network)?;
        let election =
            algorithm.elect(network, &options.map(rootmesh_elect_options::for_one_run).unwrap_or_default())?;
        let tree = election.tree.as_ref().map(|tree| weighted_links(tree, network)).unwrap_or_default();
        Ok(rootmesh_election { election, tree })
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
        let rootmesh_election { election, tree } = need(election, "election")?;
        offer(weight, present(election.tree.as_ref(), "the algorithm built no tree; ghs does")?.weight);
        offer(links, tree.as_ptr());
        offer(count, tree.len());
        Ok(())
    })
}

/// All of the result as a JSON object, with `messages_by_kind` and `largest_message_bytes` too.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_json(
    election: Option<&rootmesh_election>,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> rootmesh_status {
    give_text(json, "json", || to_json(result_of(election)?))
}

/// Frees a result.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_free(election: Option<Box<rootmesh_election>>) {
    free(election);
}
