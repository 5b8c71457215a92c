use std::collections::BTreeMap;
use std::io;

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{ElectionError, Faults, Link, Network, Options, Order, Trace, TraceError, TraceEvent};

use crate::support::{RUNNERS, algorithm, ascending, generate, simulated, traced};

const VERSION_1: &str = include_str!("../../fixtures/trace-v1.jsonl");
const VERSION_2: &str = include_str!("../../fixtures/trace-v2.jsonl");

fn refusal(text: &str) -> String {
    Trace::read(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn every_trace_replays_step_by_step_to_the_same_states() {
    for algorithm in Catalogue::built_in().iter().filter(|algorithm| algorithm.declaration().is_classic()) {
        let networks = ["random:7,12", "tree:7", "ring:7"].map(|text| generate(text, Order::Random, 2));
        let network = networks.iter().find(|network| algorithm.declaration().fits(network).is_ok()).unwrap();
        for runner in RUNNERS {
            let initiators = [2, 3, 6].into_iter().take(if algorithm.declaration().centralized { 1 } else { 3 });
            let (election, text) = traced(algorithm, network, Options::new().runner(runner).initiators(initiators));
            let (election, trace) = (election.unwrap(), Trace::read(text.as_bytes()).unwrap());
            assert_eq!((trace.end.leader, &trace.end.tree), (Some(election.leader), &election.tree));

            let network = trace.header.network().unwrap();
            let mut steppers: Vec<_> = (0..7).map(|at| algorithm.stepper(network.site(at)).unwrap()).collect();
            let (mut messages, mut kinds) = (Vec::<Option<(_, Vec<u8>)>>::new(), BTreeMap::new());
            for step in &trace.steps {
                let (stepper, site) = (&mut steppers[step.node], network.site(step.node));
                let sent = match step.received.map(|number| messages[number as usize].take().unwrap()) {
                    Some((port, bytes)) => stepper.receive(site, port, &bytes).unwrap(),
                    None => stepper.start(site).unwrap(),
                };
                assert_eq!((&step.state, step.leader), (&stepper.describe_state().unwrap(), stepper.leader()));
                assert!(sent.iter().map(|send| send.port).eq(step.sent.iter().map(|send| send.port)));
                messages
                    .extend(sent.into_iter().map(|send| Some((network.far_end(step.node, send.port).1, send.bytes))));
                step.sent.iter().for_each(|send| *kinds.entry(send.kind.clone()).or_default() += 1);
            }
            assert!(messages.iter().all(Option::is_none), "every send has its receipt");
            assert_eq!(kinds, election.messages_by_kind);
        }
    }
}

#[test]
fn the_header_gives_back_the_network() {
    let links = [Link::weighted(0, 2, 0.1 + 0.2), Link::weighted(1, 2, -3e-300), Link::new(1, 0)];
    let named = Network::from_links([u64::MAX, 0, 7], &links).unwrap();
    let named = named.with_names(["a\n\"b\"", "</script>", "Zürich"].map(String::from).to_vec()).unwrap();
    let generated = ["ring:1", "ring:2", "path:1", "torus:2x3", "hypercube:3", "complete:4"].map(ascending);
    for network in generated.into_iter().chain([named]) {
        let trace = Trace::read(traced(&algorithm("ghs"), &network, simulated(0)).1.as_bytes()).unwrap();
        let again = trace.header.network().unwrap();
        assert_eq!((again.ids(), again.shape()), (network.ids(), network.shape()));
        assert!(again.each_link().eq(network.each_link()));
        for at in 0..network.nodes() {
            assert_eq!(again.name(at), network.name(at));
            assert!(network.site(at).ports().all(|port| again.far_end(at, port) == network.far_end(at, port)));
        }
    }
}

#[test]
fn the_sample_of_version_1_is_read_rewritten_and_made_again_but_for_its_version() {
    let mut written = Vec::new();
    Trace::read(VERSION_1.as_bytes()).unwrap().write(&mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), VERSION_1);
    assert_eq!(
        traced(&algorithm("chang-roberts"), &Network::ring([5, 2, 9]).unwrap(), simulated(1)).1,
        VERSION_1.replacen(r#""version":1"#, r#""version":2"#, 1)
    );
}

#[test]
fn the_sample_of_version_2_is_read_rewritten_and_made_again() {
    let mut written = Vec::new();
    Trace::read(VERSION_2.as_bytes()).unwrap().write(&mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), VERSION_2);
    let faults = Faults::new().crash_leader(500).restart_leader(700).partition([3], 800..1000);
    let options = simulated(1).faults(faults).until(1200);
    assert_eq!(traced(&algorithm("raft"), &ascending("complete:3"), options).1, VERSION_2);
}

#[test]
fn a_run_with_random_faults_leaves_a_sound_trace_that_agrees_with_its_history() {
    let runs = ["raft", "bully", "floodmax", "ghs"].into_iter().flat_map(|name| (0..10).map(move |seed| (name, seed)));
    for (name, seed) in runs {
        let (network, options) = (ascending("complete:4"), simulated(seed).faults(Faults::new().random()));
        let untraced = algorithm(name).run(&network, &options);
        let (result, text) = traced(&algorithm(name), &network, options);
        let (trace, history) = (Trace::read(text.as_bytes()).unwrap(), untraced.history.unwrap());
        assert_eq!(result, untraced.result);
        assert_eq!(trace.end.violation, result.err().map(|error| error.to_string()));
        let lost = trace.steps.iter().filter(|step| matches!(step.event, Some(TraceEvent::Loss { .. }))).count();
        assert_eq!(lost as u64, history.lost);
    }
}

#[test]
fn the_step_that_makes_a_second_leader_is_the_violation() {
    let options = simulated(0).faults(Faults::new().partition([1, 2], 1000..3000));
    let trace = Trace::read(traced(&algorithm("bully"), &ascending("complete:5"), options).1.as_bytes()).unwrap();
    let first = trace.steps.iter().position(|step| step.node == 1 && step.leader == Some(2));
    assert_eq!(trace.end.violation_step, Some(first.unwrap() + 1));
}

#[test]
fn events_that_cannot_have_happened_are_damage() {
    for (from, to, expected) in [
        (
            r#""timer":"election""#,
            r#""timer":"tea""#,
            r#"line 5 of the trace is damaged: position 1 has no timer "tea""#,
        ),
        (r#"{"kind":"crash"}"#, r#"{"kind":"restart"}"#, "position 1 restarts, but is not down"),
        (r#""event":{"kind":"restart"},"#, "", "position 1 takes a step, but is down"),
        (r#""side":[2]"#, r#""side":[2,3]"#, "the header has no node at position 3"),
        (r#""received":8"#, r#""received":null"#, "a loss must name its message"),
    ] {
        let message = refusal(&VERSION_2.replacen(from, to, 1));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_trace_survives_an_editor_and_fields_added_later() {
    let edited = format!("\u{feff}{}\r\n", VERSION_1.replace("}\n", ",\"later\":1}\r\n"));
    assert_eq!(Trace::read(edited.as_bytes()).unwrap(), Trace::read(VERSION_1.as_bytes()).unwrap());
}

#[test]
fn a_trace_cut_anywhere_says_so() {
    for length in r#"{"type":"header""#.len()..VERSION_1.trim_end().len() {
        let error = Trace::read(&VERSION_1.as_bytes()[..length]).unwrap_err();
        assert!(matches!(error, TraceError::CutShort { .. }), "cut at {length}: {error}");
    }
}

#[test]
fn another_version_or_another_file_says_so() {
    assert!(
        refusal(r#"{"type":"header","version":3,"nodes":7}"#).contains("has version 3, but this Rootmesh reads 1 to 2")
    );
    for text in ["", "a,b\n1,2\n", "{}", VERSION_1.split_once('\n').unwrap().1] {
        assert!(refusal(text).starts_with("this is not a Rootmesh trace"), "{text}");
    }
}

#[test]
fn damage_is_reported_with_its_line() {
    for (from, to, expected) in [
        (r#""from_port":0"#, r#""from_port":1"#, "line 1 of the trace is damaged: the ports of node 5"),
        (r#""node":0"#, r#""node":3"#, "line 2 of the trace is damaged: the header has no node at position 3"),
        (r#""received":null"#, r#""received":0"#, "line 2 of the trace is damaged: message 0 is not on its way"),
        (r#""message":1"#, r#""message":0"#, "line 3 of the trace is damaged: message 0 should be number 1"),
        (r#""port":0,"to":1"#, r#""port":0,"to":2"#, "line 2 of the trace is damaged: port 0 of position 0"),
        (
            r#""leader":null"#,
            r#""leader":null,"sketch":{"marks":[{"port":2,"mark":"core"}]}"#,
            "line 2 of the trace is damaged: position 0 has no port 2",
        ),
        (
            r#""violation":null"#,
            r#""violation":"x","violation_step":12"#,
            "line 13 of the trace is damaged: there is no step 12",
        ),
        (r#""sent":"#, r#""sent";"#, "line 2 of the trace is damaged: expected `:` at column"),
    ] {
        let message = refusal(&VERSION_1.replacen(from, to, 1));
        assert!(message.starts_with(expected), "{message}");
    }
    assert!(refusal(&VERSION_1.repeat(2)).contains("keep one trace in each file"));
}

#[test]
fn a_trace_that_cannot_be_written_fails_the_run() {
    for runner in RUNNERS {
        // The small run fails as it ends, and the large one on its way.
        for ring in ["ring:2", "ring:50"] {
            let options = Options::new().runner(runner).trace(io::Cursor::new([0; 100]));
            let error = algorithm("lelann").elect(&ascending(ring), &options).unwrap_err();
            assert!(matches!(error, ElectionError::TraceUnwritten { .. }), "{error}");
            assert!(error.is_refusal(), "{error}");
        }
    }
}
