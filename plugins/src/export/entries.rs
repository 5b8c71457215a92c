//! Derives the C table of a Rust algorithm. A host cannot catch another library's panic, so each entry does.
//!
//! Every entry relies on what the header promises of a host: a state is one that `create` or `copy` of the same table
//! returned, and a node or reply is live and carries that table's `data`.

use std::ffi::c_void;
use std::ptr;

use rootmesh_core::election::{Fault, Processor, Protocol, Sketch};
use rootmesh_core::internal::{Rules, Running, catch, simulate_for_host};

use super::names::Names;
use super::node::{Exported, Node, State, encoding, guarded};
use super::shielded::Shielded;
use super::steps::{receive, recover, start, timeout};
use super::text::{c_text, lasting};
use crate::abi;

type MessageOf<P> = <<P as Protocol>::Processor as Processor>::Message;

/// The table of `protocol`, which lasts as long as the process.
pub fn table_of<P: Protocol>(protocol: P) -> &'static abi::Algorithm {
    fn number_in<T: PartialEq>(values: &[T], value: T) -> u32 {
        values.iter().position(|known| *known == value).map_or(u32::MAX, |number| number as u32)
    }
    let mut profile = protocol.profile();
    let declares =
        abi::declarations(&mut profile).into_iter().rfold(0, |bits, declared| bits << 1 | u32::from(*declared));
    let exported: &Exported<P> = Box::leak(Box::new(Exported {
        protocol,
        rules: Rules::of(&profile),
        kinds: Names::new(),
        timers: Names::new(),
    }));
    Box::leak(Box::new(abi::Algorithm {
        size: size_of::<abi::Algorithm>(),
        name: lasting(&profile.name),
        formula: profile.formula.as_deref().map_or(ptr::null(), lasting),
        needs: number_in(&abi::NEEDS, profile.needs),
        winner: number_in(&abi::WINNERS, profile.winner),
        fifo: profile.fifo.into(),
        kind_count: abi::MAX_KINDS as u32,
        kinds: exported.kinds.c_names.as_ptr().cast(),
        data: ptr::from_ref(exported).cast(),
        create: Some(create::<P>),
        destroy: Some(destroy::<P>),
        start: Some(start::<P>),
        receive: Some(receive::<P>),
        copy: profile.checkable.then_some(copy::<P>),
        write_state: Some(write_state::<P>),
        bound: Some(bound::<P>),
        put_aside: Some(put_aside::<P>),
        tree_ports: Some(tree_ports::<P>),
        describe_state: Some(describe_state::<P>),
        describe_message: Some(describe_message::<P>),
        declares,
        sketch: Some(sketch::<P>),
        worst_order: Some(worst_order::<P>),
        timer_count: abi::MAX_KINDS as u32,
        timers: exported.timers.c_names.as_ptr().cast(),
        timeout: Some(timeout::<P>),
        recover: Some(recover::<P>),
        simulate: Some(simulate::<P>),
    }))
}

/// Runs `body`, and writes the bytes that it gives.
///
/// # Safety
/// `reply` is live.
unsafe fn answer<T>(reply: *mut abi::Reply, body: impl FnOnce(&mut Vec<u8>) -> Result<T, Box<Fault>>) -> Option<T> {
    // SAFETY: the caller's promise.
    let host = unsafe { (*reply).host };
    let mut bytes = Vec::new();
    // SAFETY: the reply is live, and the reason outlives the call.
    let result = guarded(|| body(&mut bytes), |reason| unsafe { ((*host).fail_reply)(reply, reason) });
    // SAFETY: the reply is live, and the bytes outlive the call.
    unsafe { ((*host).write)(reply, bytes.as_ptr(), bytes.len()) };
    result
}

/// As [`answer`], for a question about a state.
///
/// # Safety
/// `state` is a `State<P>`, and `reply` is live.
unsafe fn query<P: Protocol, T>(
    state: *const c_void,
    reply: *mut abi::Reply,
    body: impl FnOnce(&State<P>, &mut Vec<u8>) -> Result<T, Box<Fault>>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe { answer(reply, |bytes| body(&*state.cast::<State<P>>(), bytes)) }
}

fn boxed<P: Protocol>(running: Option<State<P>>) -> *mut c_void {
    running.map_or(ptr::null_mut(), |running| Box::into_raw(Box::new(running)).cast())
}

unsafe extern "C" fn create<P: Protocol>(node: *mut abi::Node) -> *mut c_void {
    let node = Node(node);
    // SAFETY: the host's promise.
    let Exported { protocol, rules, .. } = unsafe { node.exported::<P>() };
    boxed::<P>(node.guard(|| Ok(Running::new(protocol.processor(&rules.site(node.site()))))))
}

unsafe extern "C" fn destroy<P: Protocol>(state: *mut c_void) {
    // SAFETY: the host's promise, and it never uses the state again.
    let state = unsafe { Box::from_raw(state.cast::<State<P>>()) };
    // The run is over, so there is no one to tell of a panic but the panic hook.
    let _ = catch(|| drop(state));
}

unsafe extern "C" fn copy<P: Protocol>(state: *const c_void, reply: *mut abi::Reply) -> *mut c_void {
    // SAFETY: the host's promise.
    boxed::<P>(unsafe { query::<P, _>(state, reply, |running, _| Ok(running.clone())) })
}

unsafe extern "C" fn write_state<P: Protocol>(state: *const c_void, reply: *mut abi::Reply) {
    let write =
        |running: &Running<_>, bytes: &mut _| postcard::to_io(&running.state, bytes).map(drop).map_err(encoding);
    // SAFETY: the host's promise.
    unsafe { query::<P, _>(state, reply, write) };
}

unsafe extern "C" fn bound<P: Protocol>(scale: *const abi::Scale, reply: *mut abi::Reply) -> u64 {
    // SAFETY: the host's promise, which covers the scale.
    let (scale, exported) = unsafe { (abi::Scale::read(scale), &*(*reply).data.cast::<Exported<P>>()) };
    // SAFETY: the host's promise.
    unsafe { answer(reply, |_| Ok(exported.protocol.bound(scale))) }.flatten().unwrap_or(abi::NO_BOUND)
}

unsafe extern "C" fn worst_order<P: Protocol>(scale: *const abi::Scale, reply: *mut abi::Reply) -> bool {
    // SAFETY: the host's promise, which covers the scale.
    let (scale, exported) = unsafe { (abi::Scale::read(scale), &*(*reply).data.cast::<Exported<P>>()) };
    let write = |bytes: &mut Vec<u8>| {
        let ranks = exported.protocol.worst_order(scale);
        bytes.extend(ranks.iter().flatten().flat_map(|rank| rank.to_ne_bytes()));
        Ok(ranks.is_some())
    };
    // SAFETY: the host's promise.
    unsafe { answer(reply, write) }.unwrap_or(false)
}

unsafe extern "C" fn simulate<P: Protocol>(request: *const u8, length: usize, reply: *mut abi::Reply) -> bool {
    // SAFETY: the host's promise, which covers the request's bytes, and a table's `data` is never freed.
    let (request, exported) = unsafe { (abi::bytes(request, length), &*(*reply).data.cast::<Exported<P>>()) };
    let run = |bytes: &mut Vec<u8>| {
        let answer = simulate_for_host(&Shielded(&exported.protocol), request, abi::MAX_KINDS, abi::MAX_MESSAGE);
        Ok(answer.map(|answer| *bytes = answer).is_some())
    };
    // SAFETY: the host's promise.
    unsafe { answer(reply, run) }.unwrap_or(false)
}

unsafe extern "C" fn sketch<P: Protocol>(state: *const c_void, node: *mut abi::Node) {
    let node = Node(node);
    let host = node.host();
    // SAFETY: the host's promise. One that calls this entry has these three.
    let (running, label, group, mark_port) =
        unsafe { (&*state.cast::<State<P>>(), (*host).label, (*host).group, (*host).mark) };
    node.guard(|| {
        let mut sketch = Sketch::default();
        running.state.sketch(&node.site(), &mut sketch);
        for (entry, text) in [(label, sketch.label), (group, sketch.group)] {
            if let Some(text) = text {
                // SAFETY: the node is live, and the text outlives the call.
                unsafe { entry(node.0, c_text(&text).as_ptr()) };
            }
        }
        for mark in sketch.marks {
            // SAFETY: the node is live, and the text outlives the call.
            unsafe { mark_port(node.0, mark.port.0, c_text(&mark.mark).as_ptr()) };
        }
        Ok(())
    });
}

unsafe extern "C" fn put_aside<P: Protocol>(state: *const c_void, reply: *mut abi::Reply) -> usize {
    // SAFETY: the host's promise.
    unsafe { query::<P, _>(state, reply, |running, _| Ok(running.state.put_aside())) }.unwrap_or(0)
}

unsafe extern "C" fn tree_ports<P: Protocol>(state: *const c_void, reply: *mut abi::Reply) -> bool {
    let write = |running: &State<P>, bytes: &mut Vec<u8>| {
        let ports = running.state.tree_ports();
        bytes.extend(ports.iter().flatten().flat_map(|port| port.0.to_ne_bytes()));
        Ok(ports.is_some())
    };
    // SAFETY: the host's promise.
    unsafe { query::<P, _>(state, reply, write) }.unwrap_or(false)
}

unsafe extern "C" fn describe_state<P: Protocol>(state: *const c_void, reply: *mut abi::Reply) {
    // SAFETY: the host's promise.
    unsafe {
        query::<P, _>(state, reply, |running, text| serde_json::to_writer(text, &running.state).map_err(encoding))
    };
}

unsafe extern "C" fn describe_message<P: Protocol>(
    _kind: u32,
    message: *const u8,
    length: usize,
    reply: *mut abi::Reply,
) {
    // SAFETY: the host's promise, which covers the message's bytes.
    let bytes = unsafe { abi::bytes(message, length) };
    let write = |text: &mut Vec<u8>| {
        let message: MessageOf<P> = postcard::from_bytes(bytes).map_err(encoding)?;
        serde_json::to_writer(text, &message).map_err(encoding)
    };
    // SAFETY: the host's promise.
    unsafe { answer(reply, write) };
}
