//! Traversals that know the network's shape, and so take a number of moves in proportion to N.

use rootmesh_core::election::{Needs, Port, Scale, Shape, Site};
use serde::Serialize;

use super::rules::{Tour, Traversal};

/// Once round a ring: N moves.
#[derive(Clone, Debug, Serialize)]
pub struct Ring {
    is_origin: bool,
}

impl Traversal for Ring {
    const NAME: &'static str = "ring";
    const NEEDS: Needs = Needs::OneWayRing;

    fn moves(scale: Scale) -> u64 {
        scale.nodes
    }

    fn first_visit(_site: &Site, from: Option<Port>) -> Ring {
        Ring { is_origin: from.is_none() }
    }

    fn next(&mut self, _site: &Site, from: Option<Port>, _hops: u64) -> Option<Port> {
        (!self.is_origin || from.is_none()).then_some(Port::NEXT)
    }
}

impl Tour for Ring {}

/// Along each row of a torus, and then one down: N moves. It need not end at its origin.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Torus;

impl Traversal for Torus {
    const NAME: &'static str = "torus";
    const NEEDS: Needs = Needs::Torus;

    fn moves(scale: Scale) -> u64 {
        if scale.nodes > 1 { scale.nodes } else { 0 }
    }

    fn first_visit(_site: &Site, _from: Option<Port>) -> Torus {
        Torus
    }

    fn next(&mut self, site: &Site, _from: Option<Port>, hops: u64) -> Option<Port> {
        let Shape::Torus { rows, cols } = site.shape() else { return None };
        // A single row or column has only one way to go on, which is its port 0.
        let (right, down) = (Port(0), Port(u32::from(rows > 1 && cols > 1)));
        let is_done = site.degree() == 0 || hops >= u64::from(rows) * u64::from(cols);
        (!is_done).then(|| if (hops + 1).is_multiple_of(cols.into()) { down } else { right })
    }
}

/// Through a hypercube in the order of the Gray code: N moves.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hypercube;

impl Traversal for Hypercube {
    const NAME: &'static str = "hypercube";
    const NEEDS: Needs = Needs::Hypercube;

    fn moves(scale: Scale) -> u64 {
        Torus::moves(scale)
    }

    fn first_visit(_site: &Site, _from: Option<Port>) -> Hypercube {
        Hypercube
    }

    fn next(&mut self, site: &Site, _from: Option<Port>, hops: u64) -> Option<Port> {
        let last_dimension = site.degree().checked_sub(1)?;
        (hops < 1 << site.degree()).then(|| Port((hops + 1).trailing_zeros().min(last_dimension)))
    }
}

impl Tour for Hypercube {}

/// Out to each other processor of a complete network and straight back: 2N - 2 moves.
#[derive(Clone, Debug, Serialize)]
pub struct Complete {
    is_origin: bool,
}

impl Traversal for Complete {
    const NAME: &'static str = "complete";
    const NEEDS: Needs = Needs::Complete;

    fn moves(scale: Scale) -> u64 {
        (2 * scale.nodes).saturating_sub(2)
    }

    fn shared_moves(scale: Scale) -> u64 {
        2 * scale.nodes
    }

    fn first_visit(_site: &Site, from: Option<Port>) -> Complete {
        Complete { is_origin: from.is_none() }
    }

    fn next(&mut self, site: &Site, from: Option<Port>, hops: u64) -> Option<Port> {
        if self.is_origin { (hops / 2 < site.degree().into()).then_some(Port((hops / 2) as u32)) } else { from }
    }
}

impl Tour for Complete {}
