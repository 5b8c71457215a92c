//! All that one mesh keeps, in its own memory and in a store.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::agenda::Planned;
use super::link::Link;
use super::local::Local;
use crate::mesh::error::JobError;
use crate::mesh::handlers::CLOSURES;
use crate::mesh::job::{Header, JobRef};
use crate::mesh::settings::Settings;
use crate::mesh::state::{Custodian, Shared};

pub(crate) struct Keeper {
    pub local: Arc<Local>,
    pub link: OnceLock<Arc<Link>>,
    pub agenda: OnceLock<Vec<Planned>>,
}

impl Keeper {
    pub fn of(shared: &Shared) -> &Keeper {
        let keeper = shared.custodian.get_or_init(|| Box::new(Keeper::new(&shared.settings)));
        (&**keeper as &dyn Any).downcast_ref().expect("only a keeper is ever a custodian")
    }

    fn new(settings: &Settings) -> Keeper {
        Keeper { local: Arc::new(Local::new(settings)), link: OnceLock::new(), agenda: OnceLock::new() }
    }
}

impl Custodian<Shared> for Keeper {
    fn handle_failed_attempt(&self, job: &Header, attempt: u32, error: &JobError) {
        self.local.handle_failed_attempt(job, attempt, error);
    }

    fn handle_recovery(&self, job: &Header) {
        self.local.handle_recovery(job);
    }

    fn handle_failure(&self, shared: &Shared, job: &JobRef, attempt: Option<u32>, error: &JobError) {
        // With a store, that is where an operator looks. A cancelled job here is one whose client has hung up.
        let link = self.link.get().filter(|link| link.abilities().cluster.is_none() && job.handler != CLOSURES);
        if let Some(link) = link.filter(|_| !matches!(error, JobError::Cancelled | JobError::ShutDown)) {
            link.desk.keep_failure(shared, job, error, self.local.history_of(job, attempt, error));
        }
        self.local.handle_failure(shared, job, attempt, error);
    }

    fn handle_shutdown(&self) {
        if let Some(link) = self.link.get() {
            link.expect_stop();
            link.store().wake();
        }
    }

    fn close(&self, shared: &Arc<Shared>) {
        self.link.get().into_iter().for_each(|link| link.close(shared));
    }
}
