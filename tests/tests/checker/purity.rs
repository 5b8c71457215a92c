//! The search trusts the written state. An algorithm that has more to it than that is never ok.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rootmesh_algorithms::announce::flood;
use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site};
use rootmesh_lab::check::{CheckError, Checker};
use serde::Serialize;

use crate::elections::ascending;

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Slip {
    None,
    UnwrittenField,
    FieldLostInCopy,
    RareCoinInStep,
    CoinInStart,
    CoinInCreation,
}

/// The hub of a star hears from every leaf, and names the first that it heard from.
#[derive(Serialize)]
struct Race {
    slip: Slip,
    heard: u32,
    first: Option<u64>,
    #[serde(skip)]
    unwritten: Option<u64>,
}

impl Clone for Race {
    fn clone(&self) -> Race {
        Race { unwritten: self.unwritten.filter(|_| self.slip != Slip::FieldLostInCopy), ..*self }
    }
}

/// True once in `sides` tosses.
fn toss(sides: u64) -> bool {
    thread_local!(static TOSSES: AtomicU64 = const { AtomicU64::new(1) });
    TOSSES.with(|tosses| tosses.fetch_add(1, Relaxed)).is_multiple_of(sides)
}

impl Protocol for Slip {
    type Processor = Race;

    fn profile(&self) -> Profile {
        Profile::new("race", Needs::Tree).needs_fifo()
    }

    fn processor(&self, _site: &Site) -> Race {
        Race { slip: *self, heard: 0, first: (*self == Slip::CoinInCreation && toss(7)).then_some(2), unwritten: None }
    }
}

impl Processor for Race {
    type Message = u64;

    fn start(&mut self, node: &mut Context<u64>) {
        if node.degree() == 1 {
            node.send(Port(0), if self.slip == Slip::CoinInStart && toss(7) { 1 } else { node.id() });
        }
    }

    fn receive(&mut self, from: Port, id: u64, node: &mut Context<u64>) {
        if node.degree() == 1 {
            return flood(node, Some(from), id, || id);
        }
        let is_unwritten = matches!(self.slip, Slip::UnwrittenField | Slip::FieldLostInCopy);
        let first = *if is_unwritten { &mut self.unwritten } else { &mut self.first }.get_or_insert(id);
        self.heard += 1;
        if self.heard == node.degree() {
            let leader = if self.slip == Slip::RareCoinInStep && toss(100) { 1 } else { first };
            flood(node, None, leader, || leader);
        }
    }
}

#[test]
fn with_no_slip_the_race_is_right() {
    assert!(Checker::new().run(&Slip::None, &ascending("star:4")).unwrap().is_ok());
}

#[test]
fn a_field_that_is_not_written_or_not_copied_is_found_however_late_it_matters() {
    for slip in [Slip::UnwrittenField, Slip::FieldLostInCopy] {
        for star in ["star:3", "star:4", "star:8"] {
            let error = Checker::new().run(&slip, &ascending(star)).unwrap_err();
            assert_eq!(error, CheckError::HiddenState { algorithm: "race".into(), node: "1".into() }, "{star}");
        }
    }
}

#[test]
fn chance_is_found_wherever_it_is_used() {
    for slip in [Slip::RareCoinInStep, Slip::CoinInStart, Slip::CoinInCreation] {
        let error = Checker::new().run(&slip, &ascending("star:3")).unwrap_err();
        assert!(matches!(error, CheckError::Unrepeatable { .. }), "{error}");
    }
}
