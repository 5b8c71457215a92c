//! Each algorithm on random networks, ids, initiators and schedules. A run returns `Ok` only if it has one leader on
//! whom all agree; `wrong.rs` shows that.

use fastrand::Rng;
use petgraph::algo::min_spanning_tree;
use petgraph::data::Element;
use petgraph::graph::UnGraph;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rootmesh_algorithms::traversal::{DepthFirst, Ring, Tarry};
use rootmesh_algorithms::{Extinction, TourWave};
use rootmesh_core::election::{Algorithm, Delays, Election, Generator, Link, Network, Options};

use crate::support::{algorithm, simulated};

#[derive(Debug)]
struct Run {
    network: Network,
    initiators: Vec<u64>,
    seed: u64,
}

impl Run {
    fn new(generator: Generator, seed: u64) -> Run {
        let mut rng = Rng::with_seed(seed);
        let nodes = generator.nodes().unwrap();
        let mut ids: Vec<u64> = (0..nodes).map(|_| rng.u64(..)).chain([0, u64::MAX]).collect();
        rng.shuffle(&mut ids);
        ids.truncate(nodes);
        let starting = [1, nodes, rng.usize(1..=nodes), rng.usize(1..=nodes)][rng.usize(..4)];
        let initiators = rng.choose_multiple(ids.iter().copied(), starting);
        Run { network: generator.build_with_ids(ids, seed).unwrap(), initiators, seed }
    }

    /// N, E and k.
    fn scale(&self) -> (u64, u64, u64) {
        (self.network.nodes() as u64, self.network.links() as u64, self.initiators.len() as u64)
    }

    fn smallest_initiator(&self) -> u64 {
        *self.initiators.iter().min().unwrap()
    }

    /// One election for each of several schedules, each held to `bound` and `announcements`.
    fn elections(&self, algorithm: &dyn Algorithm, bound: u64, announcements: u64) -> Vec<Election> {
        let mut schedules = vec![simulated(self.seed), simulated(!self.seed), Options::new().delays(Delays::Unit)];
        schedules.extend(self.seed.is_multiple_of(8).then(Options::new));
        schedules.extend((!algorithm.declaration().fifo).then(|| simulated(self.seed).unordered(true)));
        let elect = |options: Options| {
            let election = algorithm.elect(&self.network, &options.initiators(self.initiators.clone())).unwrap();
            assert_eq!((election.bound, election.announcements), (Some(bound), announcements));
            assert!(election.messages <= bound, "{} messages, over {bound}", election.messages);
            assert_eq!(election.messages_by_kind.values().sum::<u64>(), election.messages + announcements);
            election
        };
        schedules.into_iter().map(elect).collect()
    }

    /// The leader and the count of messages, which no schedule may change.
    fn fixed_result(&self, name: &str, bound: u64, announcements: u64) -> (u64, u64) {
        let elections = self.elections(&algorithm(name), bound, announcements);
        let results: Vec<_> = elections.iter().map(|election| (election.leader, election.messages)).collect();
        assert!(results.iter().all(|&result| result == results[0]), "{results:?}");
        results[0]
    }

    fn extinction(&self, algorithm: &dyn Algorithm, one_wave: u64, announcements: u64) {
        for election in self.elections(algorithm, one_wave * self.scale().2, announcements) {
            assert_eq!(election.leader, self.smallest_initiator());
            assert!(election.messages >= one_wave);
        }
    }

    fn kkm(&self, name: &str, moves: u64, shared_moves: u64) {
        let (n, _, k) = self.scale();
        for election in self.elections(&algorithm(name), (shared_moves + n) * lg(k) + moves, moves) {
            assert!(k > 1 || (election.leader, election.messages) == (self.initiators[0], moves));
        }
    }
}

fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn lg(x: u64) -> u64 {
    x.ilog2().into()
}

fn runs(generators: impl Strategy<Value = Generator>) -> impl Strategy<Value = Run> {
    (generators, any::<u64>()).prop_map(|(generator, seed)| Run::new(generator, seed))
}

fn sizes() -> impl Strategy<Value = u64> {
    prop_oneof![1..5u64, 1..30u64]
}

fn rings() -> impl Strategy<Value = Generator> {
    sizes().prop_map(Generator::Ring)
}

fn trees() -> impl Strategy<Value = Generator> {
    (sizes(), 0..3usize).prop_map(|(n, family)| [Generator::Tree, Generator::Path, Generator::Star][family](n))
}

fn tori() -> impl Strategy<Value = Generator> {
    (1..6u64, 1..6u64).prop_map(|(rows, cols)| Generator::Torus { rows, cols })
}

fn graphs() -> impl Strategy<Value = Generator> {
    let random = (sizes(), 0..40u64)
        .prop_map(|(nodes, more)| Generator::Random { nodes, links: (nodes - 1 + more).min(nodes * (nodes - 1) / 2) });
    prop_oneof![4 => random, 1 => rings(), 1 => trees(), 1 => tori()]
}

/// The links of the minimum spanning tree by petgraph's Kruskal, lightest first, and their weight.
fn kruskal(network: &Network) -> (Vec<(u64, u64)>, f64) {
    let mut graph = UnGraph::<(), (f64, u64, u64)>::new_undirected();
    let nodes: Vec<_> = network.ids().iter().map(|_| graph.add_node(())).collect();
    for link in network.each_link() {
        let (a, b) = (network.ids()[link.from], network.ids()[link.to]);
        graph.add_edge(nodes[link.from], nodes[link.to], (link.weight, a.min(b), a.max(b)));
    }
    let (mut links, mut sum) = (Vec::new(), 0.0);
    for element in min_spanning_tree(&graph) {
        if let Element::Edge { weight: (weight, smaller, larger), .. } = element {
            links.push((smaller, larger));
            sum += weight;
        }
    }
    (links, sum)
}

/// Large enough that the simulator fetches memory ahead, and that a hub's marks no longer fit in its processor.
#[test]
fn ghs_finds_kruskals_tree_on_large_networks() {
    for generator in [Generator::Random { nodes: 1000, links: 33_000 }, Generator::Star(33_000)] {
        let network = Run::new(generator, 1).network;
        let tree = algorithm("ghs").elect(&network, &simulated(1)).unwrap().tree.unwrap();
        assert_eq!((tree.links, tree.weight), kruskal(&network));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn tree_elects_the_smallest_of_all_with_4n_minus_4_messages(run in runs(trees())) {
        let (n, smallest) = (run.scale().0, *run.network.ids().iter().min().unwrap());
        prop_assert_eq!(run.fixed_result("tree", 4 * n - 4, 0), (smallest, 4 * n - 4));
    }

    #[test]
    fn tree_lean_pays_for_the_initiators_that_are_not_leaves(run in runs(trees())) {
        let ((n, _, k), ids) = (run.scale(), run.network.ids());
        let inner = (0..ids.len()).filter(|&at| run.network.degree(at) != 1 && run.initiators.contains(&ids[at]));
        let expected = (*ids.iter().min().unwrap(), 3 * n + inner.count() as u64 - 4);
        prop_assert_eq!(run.fixed_result("tree-lean", 3 * n + k - 4, 0), expected);
    }

    #[test]
    fn lelann_sends_every_token_all_the_way_round(run in runs(rings())) {
        let (n, _, k) = run.scale();
        prop_assert_eq!(run.fixed_result("lelann", k * n, n), (run.smallest_initiator(), k * n));
    }

    #[test]
    fn chang_roberts_sends_each_token_as_far_as_the_next_smaller_initiator(run in runs(rings())) {
        let (n, _, k) = run.scale();
        let hops = |&id: &u64| {
            let mut ahead = run.network.ids().iter().cycle().skip_while(|&&other| other != id).skip(1);
            1 + ahead.position(|other| *other <= id && run.initiators.contains(other)).unwrap() as u64
        };
        let expected = (run.smallest_initiator(), run.initiators.iter().map(hops).sum());
        prop_assert_eq!(run.fixed_result("chang-roberts", k * n - k * (k - 1) / 2, n), expected);
    }

    #[test]
    fn hirschberg_sinclair_elects_the_smallest_initiator(run in runs(rings())) {
        let n = run.scale().0;
        let bound = 8 * n * (n as f64).log2().ceil() as u64 + 2 * n;
        prop_assert_eq!(run.fixed_result("hirschberg-sinclair", bound, n).0, run.smallest_initiator());
    }

    #[test]
    fn franklin_pays_2n_for_each_round(run in runs(rings())) {
        let (n, _, k) = run.scale();
        let (leader, messages) = run.fixed_result("franklin", 2 * n * lg(k) + 2 * n, n);
        prop_assert_eq!((leader, messages % (2 * n)), (run.smallest_initiator(), 0));
    }

    #[test]
    fn franklin_still_elects_on_unordered_links(run in runs(rings())) {
        let options = simulated(run.seed).unordered(true).initiators(run.initiators.clone());
        prop_assert_eq!(algorithm("franklin").elect(&run.network, &options).unwrap().leader, run.smallest_initiator());
    }

    #[test]
    fn peterson_pays_2n_for_each_round_and_n_for_the_last(run in runs(rings())) {
        let (n, _, k) = run.scale();
        let (leader, messages) = run.fixed_result("peterson", 2 * n * lg(k) + n, n);
        prop_assert_eq!((leader, messages % (2 * n)), (run.smallest_initiator(), n));
    }

    #[test]
    fn extinction_over_echo_elects_the_smallest_initiator(run in runs(graphs())) {
        let (n, e, _) = run.scale();
        run.extinction(&algorithm("echo-extinction"), 2 * e, 2 * e + 1 - n);
    }

    #[test]
    fn extinction_works_over_other_waves(run in runs(graphs()), ring in runs(rings())) {
        let (n, e, _) = run.scale();
        run.extinction(&Extinction::<TourWave<Tarry>>::new(), 2 * e, 2 * e + 1 - n);
        run.extinction(&Extinction::<TourWave<DepthFirst>>::new(), 2 * e, 2 * e + 1 - n);
        ring.extinction(&Extinction::<TourWave<Ring>>::new(), ring.scale().0, ring.scale().0);
    }

    #[test]
    fn ghs_finds_kruskals_tree_and_one_leader_whoever_starts(mut run in runs(graphs()), spread in 0..12i32) {
        // Few weights, so many ties; zero, negative and fractional ones among them.
        let mut rng = Rng::with_seed(run.seed);
        let weigh = |link: Link| Link::weighted(link.from, link.to, f64::from(rng.i32(-spread..=spread)) * 0.3);
        let links: Vec<Link> = run.network.each_link().map(weigh).collect();
        if run.network.nodes() > 2 {
            run.network = Network::from_links(run.network.ids().to_vec(), &links).unwrap();
        }
        let ((n, e, _), ghs) = (run.scale(), algorithm("ghs"));
        let leader = ghs.elect(&run.network, &simulated(0)).unwrap().leader;
        for election in run.elections(&ghs, 2 * e + 5 * n * lg(n), n.saturating_sub(2)) {
            let tree = election.tree.unwrap();
            prop_assert_eq!((election.leader, (tree.links, tree.weight)), (leader, kruskal(&run.network)));
        }
    }

    #[test]
    fn kkm_works_on_rings(run in runs(rings())) {
        let n = run.scale().0;
        run.kkm("kkm", n, n);
        run.kkm("kkm:ring", n, n);
    }

    #[test]
    fn kkm_works_on_tori_and_hypercubes(torus in runs(tori()), cube in runs((0..6u64).prop_map(Generator::Hypercube))) {
        for (run, name) in [(&torus, "kkm"), (&torus, "kkm:torus"), (&cube, "kkm"), (&cube, "kkm:hypercube")] {
            let moves = if run.scale().0 == 1 { 0 } else { run.scale().0 };
            run.kkm(name, moves, moves);
        }
    }

    #[test]
    fn kkm_works_on_complete_networks(run in runs((1..12u64).prop_map(Generator::Complete))) {
        let n = run.scale().0;
        run.kkm("kkm:complete", 2 * n - 2, 2 * n);
        if n > 3 {
            run.kkm("kkm", 2 * n - 2, 2 * n);
        }
    }

    #[test]
    fn kkm_works_on_any_network(run in runs(graphs())) {
        let e = run.scale().1;
        run.kkm("kkm:tarry", 2 * e, 2 * e);
        run.kkm("kkm:dfs", 2 * e, 2 * e);
    }
}
