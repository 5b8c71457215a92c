//! The functions that a plugin calls for timers, coins, stable state, terms and what it knows of the network.
//!
//! Each is handed the very pointer that the host gave, as the header requires, and none unwinds.

use rootmesh_core::election::{Context, Site};
use rootmesh_core::internal::catch;

use super::message::Message;
use super::node::{Node, Reach};
use crate::abi;

/// A declaration's name in the header, and whether the algorithm makes it.
type Declaration = (&'static str, bool);

impl<'b> Node<'_, 'b> {
    /// Runs `body`, unless the algorithm may not call `entry` here or the step has failed.
    fn in_step<T>(
        &mut self,
        entry: &str,
        (declaration, is_declared): Declaration,
        body: impl FnOnce(&mut Context<'b, Message>) -> Result<T, String>,
    ) -> Option<T> {
        let outcome = match &mut self.reach {
            _ if self.failure.is_some() => return None,
            _ if !is_declared => Err(undeclared(entry, declaration)),
            // A context panics to stop a step that draws without end.
            Reach::Context(context) => catch(|| body(context)).unwrap_or_else(Err),
            _ => {
                self.refuse_outside_step(&format!("called `{entry}` from"), "call it from a step, such as");
                return None;
            }
        };
        outcome.map_err(|reason| self.refuse(|| reason)).ok()
    }

    fn knowledge(&mut self, entry: &str, (declaration, is_declared): Declaration, ask: fn(&Site) -> u64) -> u64 {
        let may_ask = is_declared || matches!(self.reach, Reach::Sketch(..));
        let answer = if may_ask { catch(|| ask(self.reach.site())) } else { Err(undeclared(entry, declaration)) };
        // Not 0, since the plugin goes on to the end of its call and may divide by this.
        answer.map_err(|reason| self.refuse(|| reason)).unwrap_or(1)
    }
}

fn undeclared(entry: &str, declaration: &str) -> String {
    format!("called `{entry}`, which it does not declare; add ROOTMESH_PLUGIN_{declaration} to `declares`")
}

pub unsafe extern "C" fn set_timer(node: *mut abi::Node, timer: u32, ticks: u64) {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    let plugin = node.plugin;
    node.in_step("set_timer", ("TIMERS", plugin.profile.timers), |context| {
        plugin.timer(timer).map(|name| context.set_timer(name, ticks))
    });
}

pub unsafe extern "C" fn cancel_timer(node: *mut abi::Node, timer: u32) {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    let plugin = node.plugin;
    node.in_step("cancel_timer", ("TIMERS", plugin.profile.timers), |context| {
        plugin.timer(timer).map(|name| context.cancel_timer(name))
    });
}

pub unsafe extern "C" fn choose(node: *mut abi::Node, n: u32) -> u32 {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    node.in_step("choose", ("CHANCE", node.plugin.profile.chance), |context| Ok(context.choose(n))).unwrap_or_else(
        || {
            // Nothing can stop C from outside, so a loop that draws until it gets some value is given each in turn.
            node.late_draws = node.late_draws.wrapping_add(1);
            node.late_draws.checked_rem(n).unwrap_or(0)
        },
    )
}

pub unsafe extern "C" fn save(node: *mut abi::Node, bytes: *const u8, length: usize) {
    // SAFETY: the header requires the pointer that the host gave, and `length` bytes.
    let (node, bytes) = unsafe { (Node::behind(node), abi::bytes(bytes, length)) };
    node.in_step("save", ("STABLE_STATE", node.plugin.profile.stable_state), |context| {
        context.save_bytes(bytes);
        Ok(())
    });
}

pub unsafe extern "C" fn saved(node: *mut abi::Node, bytes: *mut u8, room: usize) -> usize {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    let declaration = ("STABLE_STATE", node.plugin.profile.stable_state);
    let Some(Some(saved)) = node.in_step("saved", declaration, |context| Ok(context.saved_bytes())) else {
        return abi::NOTHING_SAVED;
    };
    if !bytes.is_null() {
        // SAFETY: the header requires that much room.
        unsafe { bytes.copy_from_nonoverlapping(saved.as_ptr(), saved.len().min(room)) };
    }
    saved.len()
}

pub unsafe extern "C" fn withdraw(node: *mut abi::Node) {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    node.in_step("withdraw", ("REELECTS", node.plugin.profile.reelects), |context| {
        context.withdraw();
        Ok(())
    });
}

pub unsafe extern "C" fn enter_term(node: *mut abi::Node, term: u64) {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    node.in_step("enter_term", ("TERMS", node.plugin.profile.terms), |context| {
        context.enter_term(term);
        Ok(())
    });
}

pub unsafe extern "C" fn term(node: *mut abi::Node) -> u64 {
    // SAFETY: the header requires the pointer that the host gave.
    match &mut unsafe { Node::behind(node) }.reach {
        Reach::Context(context) => context.term(),
        _ => 0,
    }
}

pub unsafe extern "C" fn nodes(node: *mut abi::Node) -> u64 {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    node.knowledge("nodes", ("KNOWS_SIZE", node.plugin.profile.knows_size), |site| site.nodes())
}

pub unsafe extern "C" fn diameter(node: *mut abi::Node) -> u64 {
    // SAFETY: the header requires the pointer that the host gave.
    let node = unsafe { Node::behind(node) };
    node.knowledge("diameter", ("KNOWS_DIAMETER", node.plugin.profile.knows_diameter), |site| site.diameter())
}
