//! An eventful run in virtual time. Until a fault strikes, its delays are those of a classic run with the same seed.

use super::world::World;
use crate::election::history::Outcome;
use crate::election::links::Links;
use crate::election::options::Plan;
use crate::election::protocol::Protocol;
use crate::election::recorder::Recorder;
use crate::election::wheel::Wheel;

pub fn run<P: Protocol>(protocol: &P, plan: &Plan<'_>, recorder: Option<&Recorder<'_>>) -> Outcome {
    let mut world = World::new(protocol, plan, recorder);
    let (mut wheel, mut links, mut due) = (Wheel::new(), Links::new(plan), Vec::new());
    world.advance(0);
    (0..plan.network.nodes()).for_each(|position| world.start(position));
    while !world.review() {
        for letter in world.posted.drain(..) {
            wheel.push(links.delay(plan.network.slot(letter.from, letter.port), world.now), letter);
        }
        world.weather.restarted.clear();
        let next_timer = world.alarms.first().map_or(u64::MAX, |(ends, ..)| ends);
        wheel.advance_until(next_timer.min(world.next_review()), &mut due);
        world.advance(wheel.now());
        while !due.is_empty() || wheel.more_now(&mut due) {
            due.drain(..).for_each(|letter| world.deliver(letter));
        }
        while world.ring(world.alarms.first()) {}
    }
    world.outcome()
}
