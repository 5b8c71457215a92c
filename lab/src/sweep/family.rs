//! Networks of one kind, at any number of nodes.

use std::fmt;
use std::str::FromStr;

use rootmesh_core::election::Generator;

use super::error::SweepError;

/// A kind of network. Its sizes are numbers of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// `ring`.
    Ring,
    /// `path`.
    Path,
    /// `star`.
    Star,
    /// `tree`: a new random tree for each trial.
    Tree,
    /// `complete`.
    Complete,
    /// `torus`: as near to a square as the size allows.
    Torus,
    /// `hypercube`: the size must be a power of two.
    Hypercube,
    /// `random:DEGREE`: a new connected network for each trial. Plain `random` has the degree 4.
    Random {
        /// The mean number of links at a node, as far as the size allows.
        degree: u64,
    },
}

const NAMES: [(&str, Family); 8] = [
    ("ring", Family::Ring),
    ("path", Family::Path),
    ("star", Family::Star),
    ("tree", Family::Tree),
    ("complete", Family::Complete),
    ("torus", Family::Torus),
    ("hypercube", Family::Hypercube),
    ("random", Family::Random { degree: 4 }),
];

impl Family {
    pub(super) fn generator(self, nodes: u64) -> Result<Generator, SweepError> {
        Generator::Ring(nodes).nodes()?; // Refuses a size that the arithmetic below could not take.
        let generator = match self {
            Family::Ring => Generator::Ring(nodes),
            Family::Path => Generator::Path(nodes),
            Family::Star => Generator::Star(nodes),
            Family::Tree => Generator::Tree(nodes),
            Family::Complete => Generator::Complete(nodes),
            Family::Torus => {
                let rows = (1..=nodes.isqrt()).rfind(|&rows| nodes.is_multiple_of(rows)).unwrap_or(1);
                Generator::Torus { rows, cols: nodes / rows }
            }
            Family::Hypercube if nodes.is_power_of_two() => Generator::Hypercube(nodes.ilog2().into()),
            Family::Hypercube => return Err(SweepError::NoHypercube { nodes }),
            Family::Random { degree } => {
                Generator::Random { nodes, links: (nodes * degree.min(nodes - 1) / 2).max(nodes - 1) }
            }
        };
        generator.nodes()?;
        Ok(generator)
    }
}

impl FromStr for Family {
    type Err = SweepError;

    fn from_str(text: &str) -> Result<Family, SweepError> {
        let name = text.trim().to_ascii_lowercase();
        let family = match name.strip_prefix("random:") {
            Some(degree) => degree.trim().parse().ok().map(|degree| Family::Random { degree }),
            None => NAMES.iter().find(|(known, _)| *known == name).map(|&(_, family)| family),
        };
        family.ok_or_else(|| SweepError::UnknownFamily { text: text.to_owned() })
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Family::Random { degree } => write!(f, "random:{degree}"),
            _ => f.write_str(NAMES.iter().find(|(_, family)| family == self).map_or("", |(name, _)| name)),
        }
    }
}
