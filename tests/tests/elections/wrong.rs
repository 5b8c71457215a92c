//! Each kind of wrong algorithm ends in its own error, on both runners, and its trace says the same.

use rootmesh_core::election::{
    Algorithm, Context, ElectionError, Fault, Needs, Network, Options, Port, Processor, Profile, Protocol, Site, Trace,
    Winner,
};
use serde::Serialize;

use crate::support::{RUNNERS, traced};

type Rule = fn(&mut Context<Vec<u8>>);

/// An algorithm made of what it does at each event, on a ring of 1, 2 and 3 where 1 alone starts.
#[derive(Clone, Serialize)]
struct Script {
    #[serde(skip)]
    on_creation: fn(&Site),
    #[serde(skip)]
    on_start: Rule,
    #[serde(skip)]
    on_message: Rule,
    #[serde(skip)]
    put_aside: fn() -> usize,
}

fn announce(node: &mut Context<Vec<u8>>, leader: u64) {
    if node.decide(leader) {
        node.send(Port::NEXT, vec![]);
    }
}

const RIGHT: Script = Script {
    on_creation: |_| {},
    on_start: |node| announce(node, 1),
    on_message: |node| announce(node, 1),
    put_aside: || 0,
};

impl Protocol for Script {
    type Processor = Script;

    fn profile(&self) -> Profile {
        Profile::new("script", Needs::OneWayRing).winner(Winner::Smallest)
    }

    fn processor(&self, site: &Site) -> Script {
        (self.on_creation)(site);
        self.clone()
    }
}

impl Processor for Script {
    type Message = Vec<u8>;

    fn start(&mut self, node: &mut Context<Vec<u8>>) {
        (self.on_start)(node);
    }

    fn receive(&mut self, _from: Port, _message: Vec<u8>, node: &mut Context<Vec<u8>>) {
        (self.on_message)(node);
    }

    fn put_aside(&self) -> usize {
        (self.put_aside)()
    }
}

fn ring() -> Network {
    Network::ring([1, 2, 3]).unwrap()
}

#[track_caller]
fn ends_in(script: Script, expected: impl Fn(&ElectionError) -> bool) {
    for runner in RUNNERS {
        let options = Options::new().runner(runner).initiators([1]).max_messages(500);
        let error = script.elect(&ring(), &options).unwrap_err();
        assert!(expected(&error), "{runner:?}: {error:?}");
        assert!(!error.is_refusal(), "{runner:?}: {error:?}");
        let (result, text) = traced(&script, &ring(), options);
        let error = result.unwrap_err();
        assert!(expected(&error), "{runner:?}, traced: {error:?}");
        assert_eq!(Trace::read(text.as_bytes()).unwrap().end.violation, Some(error.to_string()));
    }
}

#[track_caller]
fn says(script: Script, expected: &str) {
    ends_in(script, |error| error.to_string() == expected);
}

#[test]
fn the_script_that_the_others_spoil_is_right() {
    for runner in RUNNERS {
        let election = RIGHT.elect(&ring(), &Options::new().runner(runner).initiators([1])).unwrap();
        assert_eq!((election.leader, election.messages, election.bound), (1, 3, None));
    }
}

#[test]
fn silence_is_no_leader() {
    says(Script { on_start: |_| {}, ..RIGHT }, "the run fell silent with no leader");
}

#[test]
fn two_leaders_are_named() {
    let on_message: Rule = |node| _ = node.decide(node.id());
    says(Script { on_message, ..RIGHT }, r#"there are two leaders, "1" and "2""#);
}

#[test]
fn a_dropped_announcement_leaves_a_node_undecided() {
    let on_message: Rule = |node| _ = node.decide(1);
    says(Script { on_message, ..RIGHT }, r#"the run fell silent, but node "3" never learned the leader"#);
}

#[test]
fn a_node_that_names_another_leader_disagrees() {
    let on_message: Rule = |node| announce(node, if node.id() == 3 { 9 } else { 1 });
    says(Script { on_message, ..RIGHT }, r#"node "3" names 9 as the leader, but the leader is 1"#);
}

#[test]
fn the_winner_must_be_the_declared_one() {
    let script = Script { on_start: |node| announce(node, 2), on_message: |node| announce(node, 2), ..RIGHT };
    says(script, "2 won, but the algorithm declares that the winner is 1");
}

#[test]
fn nothing_may_be_left_put_aside() {
    ends_in(Script { put_aside: || 2, ..RIGHT }, |error| matches!(error, ElectionError::PutAside { messages: 2, .. }));
}

#[test]
fn a_second_decision_is_a_fault() {
    let on_message: Rule = |node| announce(node, if node.id() == 1 { 2 } else { 1 });
    says(Script { on_message, ..RIGHT }, r#"node "1" decided twice, for 1 and then for 2"#);
}

#[test]
fn a_panic_anywhere_is_blamed_on_its_node() {
    says(Script { on_creation: |site| assert!(site.id() != 3, "oh"), ..RIGHT }, r#"node "3" panicked: oh"#);
    says(Script { on_start: |_| panic!("oh"), ..RIGHT }, r#"node "1" panicked: oh"#);
    says(Script { on_message: |node| panic!("oh {}", node.id()), ..RIGHT }, r#"node "2" panicked: oh 2"#);
    ends_in(Script { put_aside: || panic!("oh"), ..RIGHT }, |error| error.to_string().ends_with("panicked: oh"));
}

#[test]
fn an_algorithm_can_give_up_with_a_reason() {
    says(Script { on_message: |node| node.fail("is lost"), ..RIGHT }, r#"node "2" is lost"#);
}

#[test]
fn a_port_must_exist_and_lead_the_right_way() {
    let on_message: Rule = |node| node.send(Port(2), vec![]);
    says(Script { on_message, ..RIGHT }, r#"node "2" sent on port 2, but has 2 ports"#);
    let on_message: Rule = |node| node.send(Port::PREV, vec![]);
    ends_in(Script { on_message, ..RIGHT }, |e| {
        matches!(e, ElectionError::Fault { fault: Fault::WrongWay { .. }, .. })
    });
}

#[test]
fn a_message_past_four_kib_is_refused() {
    let on_start: Rule = |node| node.send(Port::NEXT, vec![0; 4095]);
    says(Script { on_start, ..RIGHT }, r#"node "1" sent a message of 4097 bytes, past the limit of 4096"#);
}

#[test]
fn endless_chatter_is_stopped() {
    let rules: [Rule; 2] =
        [|node| node.send(Port::NEXT, vec![]), |node| (0..2).for_each(|_| node.send(Port::NEXT, vec![]))];
    for on_message in rules {
        let script = Script { on_message, ..RIGHT };
        ends_in(script.clone(), |error| matches!(error, ElectionError::Endless { messages: 501.. }));
        for runner in RUNNERS {
            let by_default = script.elect(&ring(), &Options::new().runner(runner));
            assert!(matches!(by_default, Err(ElectionError::Endless { messages: 100_000..200_000 })), "{by_default:?}");
        }
    }
}

#[test]
fn the_limit_on_messages_is_exact() {
    for runner in RUNNERS {
        let within = |limit| RIGHT.elect(&ring(), &Options::new().runner(runner).initiators([1]).max_messages(limit));
        assert!(within(3).is_ok());
        assert_eq!(within(2), Err(ElectionError::Endless { messages: 3 }), "{runner:?}");
    }
}

#[test]
fn a_faulty_step_is_the_last_in_the_trace() {
    for runner in RUNNERS {
        let script = Script { on_message: |_| panic!("oh"), ..RIGHT };
        let (_, text) = traced(&script, &ring(), Options::new().runner(runner).initiators([1]));
        let last = Trace::read(text.as_bytes()).unwrap().steps.pop().unwrap();
        assert_eq!((last.node, last.received, last.state.is_null()), (1, Some(0), true));
    }
}

#[test]
fn bad_options_are_refused_before_anything_is_written() {
    let large = Network::ring(0..10_001).unwrap();
    for (network, options, expected) in [
        (ring(), Options::new().initiators([]), ElectionError::NoInitiator),
        (ring(), Options::new().initiators([1, 7]), ElectionError::UnknownInitiator { id: 7 }),
        (large, Options::new(), ElectionError::TooManyThreads { nodes: 10_001 }),
    ] {
        assert!(expected.is_refusal());
        assert_eq!(traced(&RIGHT, &network, options), (Err(expected), String::new()));
    }
}
