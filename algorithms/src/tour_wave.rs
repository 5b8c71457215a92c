//! A traversal that ends at its origin is a centralized wave, of T messages.

use rootmesh_core::election::{Port, Profile, Scale, Site};
use serde::{Deserialize, Serialize};

use crate::traversal::Tour;
use crate::wave::{Wave, WaveContext};

/// The [`Wave`] of a single token that makes a [`Tour`]. Extinction over the ring's tour is Chang-Roberts, nearly: it
/// also drops a token that has been outdone by one that passed earlier.
#[derive(Clone, Debug, Serialize)]
pub struct TourWave<T>(Option<T>);

#[derive(Serialize, Deserialize)]
pub struct Token {
    hops: u64,
}

impl<T: Tour> TourWave<T> {
    fn pass_on(&mut self, from: Option<Port>, hops: u64, node: &mut WaveContext<Token>) {
        match self.0.get_or_insert_with(|| T::first_visit(node, from)).next(node, from, hops) {
            Some(port) => node.send(port, Token { hops: hops + 1 }),
            None => node.decide(),
        }
    }
}

impl<T: Tour> Wave for TourWave<T> {
    type Message = Token;

    fn profile() -> Profile {
        let mut profile = Profile::new(T::NAME, T::NEEDS);
        profile.knows_neighbours = T::KNOWS_NEIGHBOURS;
        profile.formula("T")
    }

    fn messages(scale: Scale) -> Option<u64> {
        Some(T::moves(scale))
    }

    fn fresh(_site: &Site) -> Self {
        TourWave(None)
    }

    fn start(&mut self, node: &mut WaveContext<Token>) {
        self.pass_on(None, 0, node);
    }

    fn receive(&mut self, from: Port, Token { hops }: Token, node: &mut WaveContext<Token>) {
        self.pass_on(Some(from), hops, node);
    }
}
