//! Builds networks, and refuses those that are outside the model.

use std::sync::OnceLock;

use super::{End, Link, MAX_LINKS, MAX_PROCESSORS, Network};
use crate::election::error::NetworkError;
use crate::election::site::{Port, Shape};

/// Keeps the order of the weights from following that of the ids, which may come from the same seed.
const WEIGHTS_STREAM: u64 = 0xD1B5_4A32_D192_ED03;

impl Network {
    /// A ring on which each id sends to the one after it, and the last to the first.
    pub fn ring(ids: impl IntoIterator<Item = u64>) -> Result<Network, NetworkError> {
        let ids = listed(ids)?;
        let n = ids.len() as u32;
        Network::regular(ids, Shape::Ring, 2, |at, port| {
            ((at + if port == Port::NEXT { 1 } else { n - 1 }) % n, port.opposite())
        })
    }

    /// A connected network without loops or parallel links. A ring, tree or complete graph gets that [`Shape`].
    pub fn from_links(ids: impl IntoIterator<Item = u64>, links: &[Link]) -> Result<Network, NetworkError> {
        if links.len() > MAX_LINKS {
            return Err(NetworkError::TooManyLinks { links: links.len() as u64 });
        }
        Network::linked(listed(ids)?, links.iter().copied())
    }

    /// The same links and names with other ids, by position.
    pub fn with_ids(mut self, ids: impl IntoIterator<Item = u64>) -> Result<Network, NetworkError> {
        let ids = listed(ids)?;
        if ids.len() != self.nodes() {
            return Err(NetworkError::IdCount { ids: ids.len(), nodes: self.nodes() });
        }
        self.ids = distinct(ids)?;
        Ok(self)
    }

    /// The same links with the weights 1 to E, shuffled by `seed`.
    pub fn with_random_weights(mut self, seed: u64) -> Network {
        let mut weights = Vec::from_iter(1..=self.links() as u32);
        fastrand::Rng::with_seed(seed ^ WEIGHTS_STREAM).shuffle(&mut weights);
        let mut by_slot = vec![0.0; self.ends.len()];
        for ((link, [from_port, to_port]), weight) in self.each_link_with_ports().zip(weights) {
            by_slot[self.slot(link.from, from_port)] = weight.into();
            by_slot[self.slot(link.to, to_port)] = weight.into();
        }
        self.weights = by_slot;
        self
    }

    /// Gives the processors names, one for each id, which results and errors then use.
    pub fn with_names(mut self, names: Vec<String>) -> Result<Network, NetworkError> {
        if names.len() != self.nodes() {
            return Err(NetworkError::NameCount { names: names.len(), nodes: self.nodes() });
        }
        self.names = names;
        Ok(self)
    }

    /// A network whose processors all have `degree` ports. `far_end` is as in [`Network::far_end`].
    pub(in crate::election) fn regular(
        ids: Vec<u64>,
        shape: Shape,
        degree: u32,
        far_end: impl Fn(u32, Port) -> (u32, Port),
    ) -> Result<Network, NetworkError> {
        let ids = distinct(ids)?;
        let mut ends = Vec::with_capacity(ids.len() * degree as usize);
        for at in 0..ids.len() as u32 {
            let far_ends = (0..degree).map(|port| far_end(at, Port(port)));
            ends.extend(far_ends.map(|(position, port)| End { position, port: port.0 }));
        }
        let first_port = (0..=ids.len() as u32).map(|at| degree * at).collect();
        Ok(Network { ids, names: vec![], first_port, ends, weights: vec![], shape, diameter: OnceLock::new() })
    }

    /// As [`Network::from_links`], for links that are within the limit and need not be stored.
    pub(in crate::election) fn linked(
        ids: Vec<u64>,
        links: impl Iterator<Item = Link> + Clone,
    ) -> Result<Network, NetworkError> {
        let mut network = Network::wire(distinct(ids)?, links)?;
        network.refuse_parallel_links()?;
        network.refuse_several_components()?;
        if network.links() + 1 == network.nodes() {
            network.shape = Shape::Tree;
        } else if (0..network.nodes()).all(|position| network.degree(position) == 2) {
            network.orient_as_ring();
        } else if network.is_complete() {
            network.shape = Shape::Complete;
        }
        Ok(network)
    }

    /// The network that [`Network::each_link_with_ports`] described.
    pub(in crate::election) fn from_ports(
        ids: impl IntoIterator<Item = u64>,
        shape: Shape,
        links: impl Iterator<Item = (Link, [Port; 2])> + Clone,
    ) -> Result<Network, NetworkError> {
        let mut network = Network::unwired(distinct(listed(ids)?)?, shape, links.clone().map(|(link, _)| link))?;
        let mut taken = vec![false; network.ends.len()];
        for (link, ports) in links {
            for (at, port) in [link.from, link.to].into_iter().zip(ports) {
                if port.0 >= network.degree(at) || std::mem::replace(&mut taken[network.slot(at, port)], true) {
                    return Err(NetworkError::BadPort { id: network.ids[at], port });
                }
            }
            network.join(link, ports);
        }
        network.refuse_several_components()?;
        Ok(network)
    }

    /// Whether every two processors are linked.
    fn is_complete(&self) -> bool {
        (0..self.nodes()).all(|position| self.degree(position) as usize + 1 == self.nodes())
    }

    /// Numbers each processor's ports in the order of `links`.
    fn wire(ids: Vec<u64>, links: impl Iterator<Item = Link> + Clone) -> Result<Network, NetworkError> {
        let mut network = Network::unwired(ids, Shape::Graph, links.clone())?;
        let mut wired = vec![0u32; network.nodes()];
        for link in links {
            network.join(link, [Port(wired[link.from]), Port(wired[link.to])]);
            wired[link.from] += 1;
            wired[link.to] += 1;
        }
        Ok(network)
    }

    /// A network with ports for `links`, which lead nowhere yet.
    fn unwired(ids: Vec<u64>, shape: Shape, links: impl Iterator<Item = Link>) -> Result<Network, NetworkError> {
        let mut first_port = vec![0u32; ids.len() + 1];
        let mut weighted = false;
        for Link { from, to, weight } in links {
            let id = |position: usize| ids.get(position).copied().ok_or(NetworkError::NoSuchPosition { position });
            let (a, b) = (id(from)?, id(to)?);
            if a == b && shape != Shape::Ring {
                return Err(NetworkError::Loop { id: a });
            }
            if !weight.is_finite() {
                return Err(NetworkError::BadWeight { from: a, to: b, weight });
            }
            first_port[from + 1] += 1;
            first_port[to + 1] += 1;
            weighted |= weight != 1.0;
        }
        for position in 0..ids.len() {
            first_port[position + 1] += first_port[position];
        }
        let ports = first_port[ids.len()] as usize;
        let weights = vec![1.0; if weighted { ports } else { 0 }];
        Ok(Network {
            ids,
            names: vec![],
            first_port,
            ends: vec![End::default(); ports],
            weights,
            shape,
            diameter: OnceLock::new(),
        })
    }

    fn join(&mut self, Link { from, to, weight }: Link, [from_port, to_port]: [Port; 2]) {
        for (slot, far, port) in [(self.slot(from, from_port), to, to_port), (self.slot(to, to_port), from, from_port)]
        {
            self.ends[slot] = End { position: far as u32, port: port.0 };
            if let Some(stored) = self.weights.get_mut(slot) {
                *stored = weight + 0.0;
            }
        }
    }

    fn neighbours(&self, position: usize) -> impl Iterator<Item = usize> {
        self.site(position).ports().map(move |port| self.far_end(position, port).0)
    }

    fn refuse_parallel_links(&self) -> Result<(), NetworkError> {
        let mut last_seen_from = vec![u32::MAX; self.nodes()];
        for from in 0..self.nodes() {
            for to in self.neighbours(from) {
                if std::mem::replace(&mut last_seen_from[to], from as u32) == from as u32 {
                    return Err(NetworkError::ParallelLinks { from: self.ids[from], to: self.ids[to] });
                }
            }
        }
        Ok(())
    }

    fn refuse_several_components(&self) -> Result<(), NetworkError> {
        let mut seen = vec![false; self.nodes()];
        let (mut sizes, mut stack) = (Vec::new(), Vec::new());
        for origin in 0..self.nodes() {
            let mut size = 0;
            stack.extend((!std::mem::replace(&mut seen[origin], true)).then_some(origin));
            while let Some(position) = stack.pop() {
                size += 1;
                stack.extend(self.neighbours(position).filter(|&to| !std::mem::replace(&mut seen[to], true)));
            }
            sizes.extend((size > 0).then_some(size));
        }
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        if sizes.len() > 1 { Err(NetworkError::Disconnected { sizes }) } else { Ok(()) }
    }

    /// Walks round the ring, and swaps a processor's ports wherever the walk arrives on `NEXT`.
    fn orient_as_ring(&mut self) {
        let mut position = 0;
        for _ in 1..self.nodes() {
            let (next, arrival) = self.far_end(position, Port::NEXT);
            if arrival == Port::NEXT {
                self.ends.swap(2 * next, 2 * next + 1);
                if !self.weights.is_empty() {
                    self.weights.swap(2 * next, 2 * next + 1);
                }
            }
            position = next;
        }
        for (slot, end) in self.ends.iter_mut().enumerate() {
            end.port = Port(slot as u32 % 2).opposite().0;
        }
        self.shape = Shape::Ring;
    }
}

fn listed(ids: impl IntoIterator<Item = u64>) -> Result<Vec<u64>, NetworkError> {
    let ids = ids.into_iter();
    let promised = ids.size_hint().0;
    let ids: Vec<u64> = ids.take(if promised > MAX_PROCESSORS { 0 } else { MAX_PROCESSORS + 1 }).collect();
    let nodes = promised.max(ids.len());
    if nodes > MAX_PROCESSORS {
        return Err(NetworkError::TooManyProcessors { nodes: nodes as u64 });
    }
    Ok(ids)
}

fn distinct(ids: Vec<u64>) -> Result<Vec<u64>, NetworkError> {
    let mut sorted = ids.clone();
    sorted.sort_unstable();
    match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(NetworkError::RepeatedId { id: pair[0] }),
        None if ids.is_empty() => Err(NetworkError::Empty),
        None => Ok(ids),
    }
}
