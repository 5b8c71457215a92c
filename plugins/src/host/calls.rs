//! The functions that a plugin calls. None of them unwinds: a broken rule is noted, and ends the run afterwards.

use std::ffi::c_char;
use std::sync::atomic::Ordering::Relaxed;

use log::Level;
use rootmesh_core::election::{Fault, Port, Sketch};
use rootmesh_core::internal::catch;

use super::message::Message;
use super::node::{ANONYMOUS_ID, Node, Reach};
use super::payload::Payload;
use super::plugin::Plugin;
use super::{reply, timed};
use crate::abi;

pub static HOST: abi::Host = abi::Host {
    size: size_of::<abi::Host>(),
    send,
    decide,
    leader,
    link_key,
    fail,
    write: reply::write,
    fail_reply: reply::fail,
    log_enabled,
    log,
    lose,
    label,
    group,
    mark,
    set_timer: timed::set_timer,
    cancel_timer: timed::cancel_timer,
    choose: timed::choose,
    save: timed::save,
    saved: timed::saved,
    withdraw: timed::withdraw,
    enter_term: timed::enter_term,
    term: timed::term,
    nodes: timed::nodes,
    diameter: timed::diameter,
};

unsafe extern "C" fn send(node: *mut abi::Node, port: u32, kind: u32, bytes: *const u8, length: usize) -> bool {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    if node.failure.is_some() {
        return false;
    }
    let Reach::Context(context) = &mut node.reach else {
        return node.refuse_outside_step("sent a message from", "send it from");
    };
    let Some(kind) = node.plugin.kind(kind) else {
        return node.refuse(move || format!("sent a message of kind {kind}, which has no name in `kinds`"));
    };
    if length > abi::MAX_MESSAGE {
        return node
            .refuse(move || format!("sent a message of {length} bytes, past the limit of {}", abi::MAX_MESSAGE));
    }
    if port >= context.degree() {
        let fault = Fault::BadPort { port: Port(port), degree: context.degree() };
        return node.refuse(|| fault.to_string());
    }
    // SAFETY: the header requires `length` bytes.
    let payload = Payload::new(unsafe { abi::bytes(bytes, length) });
    // A context panics to stop a step that sends without end.
    catch(|| context.send(Port(port), Message { kind, payload }))
        .map_or_else(|reason| node.refuse(|| reason), |()| true)
}

unsafe extern "C" fn decide(node: *mut abi::Node, leader: u64) -> bool {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    match &mut node.reach {
        Reach::Context(context) if !node.plugin.profile.anonymous => context.decide(leader),
        Reach::Context(context) if leader == ANONYMOUS_ID => context.lead(),
        Reach::Context(_) => {
            node.refuse(|| format!("is anonymous, but decided for {leader}; decide for `node->id`, or lose"))
        }
        _ => node.refuse_outside_step("decided in", "decide in"),
    }
}

unsafe extern "C" fn lose(node: *mut abi::Node) -> bool {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    match &mut node.reach {
        Reach::Context(context) => context.lose(),
        _ => node.refuse_outside_step("lost in", "lose in"),
    }
}

/// # Safety
/// `node` is the pointer that the host gave, and `text` is null or text.
unsafe fn draw(node: *mut abi::Node, text: *const c_char, stroke: impl FnOnce(&mut Sketch, String)) {
    // SAFETY: the caller's promise.
    let (node, text) = unsafe { (Node::behind(node), abi::text(text)) };
    match (&mut node.reach, text) {
        (Reach::Sketch(_, sketch), Some(text)) => stroke(sketch, text),
        (Reach::Sketch(..), None) => {}
        _ => _ = node.refuse(|| "called `label`, `group` or `mark` outside `sketch`; call it from there".to_owned()),
    }
}

unsafe extern "C" fn label(node: *mut abi::Node, text: *const c_char) {
    // SAFETY: the header requires the pointer that the host gave, and text.
    unsafe { draw(node, text, |sketch, text| sketch.label = Some(text)) }
}

unsafe extern "C" fn group(node: *mut abi::Node, name: *const c_char) {
    // SAFETY: the header requires the pointer that the host gave, and text.
    unsafe { draw(node, name, |sketch, name| sketch.group = Some(name)) }
}

unsafe extern "C" fn mark(node: *mut abi::Node, port: u32, mark: *const c_char) {
    // SAFETY: the header requires the pointer that the host gave, and text.
    unsafe { draw(node, mark, |sketch, mark| sketch.mark(Port(port), mark)) }
}

unsafe extern "C" fn leader(node: *mut abi::Node, leader: *mut u64) -> bool {
    // SAFETY: the header requires the pointer that the host gave.
    let Reach::Context(context) = &unsafe { Node::behind(node) }.reach else { return false };
    if let Some(decided) = context.leader().filter(|_| !leader.is_null()) {
        // SAFETY: the header requires room for an id.
        unsafe { leader.write(decided) };
    }
    context.leader().is_some()
}

unsafe extern "C" fn link_key(node: *mut abi::Node, port: u32) -> abi::LinkKey {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    let site = *node.reach.site();
    if port >= site.degree() {
        node.refuse(|| format!("asked for the key of port {port}, but has {} ports", site.degree()));
        return abi::LinkKey::default();
    }
    let Plugin { profile, has_read_keys, .. } = node.plugin;
    if profile.predates_declarations {
        // Read first, so that threads do not fight over the cache line.
        if !has_read_keys.load(Relaxed) {
            has_read_keys.store(true, Relaxed);
        }
    } else if !profile.knows_neighbours && !matches!(node.reach, Reach::Sketch(..)) {
        let remedy = "add ROOTMESH_PLUGIN_KNOWS_NEIGHBOURS to `declares`";
        node.refuse(|| format!("read a link's key, which holds its neighbour's id; {remedy}"));
        return abi::LinkKey::default();
    }
    let key = site.link_key(Port(port));
    abi::LinkKey { weight: key.weight, smaller: key.smaller, larger: key.larger }
}

unsafe extern "C" fn fail(node: *mut abi::Node, reason: *const c_char) {
    // SAFETY: the header requires the pointer that the host gave, and text.
    let (node, reason) = unsafe { (Node::behind(node), abi::text(reason)) };
    node.refuse(|| reason.unwrap_or_else(|| "failed".to_owned()));
}

const LOG_TARGET: &str = "rootmesh_plugins::plugin";

fn level_of(number: u32) -> Level {
    Level::iter().find(|&level| level as u32 >= number).unwrap_or(Level::Trace)
}

extern "C" fn log_enabled(level: u32) -> bool {
    catch(|| log::log_enabled!(target: LOG_TARGET, level_of(level))).unwrap_or(false)
}

unsafe extern "C" fn log(level: u32, text: *const c_char) {
    // SAFETY: the header requires text.
    let text = unsafe { abi::text(text) }.unwrap_or_default();
    // A logger that panics loses the line.
    let _ = catch(|| log::log!(target: LOG_TARGET, level_of(level), "{text}"));
}
