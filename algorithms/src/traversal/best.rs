//! Picks a traversal by the network's shape.

use rootmesh_core::election::{Needs, Port, Scale, Shape, Site};
use serde::Serialize;

use super::general::Tarry;
use super::rules::Traversal;
use super::shaped::{Complete, Hypercube, Ring, Torus};

/// The traversal with the fewest moves on the network at hand: the one for its [`Shape`], or else [`Tarry`].
#[derive(Clone, Debug, Serialize)]
pub struct Best(Picked);

/// Writes the choice once, as a table from shapes to traversals.
macro_rules! pick_by_shape {
    ($($shape:pat => $traversal:ident,)*) => {
        #[derive(Clone, Debug, Serialize)]
        enum Picked {
            $($traversal($traversal),)*
        }

        impl Best {
            /// The name of the traversal that it picks on a network of this shape.
            pub fn name_on(shape: Shape) -> &'static str {
                match shape { $($shape => $traversal::NAME,)* }
            }
        }

        impl Traversal for Best {
            const NAME: &'static str = "best";
            const NEEDS: Needs = Needs::Any;

            fn moves(scale: Scale) -> u64 {
                match scale.shape { $($shape => $traversal::moves(scale),)* }
            }

            fn shared_moves(scale: Scale) -> u64 {
                match scale.shape { $($shape => $traversal::shared_moves(scale),)* }
            }

            fn first_visit(site: &Site, from: Option<Port>) -> Best {
                Best(match site.shape() { $($shape => Picked::$traversal($traversal::first_visit(site, from)),)* })
            }

            fn next(&mut self, site: &Site, from: Option<Port>, hops: u64) -> Option<Port> {
                match &mut self.0 { $(Picked::$traversal(traversal) => traversal.next(site, from, hops),)* }
            }
        }
    };
}

pick_by_shape! {
    Shape::Ring => Ring,
    Shape::Torus { .. } => Torus,
    Shape::Hypercube => Hypercube,
    Shape::Complete => Complete,
    _ => Tarry,
}
