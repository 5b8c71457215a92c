//! An algorithm is held to what it declares, in the model that it declares, by the checker and by both runners alike.

use rootmesh_algorithms::{ChangRoberts, LeLann};
use rootmesh_core::election::{
    Algorithm, Context, Link, Needs, Network, Options, Port, Processor, Profile, Protocol, Scale, Site, Trace,
};
use rootmesh_lab::check::Checker;
use rootmesh_lab::sweep::{Family, Sweep};
use serde::{Deserialize, Serialize};

use crate::elections::{RUNNERS, ascending, simulated, traced};
use crate::planted::Bug;
use crate::support::{check, violation};

type Rule = fn(&mut Context<Message>);

/// Every processor starts, does one thing, and ignores all messages.
#[derive(Clone, Serialize)]
struct Deed {
    #[serde(skip)]
    declare: fn(Profile) -> Profile,
    #[serde(skip)]
    start: Rule,
    /// By id, from 1.
    tree: Option<&'static [&'static [u32]]>,
    bound: Option<u64>,
    id: u64,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Announce,
}

const ALL_NAME_1: Deed =
    Deed { declare: |profile| profile, start: |node| _ = node.decide(1), tree: None, bound: None, id: 0 };

impl Protocol for Deed {
    type Processor = Deed;

    fn profile(&self) -> Profile {
        (self.declare)(Profile::new("deed", Needs::Any))
    }

    fn processor(&self, site: &Site) -> Deed {
        Deed { id: site.id(), ..*self }
    }

    fn bound(&self, _scale: Scale) -> Option<u64> {
        self.bound
    }
}

impl Processor for Deed {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        (self.start)(node);
    }

    fn receive(&mut self, _from: Port, _message: Message, _node: &mut Context<Message>) {}

    fn tree_ports(&self) -> Option<Vec<Port>> {
        Some(self.tree?[self.id as usize - 1].iter().copied().map(Port).collect())
    }
}

/// What is wrong with `deed`, on which the checker, both runners and their traces must agree.
#[track_caller]
fn judged(deed: &Deed, network: &Network) -> Option<String> {
    let report = check(Checker::new(), deed, network);
    let checked = report.counterexample().map(|wrong| wrong.violation.to_string());
    for runner in RUNNERS {
        let (result, text) = traced(deed, network, Options::new().runner(runner));
        let ran = result.map_or_else(Some, |election| election.broken_bound()).map(|error| error.to_string());
        assert_eq!(ran, checked, "{runner:?}");
        assert_eq!(Trace::read(text.as_bytes()).unwrap().end.violation, checked, "{runner:?}");
    }
    checked
}

#[test]
fn losing_is_enough_only_for_an_algorithm_that_declares_it() {
    let start: Rule = |node| _ = if node.id() == 1 { node.decide(1) } else { node.lose() };
    let pair = ascending("path:2");
    assert_eq!(judged(&Deed { start, declare: Profile::may_lose, ..ALL_NAME_1 }, &pair), None);
    let undeclared = judged(&Deed { start, ..ALL_NAME_1 }, &pair).unwrap();
    assert_eq!(undeclared, r#"the run fell silent, but node "2" never learned the leader"#);
}

#[test]
fn where_losing_is_enough_each_node_must_still_lose_or_name_the_one_leader() {
    let cases: [(Rule, _); 6] = [
        (|node| _ = (node.id() == 1 || node.lose()) && node.decide(1), None),
        (|node| _ = node.lose(), Some("the run fell silent with no leader")),
        (|node| _ = node.id() == 1 && node.decide(1), Some("had neither lost nor learned the leader")),
        (
            |node| _ = node.decide(if node.id() == 1 { 1 } else { 7 }),
            Some("names 7 as the leader, but the leader is 1"),
        ),
        (|node| _ = node.lose() && node.decide(1), Some("both took the lead and gave itself up as lost")),
        (|node| _ = node.decide(1) && node.lose(), Some("both took the lead and gave itself up as lost")),
    ];
    for (start, words) in cases {
        let found = judged(&Deed { start, declare: Profile::may_lose, ..ALL_NAME_1 }, &ascending("path:2"));
        assert!(
            found.as_deref().zip(words).map_or(found.is_some() == words.is_some(), |(a, b)| a.ends_with(b)),
            "{found:?}"
        );
    }
}

/// A ring of 1, 2 and 3, whose links weigh 1, 2 and 2 on from node 1.
fn triangle() -> Network {
    let links = [(0, 1, 1.0), (1, 2, 2.0), (2, 0, 2.0)].map(|(from, to, weight)| Link::weighted(from, to, weight));
    Network::from_links(1..=3, &links).unwrap()
}

#[test]
fn a_reported_tree_must_be_one_and_be_rooted_at_the_leader() {
    let cases: [(&[&[u32]], _); 7] = [
        (&[&[], &[1], &[1]], None),
        (&[&[0, 1], &[1], &[0]], None),
        (&[&[], &[1], &[2]], Some(r#"node "3" reports port 2, which it does not have"#)),
        (&[&[], &[1], &[]], Some(r#"no chain of parents leads from node "3" to the leader"#)),
        (&[&[0], &[0], &[]], Some(r#"no chain of parents leads from node "2" to the leader"#)),
        (&[&[], &[0], &[1]], Some(r#"no chain of parents leads from node "2" to the leader"#)),
        (&[&[0], &[0], &[0]], Some(r#"the link from "1" to "2" closes a cycle"#)),
    ];
    for (tree, flaw) in cases {
        let expected = flaw.map(|flaw| format!("the spanning tree is wrong: {flaw}"));
        assert_eq!(judged(&Deed { tree: Some(tree), ..ALL_NAME_1 }, &triangle()), expected, "{tree:?}");
    }
}

#[test]
fn a_tree_that_is_declared_minimum_must_be_one_of_the_lightest() {
    let minimum = |tree| judged(&Deed { tree, declare: Profile::minimum_tree, ..ALL_NAME_1 }, &triangle());
    assert_eq!(minimum(Some(&[&[], &[1], &[1]])), None);
    assert_eq!(minimum(Some(&[&[], &[1], &[0]])), None);
    let heavy = minimum(Some(&[&[], &[0], &[0]])).unwrap();
    assert!(heavy.ends_with(r#"as the link from "1" to "2" could replace a heavier one"#), "{heavy}");
    assert!(minimum(None).unwrap().ends_with("no node reports its ports"));
    assert!(rootmesh_algorithms::Ghs.profile().minimum_tree);
}

fn announce(node: &mut Context<Message>, times: usize) {
    (0..times).for_each(|_| node.send(Port(0), Message::Announce));
}

#[test]
fn announcements_past_one_for_each_port_count_against_the_bound() {
    let bounded = |start| judged(&Deed { start, bound: Some(0), ..ALL_NAME_1 }, &ascending("ring:3"));
    assert_eq!(bounded(|node| _ = (node.decide(1), announce(node, 2))), None);
    let excess = bounded(|node| _ = (node.decide(1), announce(node, 3))).unwrap();
    assert_eq!(excess, "the run sends 3 messages of its own, but the declared bound is 0");
}

/// Each greets its neighbour with an `announce`, and decides only on being greeted. The second may stay quiet.
#[derive(Clone, Serialize)]
struct Hasty {
    both: bool,
}

impl Protocol for Hasty {
    type Processor = Hasty;

    fn profile(&self) -> Profile {
        Profile::new("hasty", Needs::Any)
    }

    fn processor(&self, _site: &Site) -> Hasty {
        self.clone()
    }

    fn bound(&self, _scale: Scale) -> Option<u64> {
        Some(0)
    }
}

impl Processor for Hasty {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        announce(node, usize::from(self.both || node.id() == 1));
    }

    fn receive(&mut self, _from: Port, _message: Message, node: &mut Context<Message>) {
        node.decide(1);
        announce(node, usize::from(!self.both && node.id() == 2));
    }
}

#[test]
fn only_one_node_may_announce_before_it_has_decided() {
    let pair = ascending("path:2");
    assert!(check(Checker::new(), &Hasty { both: false }, &pair).is_ok());
    let checked = violation(&check(Checker::new(), &Hasty { both: true }, &pair)).to_string();
    assert!(checked.starts_with(r#"nodes "1" and "2" both sent `announce` before they had decided"#), "{checked}");
    assert_eq!(Hasty { both: true }.elect(&pair, &simulated(0)).unwrap_err().to_string(), checked);
}

#[test]
fn reading_a_links_key_must_be_declared() {
    let start: Rule = |node| _ = node.decide(node.link_key(Port(0)).smaller);
    let undeclared = judged(&Deed { start, ..ALL_NAME_1 }, &ascending("ring:1")).unwrap();
    assert!(undeclared.ends_with("declare `knows_neighbours` in its profile"), "{undeclared}");
    let declared = Deed { start, declare: Profile::knows_neighbours, ..ALL_NAME_1 };
    let rows = Sweep::new(Family::Path, [2]).run(&[&declared, &rootmesh_algorithms::Tree]).unwrap().rows;
    assert_eq!([rows[0].knows_neighbours, rows[1].knows_neighbours], [true, false]);
}

#[test]
fn naming_node_1_is_right_only_for_the_ids_at_hand() {
    let ring = ascending("ring:3");
    assert!(check(Checker::new().every_order(true).other_ids(false), &ALL_NAME_1, &ring).is_ok());
    for checker in [Checker::new().every_order(true), Checker::new().other_ids(true)] {
        assert_eq!(violation(&check(checker, &ALL_NAME_1, &ring)).to_string(), "the run fell silent with no leader");
    }
    let error = Sweep::new(Family::Ring, [3]).run(&[&ALL_NAME_1]).unwrap_err().to_string();
    assert!(error.starts_with("deed failed on ring:3, with the ids 50,40,35 and the seed 0"), "{error}");
}

#[test]
fn a_sweep_holds_other_ids_to_the_bound_too() {
    let start: Rule = |node| _ = (node.decide(node.id()), announce(node, node.id().min(3) as usize));
    let error = Sweep::new(Family::Ring, [1]).run(&[&Deed { start, bound: Some(0), ..ALL_NAME_1 }]).unwrap_err();
    assert!(error.to_string().ends_with("but the declared bound is 0"), "{error}");
}

#[test]
fn among_named_nodes_a_leader_goes_by_its_name() {
    let ring = ascending("ring:3").with_names(["Reno", "Omaha", "Tulsa"].map(String::from).to_vec()).unwrap();
    let report = Checker::new().run(&Bug::ComparesTheWrongWay, &ring).unwrap().to_string();
    let words = r#""Tulsa" won, but the algorithm declares that the winner is "Reno""#;
    assert!(report.contains(words), "{report}");
    assert!(report.contains("names Tulsa as leader"), "{report}");
    let text = traced(&Bug::ComparesTheWrongWay, &ring, simulated(0)).1;
    assert_eq!(Trace::read(text.as_bytes()).unwrap().end.violation.unwrap(), words);
}

#[test]
fn no_id_may_be_reserved_or_cut_short() {
    let starts: [Rule; 3] = [
        |node| _ = node.id() != 0 && node.decide(node.link_key(Port(0)).smaller),
        |node| _ = node.id() != u64::MAX && node.decide(node.link_key(Port(0)).smaller),
        |node| _ = node.decide(node.link_key(Port(0)).larger & 0xffff_ffff),
    ];
    for start in starts {
        let deed = Deed { start, declare: Profile::knows_neighbours, ..ALL_NAME_1 };
        assert!(check(Checker::new(), &deed, &ascending("path:2")).is_ok());
        assert!(check(Checker::new().other_ids(true), &deed, &ascending("path:2")).counterexample().is_some());
    }
}

/// LeLann's algorithm, which claims not to need FIFO links.
struct Careless;

impl Protocol for Careless {
    type Processor = <LeLann as Protocol>::Processor;

    fn profile(&self) -> Profile {
        Profile::new("careless", Needs::OneWayRing)
    }

    fn processor(&self, site: &Site) -> Self::Processor {
        LeLann.processor(site)
    }
}

#[test]
fn the_links_are_those_that_the_algorithm_declares_and_the_verdict_names_them() {
    let said =
        |checker: Checker, algorithm: &dyn Algorithm| check(checker, algorithm, &ascending("ring:2")).to_string();
    assert!(said(Checker::new(), &LeLann).starts_with("ok: every run on FIFO links"));
    assert!(said(Checker::new(), &ChangRoberts).starts_with("ok: every run on unordered links"));
    assert!(said(Checker::new(), &Careless).starts_with("violation: there are two leaders"));
    assert!(said(Checker::new().unordered(false), &Careless).starts_with("ok: every run on FIFO links"));
}

#[test]
fn a_wrong_runs_trace_says_which_step_is_the_violation() {
    let ring = ascending("ring:3");
    let blamed = |trace: &Trace| trace.steps[trace.end.violation_step.unwrap() - 1].clone();
    let own_before = |trace: &Trace, steps: usize| {
        trace.steps[..steps].iter().flat_map(|step| &step.sent).filter(|send| send.kind == "token").count()
    };
    let traces = |bug: Bug| {
        let checked = check(Checker::new(), &bug, &ring).counterexample().unwrap().trace.clone();
        let ran = RUNNERS.map(|runner| traced(&bug, &ring, Options::new().runner(runner)).1);
        ran.into_iter().map(|text| Trace::read(text.as_bytes()).unwrap()).chain([checked])
    };
    for trace in traces(Bug::ComparesTheWrongWay) {
        assert_eq!((blamed(&trace).node, blamed(&trace).sent[0].kind.as_str()), (2, "announce"));
    }
    for trace in traces(Bug::AnnouncesItself) {
        assert_eq!((blamed(&trace).node, blamed(&trace).leader), (2, Some(2)));
    }
    for trace in traces(Bug::StartsTwice) {
        let step = trace.end.violation_step.unwrap();
        assert!(own_before(&trace, step - 1) <= 6, "step {step}");
        assert!(own_before(&trace, step) > 6, "step {step}");
    }
    for trace in traces(Bug::PanicsWhenBeaten) {
        assert!(blamed(&trace).state.is_null());
    }
    for trace in traces(Bug::LessOrEqual) {
        assert_eq!(trace.end.violation_step, Some(trace.steps.len()));
    }
}
