//! A Rust plugin takes a plain simulated run whole. A traced run goes step by step, and must come out the same.

use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::election::{Algorithm, Delays, ElectionError, Link, Network, Order};
use rootmesh_core::internal::simulate_for_host;

use crate::elections::{ascending, generate, simulated, traced};
use crate::support::exported;

#[test]
fn a_whole_run_has_the_result_of_its_steps() {
    let weighted = [(0, 1, 2.5), (1, 2, -1.0), (2, 0, 0.5), (2, 3, 7.0)].map(|(a, b, w)| Link::weighted(a, b, w));
    let mut wrong_runs = 0;
    for seed in 0..24 {
        for (name, network) in [
            ("chang-roberts", generate("ring:9", Order::Random, seed)),
            ("hirschberg-sinclair", generate("ring:12", Order::Random, seed)),
            ("floodmax", generate("torus:3x4", Order::Random, seed)),
            ("ghs", generate("random:12,25", Order::Random, seed)),
            ("ghs", Network::from_links([u64::MAX, 5, 0, 9], &weighted).unwrap()),
        ] {
            let options = match seed % 6 {
                0 => simulated(seed).delays(Delays::Unit),
                1 => simulated(seed).unordered(true),
                2 => simulated(seed).initiators(network.ids()[1..3].iter().copied()),
                3 => simulated(seed).max_messages(10),
                _ => simulated(seed),
            };
            let (plugin, names) = (exported(name), (0..network.nodes()).map(|at| format!("n{at}")).collect());
            let network = network.with_names(names).unwrap();
            let whole = plugin.elect(&network, &options);
            wrong_runs += usize::from(whole.is_err());
            assert_eq!(whole, traced(&plugin, &network, options).0, "{name}, seed {seed}");
        }
    }
    assert!((20..60).contains(&wrong_runs), "{wrong_runs}");
}

#[test]
fn a_whole_run_has_the_faults_and_limits_of_its_steps() {
    let ring = Network::ring([3, 1, 2]).unwrap().with_names(["c", "a", "b"].map(String::from).into()).unwrap();
    for (name, fault) in [
        ("panics-in-receive", Some("panicked")),
        ("panics-in-drop", None),
        ("bad-port", Some("port")),
        ("largest-message", None),
        ("just-oversized", Some("bytes")),
    ] {
        let whole = exported(name).elect(&ring, &simulated(1));
        match fault {
            Some(words) => assert!(whole.as_ref().unwrap_err().to_string().contains(words), "{name}: {whole:?}"),
            None => assert!(whole.is_ok(), "{name}: {whole:?}"),
        }
        assert_eq!(whole, traced(&exported(name), &ring, simulated(1)).0, "{name}");
    }
}

#[test]
fn no_message_of_a_whole_run_is_decoded() {
    let (plugin, ring) = (exported("undecodable"), ascending("ring:2"));
    assert_eq!(plugin.elect(&ring, &simulated(0)).unwrap().leader, 1);
    assert!(matches!(traced(&plugin, &ring, simulated(0)).0, Err(ElectionError::Fault { .. })));
}

/// Plugins that are already built read and write these bytes.
#[test]
fn version_1_of_the_request_and_of_its_answer_stays_as_it_is() {
    let (outline, options, initiators) = ([2, 4, 0, 0, 0], [1, 0, 1, 100], [1, 1]);
    let (ids, first_ports, ends) = ([7, 0, 5, 0], [0, 2, 4], [1, 1, 1, 0, 0, 1, 0, 0]);
    let lists = Vec::from_iter([&ids[..], &first_ports, &ends].concat().into_iter().flat_map(u32::to_le_bytes));
    let request = |version: u8| [&[version][..], &outline, &options, &initiators, &lists].concat();
    let both_name_5 = [1, 2, 1, 5, 0, 0, 0, 0];
    let counts = [&[2, 8][..], b"announce", &[2, 5], b"token", &[3], &[2]].concat();
    let answer = [&[0][..], &both_name_5, &counts, &4f64.to_le_bytes()].concat();
    assert_eq!(simulate_for_host(&ChangRoberts, &request(1), 256, 4088), Some(answer));
    assert_eq!(simulate_for_host(&ChangRoberts, &request(2), 256, 4088), None);
}
