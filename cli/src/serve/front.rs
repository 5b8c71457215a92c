//! What all requests to one server share.

use super::activity::Activity;
use super::backend::Backend;
use super::bodies::Bodies;
use super::guard::Guard;
use super::options::ServerOptions;

pub struct Front {
    pub backend: Backend,
    pub guard: Guard,
    pub bodies: Bodies,
    pub activity: Activity,
}

impl Front {
    pub fn new(backend: Backend, guard: Guard, options: &ServerOptions) -> Front {
        let settings = backend.mesh.settings();
        Front { guard, bodies: Bodies::new(settings, options.client_timeout), activity: Activity::default(), backend }
    }
}
