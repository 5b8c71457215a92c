//! Traversals of any network. They cross each link once in each direction: 2E moves.

use std::collections::BTreeSet;

use rootmesh_core::election::{Needs, Port, Scale, Site};
use serde::Serialize;

use super::rules::{Tour, Traversal};

/// Tarry's traversal (1895): leave on the lowest unused port, and back to the parent only when there is no other.
#[derive(Clone, Debug, Serialize)]
pub struct Tarry {
    /// The port of first arrival, until the token has left on it.
    parent: Option<Port>,
    /// The token has left on every port below this, but the parent.
    lowest_unused: u32,
}

impl Traversal for Tarry {
    const NAME: &'static str = "tarry";
    const NEEDS: Needs = Needs::Any;

    fn moves(scale: Scale) -> u64 {
        2 * scale.links
    }

    fn first_visit(_site: &Site, from: Option<Port>) -> Tarry {
        Tarry { parent: from, lowest_unused: 0 }
    }

    fn next(&mut self, site: &Site, _from: Option<Port>, _hops: u64) -> Option<Port> {
        let onward = (self.lowest_unused..site.degree()).map(Port).find(|&port| Some(port) != self.parent);
        self.lowest_unused = onward.map_or(site.degree(), |port| port.0 + 1);
        onward.or_else(|| self.parent.take())
    }
}

impl Tour for Tarry {}

/// Depth-first search: [`Tarry`], but the token goes straight back where it may.
#[derive(Clone, Debug, Serialize)]
pub struct DepthFirst {
    tarry: Tarry,
    /// The ports that the token went straight back on, before Tarry's rule had come to them.
    used_early: BTreeSet<Port>,
}

impl Traversal for DepthFirst {
    const NAME: &'static str = "dfs";
    const NEEDS: Needs = Needs::Any;

    fn moves(scale: Scale) -> u64 {
        Tarry::moves(scale)
    }

    fn first_visit(site: &Site, from: Option<Port>) -> DepthFirst {
        DepthFirst { tarry: Tarry::first_visit(site, from), used_early: BTreeSet::new() }
    }

    fn next(&mut self, site: &Site, from: Option<Port>, hops: u64) -> Option<Port> {
        let back = from.filter(|port| from != self.tarry.parent && port.0 >= self.tarry.lowest_unused);
        if back.is_some_and(|port| self.used_early.insert(port)) {
            return back;
        }
        std::iter::from_fn(|| self.tarry.next(site, from, hops)).find(|port| !self.used_early.remove(port))
    }
}

impl Tour for DepthFirst {}
