//! A network without its names, as it crosses to a plugin that takes a whole run.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{End, Network};
use crate::election::site::Shape;

/// The fields of a [`Network`]. A change here needs a new version in `delegate`.
#[derive(Serialize, Deserialize)]
pub(in crate::election) struct Wiring<'a> {
    ids: Cow<'a, [u64]>,
    first_port: Cow<'a, [u32]>,
    ends: Cow<'a, [End]>,
    weights: Cow<'a, [f64]>,
    shape: Shape,
    diameter: Option<u64>,
}

impl Network {
    pub(in crate::election) fn wiring(&self) -> Wiring<'_> {
        let Network { ids, first_port, ends, weights, shape, diameter, names: _ } = self;
        let (shape, diameter) = (*shape, diameter.get().copied());
        Wiring {
            ids: ids.into(),
            first_port: first_port.into(),
            ends: ends.into(),
            weights: weights.into(),
            shape,
            diameter,
        }
    }
}

impl Wiring<'_> {
    pub fn into_network(self) -> Network {
        Network {
            ids: self.ids.into_owned(),
            names: Vec::new(),
            first_port: self.first_port.into_owned(),
            ends: self.ends.into_owned(),
            weights: self.weights.into_owned(),
            shape: self.shape,
            diameter: self.diameter.map_or_else(OnceLock::new, OnceLock::from),
        }
    }
}
