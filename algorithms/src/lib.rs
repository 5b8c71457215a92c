//! The classic leader election algorithms, written on the public traits of [`rootmesh_core::election`].
//!
//! ```
//! use rootmesh_algorithms::Catalogue;
//! use rootmesh_core::election::{Network, Options};
//!
//! let algorithm = Catalogue::built_in().get("chang-roberts")?;
//! let election = algorithm.elect(&Network::ring([5, 2, 9, 7])?, &Options::new())?;
//! assert_eq!((election.leader, election.messages), (2, 7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod announce;
mod catalogue;
mod chang_roberts;

pub use catalogue::{Catalogue, CatalogueError};
pub use chang_roberts::ChangRoberts;
