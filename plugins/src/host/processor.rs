//! A loaded algorithm as a [`Protocol`].

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use rootmesh_core::election::{Context, Port, Processor, Profile, Protocol, Scale, Site, Sketch};
use serde::ser::{Error, Serialize, Serializer};
use serde_json::json;

use super::message::Message;
use super::node::{Node, Reach};
use super::plugin::Plugin;
use super::reply::{Reply, serialize_json};
use crate::abi;

pub struct Loaded(pub &'static Plugin);

/// A state that the plugin made, and that it destroys when this is dropped.
pub struct State {
    plugin: &'static Plugin,
    address: NonNull<c_void>,
}

// SAFETY: the header lets the host use a state on any one thread at a time.
unsafe impl Send for State {}

/// How a Rust plugin's reason begins when it has caught a panic.
const PANICKED: &str = "panicked: ";

/// Fails where the traits have no error to return. Every host turns the unwinding into the run's error, as it does a
/// built-in algorithm's panic. No panic hook runs: the plugin's own has already, if it panicked.
fn give_up(reason: String) -> ! {
    let message = reason.strip_prefix(PANICKED).unwrap_or(&reason);
    std::panic::resume_unwind(Box::new(message.to_owned()))
}

impl Protocol for Loaded {
    type Processor = State;

    fn profile(&self) -> Profile {
        let mut profile = self.0.profile.clone();
        profile.knows_neighbours |= self.0.has_read_keys.load(Relaxed);
        profile
    }

    fn processor(&self, site: &Site) -> State {
        let plugin = self.0;
        if let Some(reason) = plugin.failure.get() {
            give_up(reason.clone());
        }
        let mut address = ptr::null_mut();
        // SAFETY: the node outlives the call.
        let failure = Node::lend(plugin, Reach::Site(site), |node| address = unsafe { (plugin.create)(node) });
        State::made_by("create", plugin, address, failure)
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        let bound = self.0.entries.bound?;
        let scale = abi::Scale::from(scale);
        // SAFETY: the scale and the reply outlive the call.
        match Reply::to(self.0, |reply| unsafe { bound(&scale, reply) }) {
            Ok((bound, _)) => (bound != abi::NO_BOUND).then_some(bound),
            Err(reason) => {
                self.0.failure.get_or_init(|| format!("{reason}, in the algorithm's `bound`"));
                None
            }
        }
    }

    fn worst_order(&self, scale: Scale) -> Option<Vec<u64>> {
        let (worst_order, scale) = (self.0.entries.worst_order?, abi::Scale::from(scale));
        // SAFETY: the scale and the reply outlive the call.
        let (is_known, ranks) = Reply::to(self.0, |reply| unsafe { worst_order(&scale, reply) }).ok()?;
        is_known.then(|| ranks.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect())
    }

    fn simulate(&self, request: &dyn Fn() -> Vec<u8>) -> Option<Vec<u8>> {
        let simulate = self.0.entries.simulate.filter(|_| self.0.failure.get().is_none())?;
        let request = request();
        // SAFETY: the request and the reply outlive the call.
        let (is_taken, answer) =
            Reply::to(self.0, |reply| unsafe { simulate(request.as_ptr(), request.len(), reply) }).ok()?;
        is_taken.then_some(answer)
    }
}

impl State {
    fn made_by(entry: &str, plugin: &'static Plugin, address: *mut c_void, failure: Option<String>) -> State {
        match (NonNull::new(address).map(|address| State { plugin, address }), failure) {
            (Some(state), None) => state,
            (_, failure) => give_up(failure.unwrap_or_else(|| format!("`{entry}` returned null"))),
        }
    }

    #[inline(always)]
    fn step(&mut self, context: &mut Context<Message>, call: impl FnOnce(*mut c_void, *mut abi::Node)) {
        if let Some(reason) = Node::lend(self.plugin, Reach::Context(context), |node| call(self.address.as_ptr(), node))
        {
            if reason.starts_with(PANICKED) { give_up(reason) } else { context.fail(reason) }
        }
    }

    fn ask<T>(&self, query: abi::Query<T>) -> (T, Vec<u8>) {
        // SAFETY: the plugin made the state, and the reply outlives the call.
        let answer = Reply::to(self.plugin, |reply| unsafe { query(self.address.as_ptr(), reply) });
        answer.unwrap_or_else(|reason| give_up(reason))
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, context: &mut Context<Message>) {
        let start = self.plugin.start;
        // SAFETY: the plugin made the state, and the node outlives the call.
        self.step(context, |state, node| unsafe { start(state, node) });
    }

    #[inline(always)]
    fn receive(&mut self, from: Port, Message { kind, payload }: Message, context: &mut Context<Message>) {
        if !ptr::eq(kind.plugin, self.plugin) {
            return context.fail("was handed another algorithm's message");
        }
        let (receive, message, length) = (self.plugin.receive, payload.bytes().as_ptr(), payload.bytes().len());
        // SAFETY: the plugin made the state, and the node and the bytes outlive the call.
        self.step(context, |state, node| unsafe { receive(state, node, from.0, kind.number, message, length) });
    }

    fn timeout(&mut self, timer: &'static str, context: &mut Context<Message>) {
        let Some((timeout, timer)) = self.plugin.entries.timeout.zip(self.plugin.timer_number(timer)) else {
            return context.fail(format!("was handed the timer {timer:?}, which it never set"));
        };
        // SAFETY: the plugin made the state, and the node outlives the call.
        self.step(context, |state, node| unsafe { timeout(state, node, timer) });
    }

    fn recover(&mut self, context: &mut Context<Message>) {
        let recover = self.plugin.entries.recover.unwrap_or(self.plugin.start);
        // SAFETY: the plugin made the state, and the node outlives the call.
        self.step(context, |state, node| unsafe { recover(state, node) });
    }

    #[inline]
    fn kind(message: &Message) -> &'static str {
        &message.kind.name
    }

    #[inline]
    fn size(message: &Message) -> usize {
        message.payload.bytes().len()
    }

    fn sketch(&self, site: &Site, sketch: &mut Sketch) {
        let Some(draw) = self.plugin.entries.sketch else { return };
        // SAFETY: the plugin made the state, and the node outlives the call.
        let call = |node| unsafe { draw(self.address.as_ptr(), node) };
        if let Some(reason) = Node::lend(self.plugin, Reach::Sketch(site, sketch), call) {
            give_up(reason);
        }
    }

    #[inline]
    fn remote_state(&self) -> Option<*const u8> {
        Some(self.address.as_ptr().cast_const().cast())
    }

    fn put_aside(&self) -> usize {
        self.plugin.entries.put_aside.map_or(0, |query| self.ask(query).0)
    }

    fn tree_ports(&self) -> Option<Vec<Port>> {
        let (has_tree, ports) = self.ask(self.plugin.entries.tree_ports?);
        has_tree.then(|| ports.as_chunks().0.iter().map(|&port| Port(u32::from_ne_bytes(port))).collect())
    }
}

impl Clone for State {
    fn clone(&self) -> State {
        let copy = self.plugin.entries.copy.unwrap_or_else(|| give_up("the plugin has no `copy`".to_owned()));
        State::made_by("copy", self.plugin, self.ask(copy).0, None)
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = &self.plugin.entries;
        match (serializer.is_human_readable(), entries.describe_state, entries.write_state) {
            (true, Some(describe), _) => serialize_json("describe_state", &self.ask(describe).1, serializer),
            (true, None, Some(write)) => json!({ "bytes": self.ask(write).1 }).serialize(serializer),
            (true, None, None) => serializer.serialize_unit(),
            (false, _, Some(write)) => serializer.serialize_bytes(&self.ask(write).1),
            (false, _, None) => Err(S::Error::custom("the plugin has no `write_state`")),
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // SAFETY: the plugin made the state, and nothing uses it again.
        unsafe { (self.plugin.destroy)(self.address.as_ptr()) }
    }
}
