//! Algorithms by name.

use std::sync::Arc;

use once_cell::sync::Lazy;
use rootmesh_core::election::Algorithm;

use crate::chang_roberts::ChangRoberts;

static BUILT_IN: Lazy<Catalogue> = Lazy::new(|| Catalogue { algorithms: vec![Arc::new(ChangRoberts)] });

/// Algorithms by name. To add your own, clone [`Catalogue::built_in`].
#[derive(Clone, Debug)]
pub struct Catalogue {
    algorithms: Vec<Arc<dyn Algorithm>>,
}

/// A name that is not in a catalogue, or already is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum CatalogueError {
    #[error("there is no algorithm named {name:?}; pick one of {}", known.join(", "))]
    Unknown { name: String, known: Vec<String> },
    #[error("the algorithm name {name:?} is already taken; give yours another")]
    Taken { name: String },
}

impl Catalogue {
    /// The algorithms of this crate.
    pub fn built_in() -> &'static Catalogue {
        &BUILT_IN
    }

    /// The algorithm called `name`, in any letter case.
    pub fn get(&self, name: &str) -> Result<Arc<dyn Algorithm>, CatalogueError> {
        let found = self.iter().find(|algorithm| algorithm.declaration().name.eq_ignore_ascii_case(name));
        found.cloned().ok_or_else(|| CatalogueError::Unknown {
            name: name.to_owned(),
            known: self.iter().map(|algorithm| algorithm.declaration().name.into_owned()).collect(),
        })
    }

    /// Adds an algorithm under the name that it declares.
    pub fn add(&mut self, algorithm: Arc<dyn Algorithm>) -> Result<(), CatalogueError> {
        let name = algorithm.declaration().name.into_owned();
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
