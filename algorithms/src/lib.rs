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
mod bully;
mod catalogue;
mod chang_roberts;
mod echo;
mod extinction;
mod floodmax;
mod franklin;
mod ghs;
mod held;
mod hirschberg_sinclair;
mod itai_rodeh;
mod kkm;
mod lelann;
mod logarithm;
mod peterson;
mod raft;
mod single_wave;
mod tour_wave;
pub mod traversal;
mod tree;
mod tree_lean;
mod wave;
mod worst;

pub use bully::Bully;
pub use catalogue::{Catalogue, CatalogueError};
pub use chang_roberts::ChangRoberts;
pub use echo::Echo;
pub use extinction::Extinction;
pub use floodmax::FloodMax;
pub use franklin::Franklin;
pub use ghs::Ghs;
pub use hirschberg_sinclair::HirschbergSinclair;
pub use itai_rodeh::ItaiRodeh;
pub use kkm::Kkm;
pub use lelann::LeLann;
pub use peterson::Peterson;
pub use raft::Raft;
pub use single_wave::SingleWave;
pub use tour_wave::TourWave;
pub use tree::Tree;
pub use tree_lean::TreeLean;
pub use wave::{Wave, WaveContext};
