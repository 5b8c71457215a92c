//! One library with several algorithms.

use rootmesh_algorithms::{ChangRoberts, Echo, Ghs, HirschbergSinclair, SingleWave};
use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site};
use serde::Serialize;

rootmesh_plugins::export!(
    Ghs,
    ChangRoberts,
    HirschbergSinclair,
    SingleWave::<Echo>::new(),
    Wrong("panics-in-create"),
    Wrong("panics-in-start"),
    Wrong("panics-in-receive"),
    Wrong("panics-in-bound"),
    Wrong("panics-in-put-aside"),
    Wrong("panics-in-clone"),
    Wrong("panics-in-drop"),
    Wrong("bad-port"),
    Wrong("oversized"),
    Wrong("largest-message"),
);

/// Elects the id 1 on a ring, but for the mistake that it is named after.
#[derive(Serialize)]
struct Wrong(&'static str);

impl Wrong {
    fn pass(&self, place: &str) {
        assert!(self.0.strip_prefix("panics-in-") != Some(place), "planted in {place}");
    }
}

impl Clone for Wrong {
    fn clone(&self) -> Wrong {
        self.pass("clone");
        Wrong(self.0)
    }
}

impl Drop for Wrong {
    fn drop(&mut self) {
        self.pass("drop");
    }
}

impl Protocol for Wrong {
    type Processor = Wrong;

    fn profile(&self) -> Profile {
        Profile::new(self.0, Needs::Ring)
    }

    fn processor(&self, _site: &Site) -> Wrong {
        self.pass("create");
        Wrong(self.0)
    }

    fn bound(&self, _scale: Scale) -> Option<u64> {
        self.pass("bound");
        None
    }
}

impl Processor for Wrong {
    type Message = Vec<u8>;

    fn start(&mut self, node: &mut Context<Vec<u8>>) {
        self.pass("start");
        log::warn!("{} starts at {}", self.0, node.id());
        match self.0 {
            "bad-port" => node.send(Port(7), vec![]),
            "oversized" => node.send(Port::NEXT, vec![0; 5000]),
            // Two more bytes give the length.
            "largest-message" => node.send(Port::NEXT, vec![0; 4086]),
            _ => node.send(Port::NEXT, vec![]),
        }
    }

    fn receive(&mut self, _from: Port, _message: Vec<u8>, node: &mut Context<Vec<u8>>) {
        self.pass("receive");
        node.decide(1);
    }

    fn put_aside(&self) -> usize {
        self.pass("put-aside");
        0
    }
}
