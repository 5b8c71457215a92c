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
