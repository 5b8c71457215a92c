//! The rules of the search with timers, chance and faults, each on the least algorithm that shows it.

use rootmesh_core::election::{
    Context, ElectionError, Fault, Faults, Needs, Options, Port, Processor, Profile, Protocol, Runner, Scale, Site,
    Trace,
};
use rootmesh_lab::check::{CheckError, Checker, Limit, Verdict, Violation, replay};
use serde::Serialize;

use crate::elections::{algorithm, ascending, traced};
use crate::support::{check_timed, violation};

/// Two nodes, which both name node 1 as they start, and then do what the variant says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
enum Quirk {
    /// The timer ends and is set again for ever, in an algorithm that must fall silent.
    Ticks,
    /// The same, and it counts, so no state repeats.
    Counts,
    /// At each time-out a node takes its decision back or makes it again.
    Wavers,
    /// Node 2 would lead at 20 ticks, but at 10 node 1 tells it not to.
    IsWarned,
    /// The middle one of the nine ways that two coins fall is a fault.
    FailsOnRareCoins,
    /// A coin may make it send one message more than its bound.
    MayOverspend,
    DrawsFromAllNumbers,
    /// Its second time-out depends on a field that is not serialized.
    Hides,
}

#[derive(Clone, Serialize)]
struct Quirky {
    quirk: Quirk,
    count: u64,
    #[serde(skip)]
    hidden: bool,
}

impl Protocol for Quirk {
    type Processor = Quirky;

    fn profile(&self) -> Profile {
        let profile = Profile::new("quirk", Needs::Any).timers().chance();
        if matches!(self, Quirk::Wavers | Quirk::IsWarned | Quirk::Hides) { profile.reelects() } else { profile }
    }

    fn processor(&self, _site: &Site) -> Quirky {
        Quirky { quirk: *self, count: 0, hidden: false }
    }

    fn bound(&self, _scale: Scale) -> Option<u64> {
        (*self == Quirk::MayOverspend).then_some(1)
    }
}

impl Processor for Quirky {
    type Message = ();

    fn start(&mut self, node: &mut Context<()>) {
        node.decide(1);
        match self.quirk {
            Quirk::FailsOnRareCoins if (node.choose(3), node.choose(3)) == (1, 1) => node.fail("bad luck"),
            Quirk::MayOverspend if node.choose(2) == 1 => node.send(Port(0), ()),
            Quirk::FailsOnRareCoins | Quirk::MayOverspend => {}
            Quirk::DrawsFromAllNumbers => _ = node.choose(u32::MAX),
            _ => node.set_timer("tick", 10 * node.id()),
        }
    }

    fn receive(&mut self, _from: Port, (): (), node: &mut Context<()>) {
        node.cancel_timer("tick");
    }

    fn timeout(&mut self, _timer: &'static str, node: &mut Context<()>) {
        match self.quirk {
            Quirk::IsWarned if node.id() == 1 => return node.send(Port(0), ()),
            Quirk::IsWarned => {
                node.withdraw();
                node.lead();
            }
            Quirk::Counts => self.count += 1,
            Quirk::Wavers if node.leader().is_some() => node.withdraw(),
            Quirk::Wavers => _ = node.decide(1),
            Quirk::Hides if std::mem::replace(&mut self.hidden, true) => node.withdraw(),
            _ => {}
        }
        node.set_timer("tick", 10);
    }
}

#[test]
fn endless_timers_are_a_violation_if_the_run_must_fall_silent() {
    let report = check_timed(Checker::new(), &Quirk::Ticks, "path:2");
    assert_eq!(violation(&report), &Violation::NoGoodEnding { why: "messages or timers still go on".into() });
}

#[test]
fn endless_timers_whose_states_never_repeat_stop_at_a_limit() {
    let report = Checker::new().max_memory(1 << 20).run(&Quirk::Counts, &ascending("path:2")).unwrap();
    assert!(matches!(report.verdict, Verdict::Limit(Limit::Memory(_))), "{report}");
}

#[test]
fn an_agreement_that_never_lasts_is_no_good_ending() {
    let report = check_timed(Checker::new(), &Quirk::Wavers, "path:2");
    assert!(matches!(violation(&report), Violation::NoGoodEnding { .. }), "{report}");
}

#[test]
fn timers_end_in_order_and_after_the_messages_unless_a_fault_is_spent() {
    assert!(check_timed(Checker::new(), &Quirk::IsWarned, "path:2").is_ok());
    for checker in [Checker::new().timeouts(1), Checker::new().losses(1)] {
        let report = check_timed(checker, &Quirk::IsWarned, "path:2");
        assert!(matches!(violation(&report), Violation::Election(ElectionError::TwoLeaders { .. })), "{report}");
    }
}

#[test]
fn only_a_timer_that_spends_the_budget_is_told_as_early() {
    let timeouts = |checker: Checker| {
        let steps = check_timed(checker, &Quirk::IsWarned, "path:2").counterexample().unwrap().steps();
        Vec::from_iter(steps.iter().filter(|step| step.contains("times out")).map(|step| step.contains("early")))
    };
    assert_eq!(timeouts(Checker::new().losses(1)), [false, false]);
    assert_eq!(timeouts(Checker::new().timeouts(1)), [true]);
}

#[test]
fn every_fall_of_several_coins_is_tried() {
    let fault = Fault::Failed { reason: "bad luck".into() };
    let report = check_timed(Checker::new(), &Quirk::FailsOnRareCoins, "path:2");
    assert_eq!(violation(&report), &Violation::Election(ElectionError::Fault { node: "1".into(), fault }));
}

#[test]
fn a_declared_bound_holds_for_every_coin() {
    let report = check_timed(Checker::new(), &Quirk::MayOverspend, "path:2");
    assert_eq!(violation(&report), &Violation::Bound { messages: 2, bound: 1 });
}

#[test]
fn too_many_coins_are_a_limit() {
    let report = Checker::new().run(&Quirk::DrawsFromAllNumbers, &ascending("path:2")).unwrap();
    assert!(matches!(report.verdict, Verdict::Limit(Limit::Coins(65_536))), "{report}");
}

#[test]
fn hidden_state_behind_a_timer_is_refused() {
    let refusal = Checker::new().run(&Quirk::Hides, &ascending("path:2")).unwrap_err();
    assert!(matches!(refusal, CheckError::HiddenState { .. }), "{refusal}");
}

#[test]
fn one_state_too_few_is_a_limit_and_never_ok() {
    let run = |checker: Checker| checker.run(&algorithm("raft"), &ascending("complete:3")).unwrap();
    let needed = run(Checker::new()).states;
    assert!(run(Checker::new().max_states(needed)).is_ok());
    assert!(matches!(run(Checker::new().max_states(needed - 1)).verdict, Verdict::Limit(Limit::States(_))));
}

#[test]
fn restarts_without_crashes_and_too_many_nodes_are_refused() {
    let refusal = |checker: Checker, network| checker.run(&algorithm("itai-rodeh"), &ascending(network)).unwrap_err();
    assert_eq!(
        refusal(Checker::new().restarts(1), "ring:2"),
        CheckError::RestartsWithoutCrashes { restarts: 1, crashes: 0 }
    );
    assert_eq!(refusal(Checker::new(), "ring:257"), CheckError::TooManyNodes { nodes: 257, most: 256 });
}

#[test]
fn the_simulators_traces_with_faults_replay() {
    for (name, seed) in ["raft", "bully"].into_iter().flat_map(|name| (0..20).map(move |seed| (name, seed))) {
        let options = Options::new().runner(Runner::Simulator).seed(seed).faults(Faults::new().random());
        let (result, text) = traced(&algorithm(name), &ascending("complete:4"), options);
        let replayed = replay(&algorithm(name), &Trace::read(text.as_bytes()).unwrap());
        assert_eq!(replayed, Ok(result.err().map(Into::into)), "{name}, seed {seed}");
    }
}
