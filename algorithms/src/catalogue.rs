//! Algorithms by name.

use std::sync::Arc;

use once_cell::sync::Lazy;
use rootmesh_core::election::{Algorithm, ElectionError, Network};

use crate::traversal::{Complete, DepthFirst, Hypercube, Ring, Tarry, Torus};
use crate::{ChangRoberts, Echo, Extinction, Franklin, Ghs, HirschbergSinclair, Kkm, LeLann, Peterson, Tree, TreeLean};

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
    ],
});

/// Every catalogue finds these by name, but lists them only as `kkm`.
static KKM_BY_TRAVERSAL: Lazy<[Arc<dyn Algorithm>; 6]> = Lazy::new(|| {
    [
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

impl Catalogue {
    /// The algorithms of this crate.
    pub fn built_in() -> &'static Catalogue {
        &BUILT_IN
    }

    /// The algorithm called `name`, in any letter case. `kkm:ring`, `kkm:torus`, `kkm:hypercube`, `kkm:complete`,
    /// `kkm:tarry` and `kkm:dfs` are `kkm` held to one traversal.
    pub fn get(&self, name: &str) -> Result<Arc<dyn Algorithm>, CatalogueError> {
        let found = self.iter().chain(&*KKM_BY_TRAVERSAL).find(|known| name_of(known).eq_ignore_ascii_case(name));
        found.cloned().ok_or_else(|| {
            let meant = if name.to_lowercase().starts_with("kkm:") { &KKM_BY_TRAVERSAL[..] } else { &self.algorithms };
            CatalogueError::Unknown { name: name.to_owned(), known: meant.iter().map(name_of).collect() }
        })
    }

    /// The algorithm called `name` if it can run on `network`. If it cannot, the error says why, and which ones can.
    pub fn get_for(&self, name: &str, network: &Network) -> Result<Arc<dyn Algorithm>, CatalogueError> {
        let algorithm = self.get(name)?;
        let Err(objection) = algorithm.declaration().fits(network) else { return Ok(algorithm) };
        let fitting = self.iter().filter(|other| other.declaration().fits(network).is_ok());
        Err(CatalogueError::Unfit { objection: objection.into(), fitting: fitting.map(name_of).collect() })
    }

    /// Adds an algorithm under the name that it declares.
    pub fn add(&mut self, algorithm: Arc<dyn Algorithm>) -> Result<(), CatalogueError> {
        let name = name_of(&algorithm);
        if self.get(&name).is_ok() {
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
