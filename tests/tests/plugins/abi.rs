//! Guards the ABI. `c/frozen-v1` holds the header of the first release, which plugins have been built against.

use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use rootmesh_core::election::{Needs, Network, Profile, Shape, TICKS_PER_DELAY, Trace, Winner};
use rootmesh_lab::check::Checker;
use rootmesh_plugins::abi;
use rootmesh_tests::plugins::in_repository;
use serde_json::json;

use crate::elections::{simulated, traced};
use crate::support::frozen;

/// C expressions that hold if a struct has the same fields in the same places as in Rust. A table may have grown.
macro_rules! layout {
    ($($rust:ident $c:literal $size:literal { $($field:ident)* })*) => {
        vec![$(
            format!("sizeof(rootmesh_plugin_{}) {} {}", $c, $size, size_of::<abi::$rust>()),
            $(format!(
                "offsetof(rootmesh_plugin_{0}, {1}) == {2} && sizeof(((rootmesh_plugin_{0} *)0)->{1}) == {3}",
                $c, stringify!($field), offset_of!(abi::$rust, $field), size_of_field(|all: &abi::$rust| &all.$field),
            ),)*
        )*]
    };
}

fn size_of_field<T, Field>(_: fn(&T) -> &Field) -> usize {
    size_of::<Field>()
}

/// What the header has gained since it was frozen.
fn later_facts() -> Vec<String> {
    let mut facts = layout! {
        Host "host" "==" {
            lose label group mark set_timer cancel_timer choose save saved withdraw enter_term term nodes diameter
        }
        Algorithm "algorithm" "==" { declares sketch worst_order timer_count timers timeout recover simulate }
        Scale "scale" "==" { diameter }
    };
    let plain = || Profile::new("plain", Needs::Any);
    for (name, mut profile) in [
        ("MAY_LOSE", plain().may_lose()),
        ("KNOWS_NEIGHBOURS", plain().knows_neighbours()),
        ("MINIMUM_TREE", plain().minimum_tree()),
        ("CENTRALIZED", plain().centralized()),
        ("TIMERS", plain().timers()),
        ("CHANCE", plain().chance()),
        ("STABLE_STATE", plain().stable_state()),
        ("KNOWS_SIZE", plain().knows_size()),
        ("KNOWS_DIAMETER", plain().knows_diameter()),
        ("ANONYMOUS", plain().anonymous()),
        ("REELECTS", plain().reelects()),
        ("TERMS", plain().terms()),
        ("SURVIVES_CRASHES", plain().survives_crashes()),
        ("SURVIVES_LOSS", plain().survives_loss()),
    ] {
        // What a declaration implies comes before it.
        let bit = abi::declarations(&mut profile).iter().rposition(|declared| **declared).unwrap();
        facts.push(format!("ROOTMESH_PLUGIN_{name} == 1 << {bit}"));
    }
    facts.push(format!("ROOTMESH_PLUGIN_TIMERS == {}", abi::TIMERS));
    facts.push(format!("ROOTMESH_PLUGIN_TICKS_PER_DELAY == {TICKS_PER_DELAY}"));
    facts.push(format!("ROOTMESH_PLUGIN_NOTHING_SAVED == {}u", abi::NOTHING_SAVED));
    facts
}

/// What ABI 1 fixes. `GROWN` compares the size of a table in C with its size here.
fn facts() -> Vec<String> {
    let mut facts = layout! {
        Shape "shape" "==" { family rows cols }
        LinkKey "link_key" "==" { weight smaller larger }
        Scale "scale" "GROWN" { size nodes links initiators shape }
        Node "node" "GROWN" { size host data id degree shape }
        Reply "reply" "GROWN" { size host data }
        Host "host" "GROWN" { size send decide leader link_key fail write fail_reply log_enabled log }
        Table "table" "GROWN" { size abi algorithm_count algorithms refusal }
        Algorithm "algorithm" "GROWN" {
            size name formula needs winner fifo kind_count kinds data create destroy start receive
            copy write_state bound put_aside tree_ports describe_state describe_message
        }
    };
    let mut constant = |name: String, value: u64| facts.push(format!("ROOTMESH_PLUGIN_{name} == {value}u"));
    let shouted = |name: serde_json::Value| name.as_str().unwrap().to_uppercase().replace('-', "_");
    (0..).zip(abi::NEEDS).for_each(|(value, needs)| constant(format!("NEEDS_{}", shouted(json!(needs))), value));
    (0..).zip(abi::WINNERS).for_each(|(value, winner)| constant(format!("WINNER_{}", shouted(json!(winner))), value));
    log::Level::iter().for_each(|level| constant(format!("LOG_{level}"), level as u64));
    for (name, shape) in [
        ("GRAPH", Shape::Graph),
        ("RING", Shape::Ring),
        ("TREE", Shape::Tree),
        ("TORUS", Shape::Torus { rows: 2, cols: 3 }),
        ("HYPERCUBE", Shape::Hypercube),
        ("COMPLETE", Shape::Complete),
    ] {
        assert_eq!(Shape::from(abi::Shape::from(shape)), shape);
        constant(format!("SHAPE_{name}"), abi::Shape::from(shape).family.into());
    }
    constant("ABI".into(), abi::ABI.into());
    constant("MAX_MESSAGE".into(), abi::MAX_MESSAGE as u64);
    constant("MAX_KINDS".into(), abi::MAX_KINDS as u64);
    constant("NO_BOUND".into(), abi::NO_BOUND);
    facts
}

#[test]
fn rust_has_the_layout_and_constants_of_the_header_and_of_the_frozen_one() {
    for (include, grown, facts) in [
        ("include", "-DGROWN===", [facts(), later_facts()].concat()),
        ("tests/tests/plugins/c/frozen-v1", "-DGROWN=<=", facts()),
    ] {
        let assertions = Vec::from_iter(facts.iter().map(|fact| format!("_Static_assert({fact}, \"{fact}\");")));
        let mut compiler = Command::new("cc");
        compiler.args(["-std=c11", "-fsyntax-only", grown, "-x", "c", "-", "-I"]).arg(in_repository(include));
        let mut compiler = compiler.stdin(Stdio::piped()).spawn().unwrap();
        write!(compiler.stdin.take().unwrap(), "#include <rootmesh_plugin.h>\n{}", assertions.join("\n")).unwrap();
        assert!(compiler.wait().unwrap().success(), "{include}");
    }
}

#[test]
fn a_plugin_built_against_the_frozen_header_works_through_every_entry() {
    let (plugin, ring) = (frozen(), Network::ring([5, 2, 9]).unwrap());
    let profile = plugin.declaration();
    assert_eq!((&*profile.name, profile.formula.as_deref()), ("frozen", Some("kN + 100")));
    assert_eq!((profile.needs, profile.winner, profile.fifo), (Needs::OneWayRing, Winner::Smallest, true));

    let (election, text) = traced(&plugin, &ring, simulated(0));
    let election = election.unwrap();
    assert_eq!((election.leader, election.messages_by_kind["id"], election.bound), (2, 9, Some(109)));
    // All three report a parent, and the leader's is no part of the tree.
    assert_eq!(election.tree.unwrap().links, [(2, 9), (5, 9)]);
    assert!(plugin.declaration().knows_neighbours, "it read a link's key");
    let first = &Trace::read(text.as_bytes()).unwrap().steps[0];
    assert_eq!((&first.state, &first.sent[0].fields), (&json!({ "smallest": 5 }), &json!({ "of": 5 })));

    assert_eq!(Checker::new().reduction(false).run(&plugin, &ring).unwrap().messages, Some(9..=9));
    assert_eq!(Checker::new().unordered(true).run(&plugin, &ring).unwrap().verdict.name(), "violation");
}
