//! The suite that every store must pass.

use crate::nats::Nats;
use crate::suite;
use crate::support::config;

impl suite::Rig for Nats {
    type Store = rootmesh_cluster::Nats;
    const HAS_PRIORITIES: bool = false;

    fn store(&self) -> Self::Store {
        rootmesh_cluster::Nats::new(config(self))
    }
}

suite::tests!(Nats::start(), #[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]);
