//! The job path. Jobs pass through no manager: the submitter's thread routes them, workers pull and steal them, and a
//! worker gives the result straight to the ticket.

mod attempt;
mod cascade;
pub(crate) mod couriers;
mod flight;
mod here;
pub(crate) mod outcome;
pub(crate) mod routing;
mod running;
mod taking;
mod waiting;
mod witness;

pub(crate) use attempt::execute;
pub(crate) use cascade::cascade;
pub(crate) use flight::take_off;
pub(crate) use here::{Here, Seat};
pub(crate) use running::{Running, Vigil};
pub(crate) use taking::{Taker, take_awaited};
pub(crate) use waiting::{settle_overdraft, wait};
