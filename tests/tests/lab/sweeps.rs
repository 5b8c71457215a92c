//! Sweeps: their figures, their refusals and their files.

use rootmesh_algorithms::{Catalogue, ChangRoberts};
use rootmesh_core::election::{
    Algorithm, Context, Delays, Generator, Needs, Network, Options, Order, Port, Processor, Profile, Protocol, Scale,
    Site,
};
use rootmesh_lab::sweep::{Family, Sweep, SweepError};
use serde::{Deserialize, Serialize};

#[test]
fn over_all_orders_of_eight_ids_chang_roberts_meets_the_lower_bound_and_no_one_way_algorithm_is_below_it() {
    let one_way = Catalogue::built_in().iter().filter(|algorithm| algorithm.declaration().needs == Needs::OneWayRing);
    let with_ids = one_way.filter(|algorithm| !algorithm.declaration().anonymous);
    let algorithms: Vec<&dyn Algorithm> = with_ids.map(|algorithm| &**algorithm).collect();
    let report = Sweep::new(Family::Ring, [8]).every_order().run(&algorithms).unwrap();
    let eight_h_eight = 8.0 * 761.0 / 280.0;
    let row = |name: &str| report.rows.iter().find(|row| row.algorithm == name).unwrap();
    let best = row("chang-roberts");
    assert_eq!((best.mean_messages, best.lower_bound), (eight_h_eight, Some(eight_h_eight)));
    assert_eq!((best.runs, best.min_messages, best.max_messages, best.bound), (5040, 15, 36, Some(36)));
    assert_eq!([best.time_bound, row("lelann").time_bound, row("peterson").time_bound], [Some(16), Some(16), None]);
    assert_eq!(row("lelann").mean_messages, 64.0);
    assert!(row("peterson").mean_messages > eight_h_eight);
    assert!(report.rows.iter().all(|row| row.mean_messages >= eight_h_eight));
    assert!(report.rows.iter().all(|row| row.runs_over_bound == 0));
}

#[test]
fn off_a_ring_every_order_means_every_permutation() {
    let echo = Catalogue::built_in().get("echo-extinction").unwrap();
    let row = &Sweep::new(Family::Path, [4]).every_order().delays(Delays::Unit).run(&[&echo]).unwrap().rows[0];
    let tuples = (0..256).map(|code| (0..4).map(|place| 1 + (code >> (2 * place) & 3)).collect());
    let networks = tuples.filter_map(|ids| Generator::Path(4).build_with_ids(ids, 0).ok());
    let total: u64 =
        networks.map(|path| echo.elect(&path, &Options::new().delays(Delays::Unit)).unwrap().messages).sum();
    assert_eq!((row.runs, row.mean_messages, row.lower_bound), (24, total as f64 / 24.0, None));
    assert_eq!(row.lower_bound_shape, 3.0 + 4.0 * 2.0);
}

#[test]
fn each_trial_is_the_election_with_the_next_seed() {
    let row = &Sweep::new(Family::Ring, [30]).trials(4).seed(7).run(&[&ChangRoberts]).unwrap().rows[0];
    let elections = [7, 8, 9, 10].map(|seed| {
        let ring = Generator::Ring(30).build(Order::Random, seed).unwrap();
        ChangRoberts.elect(&ring, &Options::new().delays(Delays::Random).seed(seed)).unwrap()
    });
    assert_eq!(row.mean_messages, elections.iter().map(|election| election.messages as f64).sum::<f64>() / 4.0);
    assert_eq!(row.mean_time, elections.iter().map(|election| election.time.unwrap()).sum::<f64>() / 4.0);
}

#[test]
fn rows_come_by_order_and_then_by_rising_size() {
    let sweep =
        Sweep::new(Family::Ring, [10, 4, 10]).orders([Order::Ascending, Order::Descending]).delays(Delays::Unit);
    let report = sweep.trials(1).run(&[&ChangRoberts]).unwrap();
    let rows: Vec<_> = report.rows.iter().map(|row| (&*row.order, row.max_messages, row.max_time)).collect();
    assert_eq!(
        rows,
        [("ascending", 10, 8.0), ("ascending", 55, 20.0), ("descending", 7, 8.0), ("descending", 19, 20.0)]
    );
}

#[test]
fn every_family_has_the_nodes_asked_for_and_can_be_plotted() {
    let echo = Catalogue::built_in().get("echo-extinction").unwrap();
    let links = [16, 15, 15, 15, 120, 32, 32, 32, 48];
    let names = ["ring", "path", "star", "tree", "complete", "torus", "hypercube", "random", "Random:6"];
    for (name, links) in names.into_iter().zip(links) {
        let mut report = Sweep::new(name.parse().unwrap(), [1, 2, 16]).trials(2).run(&[&echo]).unwrap();
        assert_eq!((report.rows[2].nodes, report.rows[2].links), (16, links), "{name}");
        while !report.rows.is_empty() {
            assert!(report.svg().contains("echo-extinction"));
            report.rows.pop();
        }
    }
}

#[test]
fn a_sweep_that_cannot_run_says_why() {
    let cases = [
        (Sweep::new(Family::Ring, [12]).every_order(), "the orders of 12 ids are past the limit"),
        (Sweep::new(Family::Ring, [4]).trials(0), "at least one trial"),
        (Sweep::new(Family::Ring, [4]).trials(u64::MAX), "trials is past the limit"),
        (Sweep::new(Family::Ring, []), "at least one size"),
        (Sweep::new(Family::Torus, [8, 99_999_999_999]), "99999999999 nodes is past the limit"),
        (Sweep::new(Family::Hypercube, [12]), "powers of two"),
        (Sweep::new(Family::Star, [5]), "on star:5, chang-roberts needs a one-way ring"),
    ];
    for (sweep, cause) in cases {
        let error = sweep.run(&[&ChangRoberts]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Each node greets the next, and all name the id 3.
struct Third;

#[derive(Clone, Serialize, Deserialize)]
struct Greeting;

impl Protocol for Third {
    type Processor = Greeting;
    fn profile(&self) -> Profile {
        Profile::new("third", Needs::OneWayRing)
    }
    fn processor(&self, _: &Site) -> Greeting {
        Greeting
    }
}

impl Processor for Greeting {
    type Message = Greeting;
    fn start(&mut self, node: &mut Context<Greeting>) {
        node.send(Port::NEXT, Greeting);
    }
    fn receive(&mut self, _: Port, _: Greeting, node: &mut Context<Greeting>) {
        node.decide(3);
    }
}

/// Chang-Roberts under this name, with a bound of 0.
struct Boastful(&'static str);

impl Protocol for Boastful {
    type Processor = <ChangRoberts as Protocol>::Processor;
    fn profile(&self) -> Profile {
        Profile::new(self.0, Needs::OneWayRing)
    }
    fn bound(&self, _: Scale) -> Option<u64> {
        Some(0)
    }
    fn processor(&self, site: &Site) -> Self::Processor {
        ChangRoberts.processor(site)
    }
}

#[test]
fn a_wrong_algorithm_is_reported_with_its_first_failing_run() {
    let error = Sweep::new(Family::Ring, [2, 3]).seed(5).run(&[&ChangRoberts, &Third]).unwrap_err();
    assert!(matches!(error, SweepError::Failed { .. }));
    assert!(error.to_string().starts_with("third failed on ring:2, with the ids in random order and the seed 5: "));
    assert_eq!(
        Sweep::new(Family::Ring, [3]).trials(6).run(&[&Boastful("boastful")]).unwrap().rows[0].runs_over_bound,
        6
    );
}

#[test]
fn a_run_that_is_later_than_its_time_bound_is_counted() {
    struct Hasty;
    impl Protocol for Hasty {
        type Processor = <ChangRoberts as Protocol>::Processor;
        fn profile(&self) -> Profile {
            Profile::new("hasty", Needs::OneWayRing)
        }
        fn time_bound(&self, network: &Network) -> Option<u64> {
            Some(3 * network.nodes() as u64 - 4)
        }
        fn processor(&self, site: &Site) -> Self::Processor {
            ChangRoberts.processor(site)
        }
    }
    let rows = Sweep::new(Family::Ring, [3, 4]).trials(2).delays(Delays::Unit).run(&[&Hasty]).unwrap().rows;
    assert_eq!([rows[0].runs_over_bound, rows[1].runs_over_bound], [2, 0]);
}

#[test]
fn a_name_stays_text_in_the_csv_and_the_svg() {
    let report = Sweep::new(Family::Ring, [4])
        .trials(1)
        .orders([Order::Ascending])
        .run(&[&Boastful("=1,\"<b>&\u{1b}")])
        .unwrap();
    let mut csv = Vec::new();
    report.write_csv(&mut csv).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    assert!(csv.starts_with("algorithm,order,nodes,links,runs,min_messages,mean_messages,max_messages,bound,"));
    assert!(csv.contains("\n\"'=1,\"\"<b>&\u{1b}\",ascending,4,4,1,10,10.0,10,0,"), "{csv}");
    let svg = report.svg();
    assert!(svg.contains("=1,&quot;&lt;b&gt;&amp;"));
    assert!(!svg.contains(['\u{1b}']));
}
