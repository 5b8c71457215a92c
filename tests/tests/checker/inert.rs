//! On unordered links the checker hurries the deliveries that change no state. That must never change a result.

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site};
use rootmesh_lab::check::Checker;
use serde::Serialize;

use crate::elections::{algorithm, ascending};
use crate::support::check;

/// A random machine of three states, which most messages leave as it is.
#[derive(Clone, Serialize)]
struct Sluggish {
    seed: u64,
    state: u64,
}

impl Protocol for Sluggish {
    type Processor = Sluggish;

    fn profile(&self) -> Profile {
        Profile::new("sluggish", Needs::Any)
    }

    fn processor(&self, site: &Site) -> Sluggish {
        Sluggish { seed: self.seed * 8 + site.id(), state: 0 }
    }
}

impl Processor for Sluggish {
    /// Its origin, and the hops that it may still make.
    type Message = (u64, u64);

    fn start(&mut self, node: &mut Context<(u64, u64)>) {
        node.decide(1);
        node.send(Port(0), (node.id(), 2));
    }

    fn receive(&mut self, _from: Port, (origin, hops): (u64, u64), node: &mut Context<(u64, u64)>) {
        let rule = |state: u64| fastrand::Rng::with_seed(self.seed << 12 | origin << 8 | hops << 4 | state);
        // Half of the messages are handled alike in every state.
        let mut random = if rule(9).bool() { rule(self.state) } else { rule(8) };
        if self.state > 0 && random.u8(..25) == 0 {
            node.fail("met an unlucky order");
        }
        if random.u8(..3) == 0 {
            self.state = (self.state + 1).min(2);
        }
        if hops > 0 && random.u8(..4) > 0 {
            node.send(Port(random.u32(..node.degree())), (origin, hops - 1));
        }
    }
}

#[test]
fn hurrying_changes_neither_verdict_nor_counts() {
    let (mut wrong, mut varying) = (0, 0);
    for (seed, network) in (0..300).zip(["ring:3", "star:4", "path:3"].into_iter().cycle()) {
        let report = check(Checker::new(), &Sluggish { seed, state: 0 }, &ascending(network));
        wrong += usize::from(!report.is_ok());
        varying += usize::from(report.messages.is_some_and(|messages| messages.start() < messages.end()));
    }
    assert!(wrong > 15, "the cases are too tame: {wrong} wrong, {varying} varying");
    assert!(varying > 50, "the cases are too tame: {wrong} wrong, {varying} varying");
}

#[test]
fn hurrying_leaves_few_states() {
    for (algorithm, network) in
        [(&*algorithm("hirschberg-sinclair"), "ring:4"), (&*algorithm("echo-extinction"), "ring:3")]
    {
        let states = |on| Checker::new().reduction(on).run(algorithm, &ascending(network)).unwrap().states;
        assert!(2 * states(true) < states(false), "{algorithm:?}: {} of {}", states(true), states(false));
    }
}
