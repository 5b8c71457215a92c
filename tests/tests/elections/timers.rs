//! Timers, coins, stable state and terms, and the errors of an algorithm that misuses them.

use std::time::{Duration, Instant};

use rootmesh_core::election::{
    Algorithm, Context, ElectionError, Fault, Faults, MAX_TICKS, Needs, Options, Outcome, Port, Processor, Profile,
    Protocol, Runner, Site,
};
use serde::Serialize;

use crate::support::{RUNNERS, ascending, simulated};

/// It is called with `start`, `recover`, `message`, or the name of a timer.
type Rule = fn(&str, &mut Context<()>);
type Declare = fn(Profile) -> Profile;

#[derive(Clone, Serialize)]
struct Script(#[serde(skip)] Declare, #[serde(skip)] Rule);

impl Protocol for Script {
    type Processor = Script;

    fn profile(&self) -> Profile {
        self.0(Profile::new("script", Needs::Ring))
    }

    fn processor(&self, _site: &Site) -> Script {
        self.clone()
    }
}

impl Processor for Script {
    type Message = ();

    fn start(&mut self, node: &mut Context<()>) {
        self.1("start", node);
    }

    fn recover(&mut self, node: &mut Context<()>) {
        self.1("recover", node);
    }

    fn receive(&mut self, _from: Port, (): (), node: &mut Context<()>) {
        self.1("message", node);
    }

    fn timeout(&mut self, timer: &'static str, node: &mut Context<()>) {
        self.1(timer, node);
    }
}

fn alone(declare: Declare, rule: Rule, options: Options) -> Outcome {
    Script(declare, rule).run(&ascending("ring:1"), &options)
}

fn leads_at(outcome: Outcome) -> u64 {
    outcome.result.unwrap();
    outcome.history.unwrap().terms[0].at
}

const LEAD_AFTER_50: Rule = |event, node| match event {
    "start" => {
        node.set_timer("lead", 10);
        node.set_timer("fail", 20);
        node.set_timer("lead", 50);
        node.cancel_timer("fail");
    }
    "lead" => _ = node.lead(),
    _ => node.fail(event),
};

#[test]
fn a_timer_that_is_set_again_is_replaced_and_one_that_is_cancelled_never_ends() {
    assert_eq!(leads_at(alone(Profile::timers, LEAD_AFTER_50, Options::new())), 50);
}

#[test]
fn on_threads_a_timer_takes_real_time() {
    let (began, options) = (Instant::now(), Options::new().runner(Runner::Threads).tick(Duration::from_millis(2)));
    assert!(leads_at(alone(Profile::timers, LEAD_AFTER_50, options)) >= 50);
    assert!(began.elapsed() >= Duration::from_millis(100));
}

#[test]
fn a_crash_loses_the_timers_and_the_term_but_not_what_was_saved() {
    let rule: Rule = |event, node| match event {
        "start" => {
            node.enter_term(4);
            node.save(&7u64);
            node.set_timer("from before the crash", 100);
        }
        "recover" => {
            let ticks = node.saved::<u64>().unwrap() + node.term();
            node.set_timer("lead", ticks);
        }
        "lead" => _ = node.lead(),
        _ => node.fail(event),
    };
    let options = simulated(0).faults(Faults::new().crash(1, 10).restart(1, 20));
    assert_eq!(leads_at(alone(|profile| profile.timers().stable_state().terms(), rule, options)), 27);
}

#[test]
fn endless_timers_are_an_error_on_both_runners() {
    let rule: Rule = |_, node| {
        node.lead();
        node.set_timer("again", 1);
    };
    for runner in RUNNERS {
        let options = Options::new().runner(runner).tick(Duration::from_micros(10));
        let why = r#"node "1" still has its timer "again" set"#.to_owned();
        assert_eq!(alone(Profile::timers, rule, options).result, Err(ElectionError::Unsettled { ticks: 20_000, why }));
    }
}

#[test]
fn one_long_timer_does_not_let_a_short_one_spin_until_it_ends() {
    let rule: Rule = |event, node| {
        if event == "start" {
            node.set_timer("long", MAX_TICKS);
        }
        node.set_timer("short", 1);
    };
    let error = alone(Profile::timers, rule, simulated(0)).result.unwrap_err();
    assert!(matches!(error, ElectionError::EndlessTimers { .. }), "{error}");
}

#[test]
fn leading_and_withdrawing_for_ever_is_no_good_ending() {
    let rule: Rule = |_, node| {
        node.set_timer("again", 100);
        let term = node.term();
        node.enter_term(term + 1);
        node.lead();
    };
    let error = alone(|profile| profile.timers().terms(), rule, simulated(0)).result.unwrap_err();
    assert_eq!(error, ElectionError::Unsettled { ticks: 20_000, why: "the nodes keep changing their minds".into() });
}

#[test]
fn a_term_may_not_have_a_second_leader_even_after_the_first_has_crashed() {
    let rule: Rule = |event, node| match event {
        "start" => node.set_timer("lead", 100 * node.id()),
        _ => {
            node.enter_term(1);
            node.lead();
        }
    };
    let options = simulated(0).faults(Faults::new().crash(1, 150));
    let result = Script(|profile| profile.timers().terms(), rule).elect(&ascending("ring:2"), &options);
    assert_eq!(result, Err(ElectionError::TwoLeadersInTerm { term: 1, first: "1".into(), second: "2".into() }));
}

#[test]
fn what_is_not_declared_is_a_fault_that_names_the_declaration() {
    let cases: [(Rule, &str); 7] = [
        (|_, node| node.set_timer("t", 1), "timers"),
        (|_, node| _ = node.choose(2), "chance"),
        (|_, node| node.save(&1), "stable_state"),
        (|_, node| node.withdraw(), "reelects"),
        (|_, node| node.enter_term(1), "terms"),
        (|_, node| _ = node.nodes(), "knows_size"),
        (|_, node| _ = node.diameter(), "knows_diameter"),
    ];
    for (rule, declaration) in cases {
        for options in [Options::new(), simulated(0), simulated(0).until(10)] {
            let message = alone(|profile| profile, rule, options).result.unwrap_err().to_string();
            assert!(message.ends_with(&format!("declare `{declaration}` in its profile")), "{message}");
        }
    }
}

#[test]
fn each_misuse_is_a_fault_that_says_what_it_was() {
    let cases: [(Rule, &str); 7] = [
        (|_, node| node.set_timer("t", 0), r#"set the timer "t" to 0 ticks"#),
        (|_, node| node.set_timer("t", u64::MAX), "give it from 1 to 1000000000"),
        (|_, node| _ = node.choose(0), "chose among no values"),
        (|_, node| while node.choose(1) == 0 {}, "more than 1024 random choices"),
        (|_, node| node.save(&vec![0u8; 5000]), "past the limit of 4096"),
        (|_, node| [2, 1].into_iter().for_each(|term| node.enter_term(term)), "went back from term 2 to term 1"),
        (|_, node| _ = node.id(), "declares it `anonymous`"),
    ];
    for (rule, expected) in cases {
        let outcome = alone(|profile| profile.timers().chance().stable_state().terms().anonymous(), rule, simulated(0));
        let Err(ElectionError::Fault { fault: Fault::Failed { reason } | Fault::Panicked { message: reason }, .. }) =
            outcome.result
        else {
            panic!("{expected}: {outcome:?}")
        };
        assert!(reason.contains(expected), "{reason}");
    }
}
