//! The tree that an algorithm reports, and whether it is one.

use serde::{Deserialize, Serialize};

use super::error::TreeFlaw;
use super::network::Network;
use super::site::{LinkKey, LinkKeys, Port};

/// The tree that an algorithm built on its way to a leader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpanningTree {
    /// Its links as the ids of their ends, the smaller first, lightest link first.
    pub links: Vec<(u64, u64)>,
    /// The sum of their weights.
    #[serde(deserialize_with = "sum_of_weights")]
    pub weight: f64,
}

/// Finite weights can add up to infinity, which JSON writes as null.
fn sum_of_weights<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
}

/// Links that are known to make a spanning tree, lightest first, each with the positions of its ends.
pub(super) struct Branches(Vec<(LinkKey, [u32; 2])>);

impl Branches {
    /// The links on the ports that each position has `reported`. A processor must report its parent, which is its port
    /// towards `leader`, and may report its children.
    pub fn of<'a>(
        network: &Network,
        leader: usize,
        reported: impl Fn(usize) -> &'a [Port],
    ) -> Result<Branches, TreeFlaw> {
        let mut is_reported = vec![false; 2 * network.links()];
        for position in 0..network.nodes() {
            for &port in reported(position) {
                if port.0 >= network.degree(position) {
                    return Err(TreeFlaw::NoSuchPort { node: network.name(position), port });
                }
                is_reported[network.slot(position, port)] = true;
            }
        }
        // A processor joins once its own report leads to one that has joined.
        let mut parents = vec![None; network.nodes()];
        let (mut branches, mut joined) = (Vec::with_capacity(network.nodes() - 1), vec![leader]);
        while let Some(at) = joined.pop() {
            for port in network.site(at).ports() {
                let (child, back) = network.far_end(at, port);
                if is_reported[network.slot(child, back)] && child != leader && parents[child].is_none() {
                    parents[child] = Some(back);
                    branches.push((network.link_key(at, port), [at as u32, child as u32]));
                    joined.push(child);
                }
            }
        }
        if let Some(stray) = (0..network.nodes()).find(|&at| at != leader && parents[at].is_none()) {
            return Err(TreeFlaw::NoWayToLeader { node: network.name(stray) });
        }
        for at in 0..network.nodes() {
            for &port in reported(at) {
                let (far, back) = network.far_end(at, port);
                if parents[at] != Some(port) && parents[far] != Some(back) {
                    return Err(TreeFlaw::Cycle { from: network.name(at), to: network.name(far) });
                }
            }
        }
        branches.sort_unstable_by_key(|&(key, _)| key);
        Ok(Branches(branches))
    }

    /// A tree is a minimum one if the ends of every link are joined by branches that are no heavier than it.
    pub fn refuse_heavier_than_minimum(&self, network: &Network) -> Result<(), TreeFlaw> {
        let Some((heaviest, _)) = self.0.last() else { return Ok(()) };
        let mut lighter = Vec::from_iter(network.each_link().filter(|link| link.weight < heaviest.weight));
        lighter.sort_unstable_by(|a, b| a.weight.total_cmp(&b.weight));
        let mut fragments = Vec::from_iter(0..network.nodes() as u32);
        let mut branches = self.0.iter().peekable();
        for link in lighter {
            while let Some((_, ends)) = branches.next_if(|(key, _)| key.weight <= link.weight) {
                let [one, other] = ends.map(|end| fragment_of(&mut fragments, end));
                fragments[other as usize] = one;
            }
            if fragment_of(&mut fragments, link.from as u32) != fragment_of(&mut fragments, link.to as u32) {
                return Err(TreeFlaw::NotMinimum { from: network.name(link.from), to: network.name(link.to) });
            }
        }
        Ok(())
    }

    pub fn tree(&self) -> SpanningTree {
        let links = self.0.iter().map(|(key, _)| (key.smaller, key.larger)).collect();
        SpanningTree { links, weight: self.0.iter().fold(0.0, |sum, (key, _)| sum + key.weight) }
    }
}

/// Follows `fragments` to a position that points to itself, and halves the path on the way.
fn fragment_of(fragments: &mut [u32], mut position: u32) -> u32 {
    while fragments[position as usize] != position {
        fragments[position as usize] = fragments[fragments[position as usize] as usize];
        position = fragments[position as usize];
    }
    position
}
