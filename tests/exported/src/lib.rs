//! One library with several algorithms.

use rootmesh_algorithms::{Bully, ChangRoberts, Echo, FloodMax, Ghs, HirschbergSinclair, ItaiRodeh, Raft, SingleWave};
use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site};
use serde::{Deserialize, Deserializer, Serialize, de};

rootmesh_plugins::export!(
    Ghs,
    ChangRoberts,
    HirschbergSinclair,
    SingleWave::<Echo>::new(),
    Raft::new(),
    Bully,
    ItaiRodeh,
    FloodMax,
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
    Wrong("just-oversized"),
    Wrong("undecodable"),
);

/// Elects the id 1 on a ring, but for the mistake that it is named after.
#[derive(Serialize)]
struct Wrong(&'static str);

/// It cannot be decoded if it has exactly one byte.
#[derive(Serialize)]
#[serde(transparent)]
struct Bytes(Vec<u8>);

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        let bytes = Vec::deserialize(deserializer)?;
        if bytes.len() == 1 { Err(de::Error::custom("planted")) } else { Ok(Bytes(bytes)) }
    }
}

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
    type Message = Bytes;

    fn start(&mut self, node: &mut Context<Bytes>) {
        self.pass("start");
        log::warn!("{} starts at {}", self.0, node.id());
        let length = match self.0 {
            "oversized" => 5000,
            // Two more bytes give the length.
            "largest-message" => 4086,
            "just-oversized" => 4087,
            "undecodable" => 1,
            _ => 0,
        };
        node.send(if self.0 == "bad-port" { Port(7) } else { Port::NEXT }, Bytes(vec![0; length]));
    }

    fn receive(&mut self, _from: Port, _message: Bytes, node: &mut Context<Bytes>) {
        self.pass("receive");
        node.decide(1);
    }

    fn put_aside(&self) -> usize {
        self.pass("put-aside");
        0
    }
}
