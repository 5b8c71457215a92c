//! The threads that run errands.

use std::sync::Arc;

use super::here::{Here, Seat};
use crate::mesh::node::Duty;
use crate::mesh::state::{Errand, Shared};

pub(crate) fn send(shared: &Arc<Shared>, errand: Errand) {
    if shared.errands.push(errand) {
        start(shared);
    }
}

fn start(shared: &Arc<Shared>) {
    let (mesh, duty) = (Arc::clone(shared), Arc::<Duty>::default());
    let own_duty = Arc::clone(&duty);
    let body = move || {
        let run = |errand| own_duty.perform(Duty::CLEAN_UP, errand);
        Here::enter(&mesh, Seat::Staff, || mesh.errands.serve(run, || start(&mesh)));
    };
    if shared.roster.spawn("rm-courier".to_owned(), shared.settings.stack_size, duty, body).is_err() {
        shared.errands.handle_refusal().into_iter().for_each(|errand| errand());
    }
}
