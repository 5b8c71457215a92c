//! The waves and traversals by name.

use std::time::Duration;

use rootmesh_core::Mesh;
use rootmesh_core::election::{ElectionError, Options, Trace};

use crate::support::{RUNNERS, algorithm, ascending, simulated, traced};

#[test]
fn each_wave_runs_alone_and_under_extinction() {
    for (wave, network, messages) in [
        ("echo", "random:8,15", 30),
        ("tarry", "random:8,15", 30),
        ("dfs", "random:8,15", 30),
        ("ring", "ring:8", 8),
        ("hypercube", "hypercube:3", 8),
        ("complete", "complete:8", 14),
    ] {
        let (network, extinction) = (ascending(network), algorithm(&format!("extinction:{wave}")));
        for options in RUNNERS.map(|runner| Options::new().runner(runner)) {
            let alone = algorithm(wave).elect(&network, &options.clone().initiators([5])).unwrap();
            assert_eq!((alone.leader, alone.messages, alone.announcements), (5, messages, 0), "{wave}");
            assert_eq!(alone.tree.unwrap().links.len(), 7, "{wave}");
            assert_eq!(extinction.elect(&network, &options.initiators([3, 5])).unwrap().leader, 3, "{wave}");
        }
        assert_eq!(extinction.declaration().name, format!("{wave}-extinction"));
    }
}

#[test]
fn a_wave_alone_takes_one_initiator_which_is_by_default_the_smallest() {
    let (echo, ring) = (algorithm("echo"), ascending("ring:4"));
    assert_eq!(echo.elect(&ring, &simulated(0)).unwrap().leader, 1);
    let refusal = echo.elect(&ring, &simulated(0).initiators([2, 3])).unwrap_err();
    assert_eq!(refusal, ElectionError::SeveralInitiators { algorithm: "echo".into(), initiators: 2 });
}

#[test]
fn a_trace_shows_who_has_lost() {
    let text = traced(&algorithm("echo"), &ascending("ring:4"), simulated(0)).1;
    let trace = Trace::read(text.as_bytes()).unwrap();
    assert!(trace.header.may_lose);
    assert!(trace.steps.iter().all(|step| step.lost == (step.node != 0)));
}

#[test]
fn a_mesh_gets_its_leader_although_the_other_roots_only_lose() {
    let mesh = Mesh::builder().nodes(8).workers_per_node(1).min_roots(4).elect_with(algorithm("echo")).start().unwrap();
    let first = mesh.wait_for_leader(Duration::from_secs(30)).unwrap();
    mesh.kill(first.node).unwrap();
    assert_ne!(mesh.wait_for_leader(Duration::from_secs(30)).unwrap().node, first.node);
}

#[test]
fn dolev_klawe_rodeh_is_peterson() {
    assert_eq!(algorithm("Dolev-Klawe-Rodeh").declaration().name, "peterson");
}
