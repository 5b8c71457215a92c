//! The entries that take a step: each runs the algorithm, and passes what it did on to the host.
//!
//! They rely on the host as those of [`entries`](super::entries) do.

use std::ffi::c_void;

use rootmesh_core::election::{Fault, MAX_MESSAGE_BYTES, Port, Processor, Protocol, Stimulus};
use rootmesh_core::internal::Services;

use super::names::Names;
use super::node::{Node, State, encoding};
use super::outbox::{with_encoded, with_outbox};
use crate::abi;

fn too_many(things: &str) -> Fault {
    Fault::Failed { reason: format!("has more than {} {things}", abi::MAX_KINDS) }
}

/// The host's timers, coins, stable state and terms, for the length of one step.
///
/// A `Context` calls these only for an algorithm that declares them, and [`enter`](super::enter) offers such an
/// algorithm only to a host that has the entries.
struct Hosted {
    node: Node,
    timers: &'static Names,
    has_withdrawn: bool,
}

impl Services for Hosted {
    fn timer(&mut self, name: &'static str, ticks: Option<u64>) {
        let (node, host) = (self.node.0, self.node.host());
        let Some(timer) = self.node.guard(|| Ok(self.timers.number(name).ok_or_else(|| too_many("timers"))?)) else {
            return;
        };
        // SAFETY: the node is live, and its host has the entries.
        unsafe {
            match ticks {
                Some(ticks) => ((*host).set_timer)(node, timer as u32, ticks),
                None => ((*host).cancel_timer)(node, timer as u32),
            }
        }
    }

    fn choose(&mut self, n: u32) -> u32 {
        // SAFETY: the node is live, and its host has the entry.
        unsafe { ((*self.node.host()).choose)(self.node.0, n) }
    }

    fn save(&mut self, bytes: &[u8]) {
        // SAFETY: the node is live, its host has the entry, and the bytes outlive the call.
        unsafe { ((*self.node.host()).save)(self.node.0, bytes.as_ptr(), bytes.len()) }
    }

    fn saved(&mut self) -> Option<Vec<u8>> {
        let mut room = [0; MAX_MESSAGE_BYTES];
        // SAFETY: the node is live, its host has the entry, and there is that much room.
        let length = unsafe { ((*self.node.host()).saved)(self.node.0, room.as_mut_ptr(), room.len()) };
        room.get(..length).map(<[u8]>::to_vec)
    }

    fn term(&mut self) -> u64 {
        let host = self.node.host();
        // SAFETY: the node is live. Any algorithm may ask, so the entry is read only if the host's table reaches it.
        unsafe { if abi::Host::has_timers(host) { ((*host).term)(self.node.0) } else { 0 } }
    }

    fn withdraw(&mut self, new_term: Option<u64>) {
        let (node, host) = (self.node.0, self.node.host());
        self.has_withdrawn = true;
        // SAFETY: the node is live, and its host has the entries.
        unsafe {
            match new_term {
                Some(term) => ((*host).enter_term)(node, term),
                None => ((*host).withdraw)(node),
            }
        }
    }
}

type MessageOf<P> = <<P as Protocol>::Processor as Processor>::Message;

/// # Safety
/// `state` is a `State<P>`, and the node is live, with an `Exported<P>` for its `data`.
#[inline(always)]
unsafe fn step<P: Protocol>(
    state: *mut c_void,
    node: Node,
    stimulus: impl FnOnce(&Names) -> Result<Stimulus<MessageOf<P>>, Box<Fault>>,
) {
    // SAFETY: the caller's promise.
    let (running, exported) = unsafe { (&mut *state.cast::<State<P>>(), node.exported::<P>()) };
    let mut hosted = Hosted { node: Node(node.0), timers: &exported.timers, has_withdrawn: false };
    node.guard(|| {
        with_outbox(|outbox| {
            let before = running.standing;
            running.step_with(node.site(), exported.rules, stimulus(&exported.timers)?, outbox, &mut hosted)?;
            if running.standing.has_lost() && (hosted.has_withdrawn || !before.has_lost()) {
                node.lose();
            }
            if let Some(leader) =
                running.standing.leader().filter(|_| hosted.has_withdrawn || before.leader().is_none())
            {
                // SAFETY: the node is live.
                unsafe { ((*node.host()).decide)(node.0, leader) };
            }
            for (port, message) in outbox.iter() {
                let kind =
                    exported.kinds.number(P::Processor::kind(message)).ok_or_else(|| too_many("kinds of message"))?;
                with_encoded(message, |bytes| {
                    // SAFETY: the node is live, and the bytes outlive the call.
                    unsafe { ((*node.host()).send)(node.0, port.0, kind as u32, bytes.as_ptr(), bytes.len()) };
                })
                .map_err(encoding)?;
            }
            Ok(())
        })
    });
}

pub unsafe extern "C" fn start<P: Protocol>(state: *mut c_void, node: *mut abi::Node) {
    // SAFETY: the host's promise.
    unsafe { step::<P>(state, Node(node), |_| Ok(Stimulus::Start)) }
}

pub unsafe extern "C" fn receive<P: Protocol>(
    state: *mut c_void,
    node: *mut abi::Node,
    from: u32,
    _kind: u32,
    message: *const u8,
    length: usize,
) {
    // SAFETY: the host's promise, which covers the message's bytes.
    let bytes = unsafe { abi::bytes(message, length) };
    let arrival = |_: &Names| Ok(Stimulus::Message(Port(from), postcard::from_bytes(bytes).map_err(encoding)?));
    // SAFETY: the host's promise.
    unsafe { step::<P>(state, Node(node), arrival) }
}

pub unsafe extern "C" fn timeout<P: Protocol>(state: *mut c_void, node: *mut abi::Node, timer: u32) {
    let unknown = || Fault::Failed { reason: format!("was handed timer {timer}, which it never set") };
    // SAFETY: the host's promise.
    unsafe { step::<P>(state, Node(node), |timers| Ok(Stimulus::Timer(timers.name(timer).ok_or_else(unknown)?))) }
}

pub unsafe extern "C" fn recover<P: Protocol>(state: *mut c_void, node: *mut abi::Node) {
    // SAFETY: the host's promise.
    unsafe { step::<P>(state, Node(node), |_| Ok(Stimulus::Recover)) }
}
