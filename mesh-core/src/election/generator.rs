//! Networks of the standard families, from a short description such as `torus:3x4`.

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;

use super::error::NetworkError;
use super::network::{Link, MAX_LINKS, MAX_PROCESSORS, Network};
use super::site::{Port, Shape};

/// Each family, and how its size is written.
const FORMS: [(&str, &str); 8] = [
    ("ring", "ring:N"),
    ("path", "path:N"),
    ("star", "star:N"),
    ("tree", "tree:N"),
    ("complete", "complete:N"),
    ("torus", "torus:RxC"),
    ("hypercube", "hypercube:D"),
    ("random", "random:N,LINKS"),
];

/// Keeps a random network's links from depending on the order of its ids, which comes from the same seed.
const LINKS_STREAM: u64 = 0x9E37_79B9_7F4A_7C15;

/// A family of networks, with a size. Every link has the weight 1.
///
/// ```
/// use rootmesh_core::election::{Generator, Order};
///
/// let network = "torus:3x4".parse::<Generator>()?.build(Order::Random, 7)?;
/// assert_eq!((network.nodes(), network.links()), (12, 24));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)] // The fields are named in each variant's documentation.
pub enum Generator {
    /// `ring:N`. Each id sends to the one after it.
    Ring(u64),
    /// `path:N`.
    Path(u64),
    /// `star:N`. The first id is the hub.
    Star(u64),
    /// `tree:N`. Each node hangs from an earlier one, picked by the seed.
    Tree(u64),
    /// `complete:N`.
    Complete(u64),
    /// `torus:RxC`. Ids go row by row. A side of 2 has one link across it, and a side of 1 none.
    Torus { rows: u64, cols: u64 },
    /// `hypercube:D`, of 2^D nodes.
    Hypercube(u64),
    /// `random:N,LINKS`. A random tree, and further links picked evenly by the seed.
    Random { nodes: u64, links: u64 },
}

/// Where the ids 1..=N are placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// 1 first. On a ring, ids rise in the direction of travel.
    Ascending,
    /// N first.
    Descending,
    /// Shuffled by the seed.
    #[default]
    Random,
}

impl Order {
    /// The ids 1..=`nodes`, by position.
    pub fn ids(self, nodes: usize, seed: u64) -> Vec<u64> {
        let mut ids: Vec<u64> = (1..=nodes as u64).collect();
        match self {
            Order::Ascending => {}
            Order::Descending => ids.reverse(),
            Order::Random => Rng::with_seed(seed).shuffle(&mut ids),
        }
        ids
    }
}

impl Generator {
    /// Whether `text` begins with a family's name and a colon, and so is meant as a generator rather than a file.
    pub fn is_meant_by(text: &str) -> bool {
        text.split_once(':').is_some_and(|(family, _)| form_of(family).is_some())
    }

    /// The number of nodes, or why there is no such network. It allocates nothing.
    pub fn nodes(self) -> Result<usize, NetworkError> {
        let nodes = match self {
            Generator::Ring(n) | Generator::Path(n) | Generator::Star(n) | Generator::Tree(n) => n,
            Generator::Complete(nodes) | Generator::Random { nodes, .. } => nodes,
            Generator::Torus { rows, cols } => rows.saturating_mul(cols),
            Generator::Hypercube(dimensions) => 2u64.saturating_pow(dimensions.min(64) as u32),
        };
        match nodes {
            0 => return Err(NetworkError::Empty),
            u64::MAX => return Err(self.refusal(format!("it is past the limit of {MAX_PROCESSORS} nodes"))),
            _ if nodes > MAX_PROCESSORS as u64 => return Err(NetworkError::TooManyProcessors { nodes }),
            _ => {}
        }
        let (fewest, most) = (nodes - 1, nodes * (nodes - 1) / 2);
        let links = match self {
            Generator::Random { links, .. } if !(fewest..=most).contains(&links) => {
                return Err(self.refusal(format!("{nodes} connected nodes have from {fewest} to {most} links")));
            }
            Generator::Random { links, .. } => links,
            Generator::Complete(_) => most,
            Generator::Hypercube(dimensions) => nodes * dimensions / 2,
            _ => 2 * nodes,
        };
        if links > MAX_LINKS as u64 { Err(NetworkError::TooManyLinks { links }) } else { Ok(nodes as usize) }
    }

    /// The network with the ids 1..=N. `seed` picks a random order, and the links of `tree` and `random`.
    pub fn build(self, order: Order, seed: u64) -> Result<Network, NetworkError> {
        self.build_with_ids(order.ids(self.nodes()?, seed), seed)
    }

    /// The network with these ids, by position. `seed` picks the links of `tree` and `random`.
    pub fn build_with_ids(self, ids: Vec<u64>, seed: u64) -> Result<Network, NetworkError> {
        let nodes = self.nodes()?;
        if ids.len() != nodes {
            return Err(NetworkError::IdCount { ids: ids.len(), nodes });
        }
        let random = |links: usize| random_pairs(nodes as u32, links, Rng::with_seed(seed ^ LINKS_STREAM));
        let link = |&(from, to): &(u32, u32)| Link::new(from as usize, to as usize);
        match self {
            Generator::Ring(_) => Network::ring(ids),
            Generator::Path(_) => Network::linked(ids, (1..nodes).map(|to| Link::new(to - 1, to))),
            Generator::Star(_) => Network::linked(ids, (1..nodes).map(|to| Link::new(0, to))),
            Generator::Tree(_) => Network::linked(ids, random(nodes - 1).iter().map(link)),
            Generator::Random { links, .. } => Network::linked(ids, random(links as usize).iter().map(link)),
            Generator::Complete(_) => {
                Network::linked(ids, (0..nodes).flat_map(|to| (0..to).map(move |from| Link::new(from, to))))
            }
            Generator::Torus { rows, cols } => torus(ids, rows as u32, cols as u32),
            Generator::Hypercube(dimensions) => {
                Network::regular(ids, Shape::Hypercube, dimensions as u32, |at, port| (at ^ (1 << port.0), port))
            }
        }
    }

    fn refusal(self, cause: String) -> NetworkError {
        NetworkError::BadGenerator { text: self.to_string(), cause }
    }
}

/// Numbers the ports as [`Shape::Torus`] says.
fn torus(ids: Vec<u64>, rows: u32, cols: u32) -> Result<Network, NetworkError> {
    let all = [(cols > 1, (0, 1)), (rows > 1, (1, 0)), (cols > 2, (0, cols - 1)), (rows > 2, (rows - 1, 0))];
    let moves: Vec<(u32, u32)> = all.into_iter().filter_map(|(exists, by)| exists.then_some(by)).collect();
    Network::regular(ids, Shape::Torus { rows, cols }, moves.len() as u32, |at, port| {
        let (down, right) = moves[port.index()];
        let back = moves.iter().position(|&by| by == ((rows - down) % rows, (cols - right) % cols));
        let back = back.expect("every move has its reverse");
        ((at / cols + down) % rows * cols + (at % cols + right) % cols, Port(back as u32))
    })
}

/// The ends of `links` distinct links that connect `nodes` nodes.
fn random_pairs(nodes: u32, links: usize, mut rng: Rng) -> Vec<(u32, u32)> {
    let mut pairs: Vec<(u32, u32)> = (1..nodes).map(|to| (rng.u32(..to), to)).collect();
    let possible = u64::from(nodes) * u64::from(nodes - 1) / 2;
    if links as u64 > possible / 2 {
        // Most draws would repeat, so go through every pair once, and take each with the odds that remain.
        let mut left = possible - pairs.len() as u64;
        for (from, to) in (1..nodes).flat_map(|to| (0..to).map(move |from| (from, to))) {
            if pairs[to as usize - 1] != (from, to) {
                if rng.u64(..left) < (links - pairs.len()) as u64 {
                    pairs.push((from, to));
                }
                left -= 1;
            }
        }
    }
    while pairs.len() < links {
        for _ in pairs.len()..links {
            let one = rng.u32(..nodes);
            let other = (one + rng.u32(1..nodes)) % nodes;
            pairs.push((one.min(other), one.max(other)));
        }
        pairs.sort();
        pairs.dedup();
    }
    pairs
}

fn form_of(family: &str) -> Option<(&'static str, &'static str)> {
    FORMS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(family.trim()))
}

impl FromStr for Generator {
    type Err = NetworkError;

    /// Refuses a size past the limits too.
    fn from_str(text: &str) -> Result<Generator, NetworkError> {
        let refusal = |cause: String| NetworkError::BadGenerator { text: text.to_owned(), cause };
        let (family, size) = text.split_once(':').unwrap_or((text, ""));
        let (family, form) = form_of(family)
            .ok_or_else(|| refusal(format!("the generators are {}", FORMS.map(|(_, form)| form).join(", "))))?;
        let malformed = || refusal(format!("write it as {form}, with whole numbers"));
        let number = |digits: &str| {
            digits.trim().parse::<u64>().map_err(|error| match error.kind() {
                std::num::IntErrorKind::PosOverflow => {
                    refusal(format!("it is past the limits of {MAX_PROCESSORS} nodes and {MAX_LINKS} links"))
                }
                _ => malformed(),
            })
        };
        let two = |separators: &[char]| {
            let (first, second) = size.split_once(separators).ok_or_else(malformed)?;
            Ok::<_, NetworkError>((number(first)?, number(second)?))
        };
        let generator = match family {
            "ring" => Generator::Ring(number(size)?),
            "path" => Generator::Path(number(size)?),
            "star" => Generator::Star(number(size)?),
            "tree" => Generator::Tree(number(size)?),
            "complete" => Generator::Complete(number(size)?),
            "hypercube" => Generator::Hypercube(number(size)?),
            "torus" => two(&['x', 'X', '×']).map(|(rows, cols)| Generator::Torus { rows, cols })?,
            _ => two(&[',']).map(|(nodes, links)| Generator::Random { nodes, links })?,
        };
        generator.nodes().map(|_| generator)
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Generator::Ring(nodes) => write!(f, "ring:{nodes}"),
            Generator::Path(nodes) => write!(f, "path:{nodes}"),
            Generator::Star(nodes) => write!(f, "star:{nodes}"),
            Generator::Tree(nodes) => write!(f, "tree:{nodes}"),
            Generator::Complete(nodes) => write!(f, "complete:{nodes}"),
            Generator::Torus { rows, cols } => write!(f, "torus:{rows}x{cols}"),
            Generator::Hypercube(dimensions) => write!(f, "hypercube:{dimensions}"),
            Generator::Random { nodes, links } => write!(f, "random:{nodes},{links}"),
        }
    }
}

impl FromStr for Order {
    type Err = NetworkError;

    fn from_str(text: &str) -> Result<Order, NetworkError> {
        let orders = [Order::Ascending, Order::Descending, Order::Random];
        let found = orders.into_iter().find(|order| order.to_string().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| NetworkError::UnknownOrder { text: text.to_owned() })
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Order::Ascending => "ascending",
            Order::Descending => "descending",
            Order::Random => "random",
        })
    }
}
