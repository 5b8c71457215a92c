//! Where a generated network's ids go.

use std::fmt;
use std::str::FromStr;

use rootmesh_core::election::Order;

use super::error::SweepError;

/// Where the ids 1..=N are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placing {
    /// `ascending`, `descending` or `random`, whatever the algorithm.
    Order(Order),
    /// `worst`: see [`Algorithm::worst_case`](rootmesh_core::election::Algorithm::worst_case).
    Worst,
}

impl Placing {
    /// The order to build the network in. The worst case is then made from it.
    #[doc(hidden)]
    pub fn initial_order(self) -> Order {
        match self {
            Placing::Order(order) => order,
            Placing::Worst => Order::Ascending,
        }
    }
}

impl From<Order> for Placing {
    fn from(order: Order) -> Placing {
        Placing::Order(order)
    }
}

impl FromStr for Placing {
    type Err = SweepError;

    fn from_str(text: &str) -> Result<Placing, SweepError> {
        if text.trim().eq_ignore_ascii_case("worst") {
            return Ok(Placing::Worst);
        }
        text.parse().map(Placing::Order).map_err(|_| SweepError::UnknownPlacing { text: text.to_owned() })
    }
}

impl fmt::Display for Placing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Placing::Order(order) => order.fmt(f),
            Placing::Worst => f.write_str("worst"),
        }
    }
}
