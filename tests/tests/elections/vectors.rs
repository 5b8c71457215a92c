use rootmesh_core::election::{Delays, Generator, Link, Network, Options};
use serde::Deserialize;

use crate::support::{algorithm, simulated};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    algorithm: String,
    traversal: Option<String>,
    network: String,
    ids: Vec<u64>,
    edges: Option<Vec<Vec<serde_json::Number>>>,
    shape: Option<(u64, u64)>,
    initiators: Vec<u64>,
    leader: Option<u64>,
    messages: Option<u64>,
    announce: u64,
    bound: u64,
    mst_weight: Option<f64>,
}

impl Case {
    fn network(&self) -> Network {
        let nodes = self.ids.len() as u64;
        let generator = match (self.network.as_str(), self.shape) {
            ("ring", _) => Generator::Ring(nodes),
            ("torus", Some((rows, cols))) => Generator::Torus { rows, cols },
            ("hypercube", _) => Generator::Hypercube(nodes.ilog2().into()),
            ("complete", _) => Generator::Complete(nodes),
            _ => {
                let at = |id: &serde_json::Number| self.ids.iter().position(|&i| Some(i) == id.as_u64()).unwrap();
                let links = self.edges.as_ref().unwrap().iter().map(|edge| {
                    Link::weighted(at(&edge[0]), at(&edge[1]), edge.get(2).map_or(1.0, |w| w.as_f64().unwrap()))
                });
                return Network::from_links(self.ids.clone(), &links.collect::<Vec<_>>()).unwrap();
            }
        };
        generator.build_with_ids(self.ids.clone(), 0).unwrap()
    }
}

#[test]
#[ignore = "needs vectors.json in the folder $ROOTMESH_SHARED"]
fn every_vector_holds_on_both_runners() {
    let path = format!("{}/vectors.json", std::env::var("ROOTMESH_SHARED").unwrap());
    let cases: Vec<Case> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let suffix = case.traversal.as_ref().map(|name| format!(":{name}")).unwrap_or_default();
        let (algorithm, network) = (algorithm(&format!("{}{suffix}", case.algorithm)), case.network());
        let schedules = (0..50).map(simulated).chain([Options::new().delays(Delays::Unit)]);
        for options in schedules.chain(vec![Options::new(); 5]) {
            let options = options.initiators(case.initiators.clone());
            let run = format!("{} with {options:?}", case.name);
            let election = algorithm.elect(&network, &options).expect(&run);
            assert_eq!(election.leader, case.leader.unwrap_or(election.leader), "{run}");
            assert_eq!(election.messages, case.messages.unwrap_or(election.messages), "{run}");
            assert_eq!((election.announcements, election.bound), (case.announce, Some(case.bound)), "{run}");
            assert!(election.messages <= case.bound, "{run}");
            assert_eq!(election.tree.map(|tree| tree.weight), case.mst_weight, "{run}");
        }
    }
}
