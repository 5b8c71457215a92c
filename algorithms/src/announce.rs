//! Ways to spread the result once one processor has found it.

use rootmesh_core::election::{Context, Port};

/// Records `leader` and, if that is news here, sends `announcement` on round the ring.
///
/// Call it both where the result is found and where it is received. It costs N messages: the processor that began
/// already knows the leader, and so drops the announcement on its return.
#[inline]
pub fn round_the_ring<M>(node: &mut Context<M>, leader: u64, announcement: M) {
    if node.decide(leader) {
        node.send(Port::NEXT, announcement);
    }
}

/// Records `leader` and, if that is news here, sends `announcement()` on every port but the one that it came `from`.
///
/// Call it where the result is found, with `None`, and where it is received. It costs 2E - N + 1 messages.
pub fn flood<M>(node: &mut Context<M>, from: Option<Port>, leader: u64, announcement: impl Fn() -> M) {
    if node.decide(leader) {
        node.ports().filter(|&port| Some(port) != from).for_each(|port| node.send(port, announcement()));
    }
}
