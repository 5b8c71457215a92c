use std::collections::HashMap;

use rootmesh_core::election::{Delays, ElectionError, Options, Order, Trace};

use crate::support::{algorithm, ascending, generate, simulated, traced};

/// For each link and direction, its messages in the order of arrival, each as its number and its delay.
fn arrivals(options: Options) -> Vec<Vec<(u64, f64)>> {
    let text = traced(&algorithm("chang-roberts"), &ascending("ring:40"), options).1;
    let (mut sends, mut by_link, mut now) = (Vec::new(), HashMap::<_, Vec<_>>::new(), 0.0);
    for step in Trace::read(text.as_bytes()).unwrap().steps {
        assert!(step.time.unwrap() >= now);
        now = step.time.unwrap();
        sends.extend(step.sent.iter().map(|send| ((step.node, send.port), now)));
        if let Some(number) = step.received {
            let (link, sent_at) = sends[number as usize];
            by_link.entry(link).or_default().push((number, now - sent_at));
        }
    }
    by_link.into_values().collect()
}

#[test]
fn fifo_links_keep_their_order_and_unordered_links_do_not() {
    let in_order = |options| arrivals(options).iter().all(|link| link.is_sorted_by_key(|&(number, _)| number));
    assert!(in_order(simulated(1)));
    assert!(in_order(Options::new().delays(Delays::Unit)));
    assert!(!in_order(simulated(1).unordered(true)));
}

#[test]
fn delays_span_their_range_and_never_pass_one_unit() {
    let range = |options| {
        let delays = arrivals(options).concat();
        delays.iter().fold((f64::MAX, f64::MIN), |(low, high), &(_, delay)| (low.min(delay), high.max(delay)))
    };
    assert_eq!(range(simulated(1).unordered(true)), (1.0 / 64.0, 1.0));
    assert_eq!(range(simulated(1)).1, 1.0);
    assert_eq!(range(Options::new().delays(Delays::Unit)), (1.0, 1.0));
}

#[test]
fn order_is_kept_long_after_the_clock_has_outgrown_sixteen_bits() {
    let ring = generate("ring:3000", Order::Random, 1);
    let election = algorithm("peterson").elect(&ring, &simulated(1)).unwrap();
    assert!(election.time.unwrap() * 64.0 > 2.0 * 65_536.0);
    let unit = algorithm("peterson").elect(&ring, &Options::new().delays(Delays::Unit)).unwrap();
    assert_eq!(election.messages, unit.messages);
}

#[test]
fn one_seed_gives_one_run_whether_or_not_it_is_traced() {
    let (kkm, network) = (algorithm("kkm"), generate("random:20,50", Order::Random, 3));
    let run = |seed| traced(&kkm, &network, simulated(seed));
    assert_eq!(run(5), run(5));
    assert_eq!(run(5).0, kkm.elect(&network, &simulated(5)));
    assert_ne!(run(5).0, run(6).0);
}

#[test]
fn the_algorithms_that_need_fifo_fail_without_it() {
    let fails = |name: &str, network: &str, expected: fn(&ElectionError) -> bool| {
        let run =
            |seed| algorithm(name).elect(&generate(network, Order::Random, seed), &simulated(seed).unordered(true));
        assert!((0..2000).filter_map(|seed| run(seed).err()).any(|error| expected(&error)), "{name}");
    };
    fails("lelann", "ring:2", |error| error.to_string().contains("two leaders") || error.to_string().contains("twice"));
    fails("peterson", "ring:3", |error| matches!(error, ElectionError::NoLeader));
    fails("ghs", "path:2", |error| matches!(error, ElectionError::PutAside { .. } | ElectionError::NoLeader));
    fails("kkm", "ring:2", |error| matches!(error, ElectionError::NoLeader));
}

#[test]
fn the_seeds_of_the_first_release_give_the_same_runs() {
    let runs = Vec::from_iter(include_str!("../../fixtures/seeds-0.1.0.txt").lines().skip(1));
    assert_eq!(runs.len(), 42);
    for line in runs {
        let [name, network, seed, ..] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let seed = seed.parse().unwrap();
        // A time limit takes the run through the simulator that has timers and faults.
        for options in [simulated(seed), simulated(seed).until(1_000_000)] {
            let (election, text) = traced(&algorithm(name), &generate(network, Order::Random, seed), options);
            let steps = Trace::read(text.as_bytes()).unwrap().steps;
            let words = steps.iter().flat_map(|step| {
                let cause = [step.node as u64, (step.time.unwrap() * 64.0) as u64, step.received.map_or(0, |n| n + 1)];
                cause.into_iter().chain(step.sent.iter().map(|send| send.port.0.into()))
            });
            let digest = words.fold(0u64, |digest, word| digest.wrapping_mul(1_000_003).wrapping_add(word));
            let leader = election.unwrap().leader;
            assert_eq!(format!("{name} {network} {seed} {leader} {} {digest:016x}", steps.len()), line);
        }
    }
}

#[test]
fn a_time_limit_changes_nothing_even_when_thousands_of_messages_share_a_tick() {
    let (network, options) = (ascending("complete:60"), Options::new().delays(Delays::Unit));
    let free = algorithm("floodmax").elect(&network, &options).unwrap();
    assert_eq!(algorithm("floodmax").elect(&network, &options.until(1000)), Ok(free));
}
