//! What all requests to one server share.

use std::sync::Arc;

use super::activity::Activity;
use super::backend::Backend;
use super::bodies::Bodies;
use super::guard::Guard;
use super::options::ServerOptions;
use super::tickets::Tickets;

pub struct Front {
    pub backend: Backend,
    pub guard: Guard,
    pub bodies: Bodies,
    pub tickets: Arc<Tickets>,
    pub activity: Arc<Activity>,
}

impl Front {
    pub fn new(backend: Backend, guard: Guard, options: &ServerOptions) -> Front {
        let settings = backend.mesh.settings();
        Front {
            guard,
            bodies: Bodies::new(settings, options.client_timeout),
            tickets: Arc::new(Tickets::new(settings.keep_keys, settings.max_key_bytes)),
            activity: Arc::new(Activity::new()),
            backend,
        }
    }
}
