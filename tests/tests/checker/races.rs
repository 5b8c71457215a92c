//! Random algorithms whose every step depends on the order of all that came before. The checker, reduced or not, must
//! agree with plain recursion over every schedule.

use crate::elections::ascending;
use rootmesh_core::election::{
    Algorithm, Context, Needs, Network, Port, Processor, Profile, Protocol, Scale, Site, Stepper,
};
use rootmesh_lab::check::{Checker, Violation};
use serde::Serialize;

use crate::support::{check, violation};

#[derive(Clone, Serialize)]
struct Racy {
    history: u64,
    one_way: bool,
}

impl Protocol for Racy {
    type Processor = Racy;

    fn profile(&self) -> Profile {
        Profile::new("racy", if self.one_way { Needs::OneWayRing } else { Needs::Any })
    }

    fn processor(&self, site: &Site) -> Racy {
        Racy { history: self.history * 16 + site.id(), ..*self }
    }
}

impl Processor for Racy {
    /// The hops that it may still make.
    type Message = u64;

    fn start(&mut self, node: &mut Context<u64>) {
        node.decide(1);
        node.send(Port(0), 1 + self.history % 2);
    }

    fn receive(&mut self, from: Port, hops: u64, node: &mut Context<u64>) {
        let mut random = fastrand::Rng::with_seed(self.history ^ (hops << 8) ^ (u64::from(from.0) << 16));
        self.history = random.u64(..);
        if random.u8(..60) == 0 {
            node.fail("met an unlucky order");
        }
        if hops > 0 && random.u8(..3) > 0 {
            node.send(if self.one_way { Port::NEXT } else { Port(random.u32(..node.degree())) }, hops - 1);
        }
    }
}

type Flight = (usize, Port, Vec<u8>);

/// The fewest and most deliveries from here on, or `None` if some schedule fails.
fn every_schedule(network: &Network, fifo: bool, nodes: &mut [Stepper], flights: &[Flight]) -> Option<(u64, u64)> {
    let mut spans = Vec::new();
    for (index, (to, port, bytes)) in flights.iter().enumerate() {
        if fifo && flights[..index].iter().any(|earlier| (earlier.0, earlier.1) == (*to, *port)) {
            continue;
        }
        let before = nodes[*to].duplicate().unwrap();
        let mut rest = [&flights[..index], &flights[index + 1..]].concat();
        for sent in nodes[*to].receive(network.site(*to), *port, bytes).ok()? {
            let (far, port) = network.far_end(*to, sent.port);
            rest.push((far, port, sent.bytes));
        }
        spans.push(every_schedule(network, fifo, nodes, &rest)?);
        nodes[*to] = before;
    }
    Some(spans.into_iter().map(|(a, b)| (a + 1, b + 1)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, 0)))
}

#[test]
fn the_checker_agrees_with_plain_recursion() {
    let (mut wrong, mut varying) = (0, 0);
    for seed in 0..240 {
        let (network, one_way) = [("ring:3", true), ("ring:3", false), ("path:3", false), ("ring:2", false)][seed % 4];
        let (network, racy, fifo) = (ascending(network), Racy { history: seed as u64, one_way }, seed % 3 > 0);
        let (mut nodes, mut flights) = (Vec::new(), Vec::new());
        for at in 0..network.nodes() {
            nodes.push(racy.stepper(network.site(at)).unwrap());
            let (to, port) = network.far_end(at, Port(0));
            flights.push((to, port, nodes[at].start(network.site(at)).unwrap().remove(0).bytes));
        }
        let expected = every_schedule(&network, fifo, &mut nodes, &flights);
        let report = check(Checker::new().unordered(!fifo), &racy, &network);
        assert_eq!(report.messages, expected.map(|(fewest, most)| fewest..=most), "seed {seed}: {report}");
        wrong += usize::from(expected.is_none());
        varying += usize::from(expected.is_some_and(|(fewest, most)| fewest < most));
    }
    assert!(wrong > 30, "the cases are too tame: {wrong} wrong, {varying} varying");
    assert!(varying > 30, "the cases are too tame: {wrong} wrong, {varying} varying");
}

#[test]
fn the_reduction_changes_no_result_on_larger_networks() {
    for (seed, network) in (0..90).zip(["ring:4", "star:4", "complete:4"].into_iter().cycle()) {
        let _ = check(Checker::new(), &Racy { history: seed, one_way: false }, &ascending(network));
    }
}

/// `Racy`, with a bound.
struct Bounded(Racy, u64);

impl Protocol for Bounded {
    type Processor = Racy;

    fn profile(&self) -> Profile {
        self.0.profile()
    }

    fn processor(&self, site: &Site) -> Racy {
        self.0.processor(site)
    }

    fn bound(&self, _scale: Scale) -> Option<u64> {
        Some(self.1)
    }
}

#[test]
fn a_bound_that_only_the_costliest_schedule_breaks_is_caught() {
    let ring = ascending("ring:3");
    for racy in (0..60).map(|history| Racy { history, one_way: false }) {
        let Some(messages) = Checker::new().run(&racy, &ring).unwrap().messages else { continue };
        let most = *messages.end();
        assert!(check(Checker::new(), &Bounded(racy.clone(), most), &ring).is_ok());
        let report = check(Checker::new(), &Bounded(racy, most - 1), &ring);
        assert_eq!(violation(&report), &Violation::Bound { messages: most, bound: most - 1 });
    }
}
