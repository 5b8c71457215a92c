//! The one thread that writes. It commits all that waits together, and tells the mesh afterwards.
//!
//! | File | Holds |
//! |---|---|
//! | `counter` | Where other threads leave work. |
//! | `reserve`, `budget` | The jobs that this member has claimed, and how many more it may. |
//! | `health`, `company` | What is wrong with the file, and who else uses it. |
//! | `state` | All that the thread owns. |
//! | `news`, `commit`, `upkeep` | A read transaction, a write transaction, and what is done by the clock. |
//! | `rounds` | The loop. |

mod budget;
mod commit;
mod company;
mod counter;
mod health;
mod news;
mod reserve;
mod rounds;
mod state;
mod upkeep;

pub(crate) use counter::{Counter, Work};
pub(crate) use state::Writer;
