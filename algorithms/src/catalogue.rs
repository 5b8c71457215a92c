//! Algorithms by name.

use std::sync::Arc;

use once_cell::sync::Lazy;
use rootmesh_core::election::{Algorithm, ElectionError, MAX_TICKS, Network};

use crate::traversal::{Complete, DepthFirst, Hypercube, Ring, Tarry, Torus};
use crate::{
    Bully, ChangRoberts, Echo, Extinction, FloodMax, Franklin, Ghs, HirschbergSinclair, ItaiRodeh, Kkm, LeLann,
    Peterson, Raft, SingleWave, TourWave, Tree, TreeLean,
};

static BUILT_IN: Lazy<Catalogue> = Lazy::new(|| Catalogue {
    algorithms: vec![
        Arc::new(Tree),
        Arc::new(TreeLean),
        Arc::new(LeLann),
        Arc::new(ChangRoberts),
        Arc::new(HirschbergSinclair),
        Arc::new(Franklin),
        Arc::new(Peterson),
        Arc::new(Extinction::<Echo>::new()),
        Arc::new(Ghs),
        Arc::new(Kkm::new()),
        Arc::new(SingleWave::<Echo>::new()),
        Arc::new(ItaiRodeh),
        Arc::new(FloodMax),
        Arc::new(Bully),
        Arc::new(Raft::new()),
    ],
});

/// Every catalogue finds these by name, but lists none of them.
static VARIANTS: Lazy<Vec<Arc<dyn Algorithm>>> = Lazy::new(|| {
    vec![
        Arc::new(SingleWave::<TourWave<Ring>>::new()),
        Arc::new(SingleWave::<TourWave<Hypercube>>::new()),
        Arc::new(SingleWave::<TourWave<Complete>>::new()),
        Arc::new(SingleWave::<TourWave<Tarry>>::new()),
        Arc::new(SingleWave::<TourWave<DepthFirst>>::new()),
        Arc::new(Extinction::<TourWave<Ring>>::new()),
        Arc::new(Extinction::<TourWave<Hypercube>>::new()),
        Arc::new(Extinction::<TourWave<Complete>>::new()),
        Arc::new(Extinction::<TourWave<Tarry>>::new()),
        Arc::new(Extinction::<TourWave<DepthFirst>>::new()),
        Arc::new(Kkm::over::<Ring>()),
        Arc::new(Kkm::over::<Torus>()),
        Arc::new(Kkm::over::<Hypercube>()),
        Arc::new(Kkm::over::<Complete>()),
        Arc::new(Kkm::over::<Tarry>()),
        Arc::new(Kkm::over::<DepthFirst>()),
    ]
});

/// Algorithms by name. To add your own, clone [`Catalogue::built_in`].
#[derive(Clone, Debug)]
pub struct Catalogue {
    algorithms: Vec<Arc<dyn Algorithm>>,
}

/// A name that is not in a catalogue or already is, or an algorithm that does not fit a network.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum CatalogueError {
    #[error("there is no algorithm named {name:?}; pick one of {}", known.join(", "))]
    Unknown { name: String, known: Vec<String> },
    #[error("the algorithm name {name:?} is already taken; give yours another")]
    Taken { name: String },
    #[error("{objection}; try {}", either(fitting))]
    Unfit { objection: Box<ElectionError>, fitting: Vec<String> },
    #[error(
        "cannot read the time-outs in {name:?}; write raft:MIN-MAX or raft:MIN-MAX/SLOTS, such as raft:300-600, \
         with 2 <= MIN <= MAX <= {MAX_TICKS} ticks and at least one slot"
    )]
    BadTimeouts { name: String },
}

fn either(names: &[String]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

fn name_of(algorithm: &Arc<dyn Algorithm>) -> String {
    algorithm.declaration().name.into_owned()
}

/// The name that the algorithm with this lower-case name or alias declares.
fn spelled_out(name: &str) -> String {
    match name {
        "dolev-klawe-rodeh" => "peterson".to_owned(),
        "extinction" => "echo-extinction".to_owned(),
        _ => name.strip_prefix("extinction:").map_or_else(|| name.to_owned(), |wave| format!("{wave}-extinction")),
    }
}

/// Raft with the time-outs `MIN-MAX` or `MIN-MAX/SLOTS`.
fn raft_with(timeouts: &str) -> Option<Raft> {
    let (ticks, slots) = match timeouts.split_once('/') {
        Some((ticks, slots)) => (ticks, slots.parse().ok()?),
        None => (timeouts, u32::MAX),
    };
    let (shortest, longest) = ticks.split_once('-')?;
    Raft::timeouts(shortest.parse().ok()?..=longest.parse().ok()?, slots)
}

impl Catalogue {
    /// The algorithms of this crate.
    pub fn built_in() -> &'static Catalogue {
        &BUILT_IN
    }

    /// The algorithm called `name`, in any letter case. Beside those that it lists, a catalogue knows:
    ///
    /// - the tours `ring`, `hypercube`, `complete`, `tarry` and `dfs`, each as a wave from one initiator, like `echo`;
    /// - `extinction:WAVE` or `WAVE-extinction`, for each of those waves;
    /// - `kkm:TRAVERSAL`, for each of those tours and `torus`;
    /// - `raft:MIN-MAX` and `raft:MIN-MAX/SLOTS`, for [`Raft::timeouts`] at every tick or in that many slots;
    /// - `dolev-klawe-rodeh`, which is `peterson`.
    pub fn get(&self, name: &str) -> Result<Arc<dyn Algorithm>, CatalogueError> {
        let all = || self.iter().chain(&*VARIANTS);
        let find = |name: &str| all().find(|known| name_of(known).eq_ignore_ascii_case(name));
        let full_name = spelled_out(&name.to_ascii_lowercase());
        if let Some(timeouts) = full_name.strip_prefix("raft:").filter(|_| find(name).is_none()) {
            let raft = raft_with(timeouts).ok_or_else(|| CatalogueError::BadTimeouts { name: name.to_owned() })?;
            return Ok(Arc::new(raft));
        }
        find(name).or_else(|| find(&full_name)).cloned().ok_or_else(|| {
            let known = match ["kkm:", "-extinction"].into_iter().find(|family| full_name.contains(family)) {
                Some(family) => all().map(name_of).filter(|known| known.contains(family)).collect(),
                None => self.iter().map(name_of).collect(),
            };
            CatalogueError::Unknown { name: name.to_owned(), known }
        })
    }

    /// The algorithm called `name` if it can run on `network`. If it cannot, the error says why, and which ones can.
    pub fn get_for(&self, name: &str, network: &Network) -> Result<Arc<dyn Algorithm>, CatalogueError> {
        let algorithm = self.get(name)?;
        let Err(objection) = algorithm.declaration().fits(network) else { return Ok(algorithm) };
        let fitting = self.iter().filter(|other| {
            let profile = other.declaration();
            !profile.centralized && profile.fits(network).is_ok()
        });
        Err(CatalogueError::Unfit { objection: objection.into(), fitting: fitting.map(name_of).collect() })
    }

    /// Adds an algorithm under the name that it declares, which no listed one may have.
    pub fn add(&mut self, algorithm: Arc<dyn Algorithm>) -> Result<(), CatalogueError> {
        let name = name_of(&algorithm);
        if self.iter().any(|known| name_of(known).eq_ignore_ascii_case(&name)) {
            return Err(CatalogueError::Taken { name });
        }
        self.algorithms.push(algorithm);
        Ok(())
    }

    /// Every algorithm, in the order of adding.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Algorithm>> {
        self.algorithms.iter()
    }
}
