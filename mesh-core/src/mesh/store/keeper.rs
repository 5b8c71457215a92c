//! All that one mesh keeps, in its own memory and in a store.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::link::Link;
use super::local::Local;
use crate::mesh::error::JobError;
use crate::mesh::job::{Header, JobRef};
use crate::mesh::settings::Settings;
use crate::mesh::state::{Custodian, Shared};

pub(crate) struct Keeper {
    pub local: Arc<Local>,
    pub link: OnceLock<Arc<Link>>,
}

impl Keeper {
    pub fn of(shared: &Shared) -> &Keeper {
        let keeper = shared.custodian.get_or_init(|| Box::new(Keeper::new(&shared.settings)));
        (&**keeper as &dyn Any).downcast_ref().expect("only a keeper is ever a custodian")
    }

    fn new(settings: &Settings) -> Keeper {
        Keeper { local: Arc::new(Local::new(settings)), link: OnceLock::new() }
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
