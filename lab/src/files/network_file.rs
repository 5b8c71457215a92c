//! What a network file holds.

use std::cmp::Reverse;

use rootmesh_core::election::{Link, Network, NetworkError};

/// The nodes and links of a file, without loops or parallel links. Unlike a [`Network`] it may be disconnected.
#[derive(Clone, Debug)]
pub struct NetworkFile {
    ids: Vec<u64>,
    /// Empty if nodes go by their ids.
    names: Vec<String>,
    links: Vec<Link>,
    remarks: Vec<String>,
}

impl NetworkFile {
    pub(super) fn new(ids: Vec<u64>, names: Vec<String>, links: Vec<Link>, remarks: Vec<String>) -> NetworkFile {
        NetworkFile { ids, names, links, remarks }
    }

    /// The nodes' ids, in the file's order: its own if they are distinct whole numbers, and otherwise 1, 2, 3…
    pub fn ids(&self) -> &[u64] {
        &self.ids
    }

    /// The links, between positions in [`ids`](Self::ids).
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// What the reader dropped, merged or assumed, in words for the user.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The whole network, if it is connected.
    pub fn network(&self) -> Result<Network, NetworkError> {
        build(self.ids.clone(), self.names.clone(), self.links.clone())
    }

    /// The component with the most nodes, or the first of them. Its nodes keep their ids.
    pub fn largest_component(&self) -> Result<Network, NetworkError> {
        let first_of = self.first_of_components();
        let mut sizes = vec![0u32; first_of.len()];
        first_of.iter().for_each(|&first| sizes[first as usize] += 1);
        let largest = (0..).zip(sizes).min_by_key(|&(_, size)| Reverse(size)).map_or(0, |(first, _)| first);
        let kept: Vec<usize> = (0..first_of.len()).filter(|&position| first_of[position] == largest).collect();
        let moved = |position: usize| kept.binary_search(&position).ok();
        let links = self.links.iter().filter_map(|l| Some(Link::weighted(moved(l.from)?, moved(l.to)?, l.weight)));
        let names = kept.iter().filter_map(|&position| self.names.get(position).cloned());
        build(kept.iter().map(|&position| self.ids[position]).collect(), names.collect(), links.collect())
    }

    /// For each position, the first position of its component, by union and find.
    fn first_of_components(&self) -> Vec<u32> {
        fn find(parents: &mut [u32], mut position: usize) -> usize {
            while parents[position] as usize != position {
                parents[position] = parents[parents[position] as usize];
                position = parents[position] as usize;
            }
            position
        }
        let mut parents: Vec<u32> = (0..self.ids.len() as u32).collect();
        for link in &self.links {
            let (a, b) = (find(&mut parents, link.from), find(&mut parents, link.to));
            parents[a.max(b)] = a.min(b) as u32;
        }
        (0..parents.len()).map(|position| find(&mut parents, position) as u32).collect()
    }
}

fn build(ids: Vec<u64>, names: Vec<String>, mut links: Vec<Link>) -> Result<Network, NetworkError> {
    // A ring runs along the first node's first link, so make that one a link which the file lists as leaving it.
    if let Some(leaving) = links.iter().position(|link| link.from == 0).filter(|_| links.len() == ids.len()) {
        links[..=leaving].rotate_right(1);
    }
    let network = Network::from_links(ids, &links)?;
    if names.is_empty() { Ok(network) } else { network.with_names(names) }
}
