//! What a Rust plugin's entries share: the table's data, the node that the host lends, and the guard against panics.

use std::mem::offset_of;

use rootmesh_core::election::{Fault, LinkKey, LinkKeys, Port, Protocol, Site};
use rootmesh_core::internal::{Rules, Running, catch};

use super::names::Names;
use super::text::c_text;
use crate::abi;

/// The table's `data`.
pub struct Exported<P> {
    pub protocol: P,
    pub rules: Rules,
    pub kinds: Names,
    pub timers: Names,
}

pub type State<P> = Running<<P as Protocol>::Processor>;

/// A live node.
pub struct Node(pub *mut abi::Node);

impl LinkKeys for Node {
    fn link_key(&self, _position: usize, port: Port) -> LinkKey {
        // SAFETY: the node is live.
        let abi::LinkKey { weight, smaller, larger } = unsafe { ((*self.host()).link_key)(self.0, port.0) };
        LinkKey { weight, smaller, larger }
    }

    fn nodes(&self) -> Option<u64> {
        // SAFETY: the node is live, and the entry is read only if the host's table reaches it.
        unsafe { abi::Host::has_timers(self.host()).then(|| ((*self.host()).nodes)(self.0)) }
    }

    fn diameter(&self) -> Option<u64> {
        // SAFETY: the node is live, and the entry is read only if the host's table reaches it.
        unsafe { abi::Host::has_timers(self.host()).then(|| ((*self.host()).diameter)(self.0)) }
    }
}

pub fn encoding(cause: impl ToString) -> Box<Fault> {
    Box::new(Fault::Encoding { cause: cause.to_string() })
}

/// Runs `body`. If it fails or panics, tells `fail` why and returns `None`.
#[inline(always)]
pub fn guarded<T>(
    body: impl FnOnce() -> Result<T, Box<Fault>>,
    fail: impl FnOnce(*const std::ffi::c_char),
) -> Option<T> {
    let outcome = catch(body).unwrap_or_else(|message| Err(Box::new(Fault::Panicked { message })));
    outcome.map_err(|fault| fail(c_text(&fault.to_string()).as_ptr())).ok()
}

impl Node {
    /// # Safety
    /// The node's `data` is an `Exported<P>`.
    #[inline(always)]
    pub unsafe fn exported<P>(&self) -> &'static Exported<P> {
        // SAFETY: the node is live, the caller's promise, and a table's `data` is never freed.
        unsafe { &*(*self.0).data.cast() }
    }

    #[inline(always)]
    pub fn host(&self) -> *const abi::Host {
        // SAFETY: the node is live.
        unsafe { (*self.0).host }
    }

    #[inline(always)]
    pub fn site(&self) -> Site<'_> {
        // SAFETY: the node is live.
        let abi::Node { id, degree, shape, .. } = unsafe { self.0.read() };
        Site::new(id, degree, shape.into(), self, 0)
    }

    /// An older host knows of no losing, and will find that the processor never learned the leader.
    pub fn lose(&self) {
        // SAFETY: the node is live, and the entry is read only if the host's table reaches it.
        unsafe {
            if (*self.host()).size > offset_of!(abi::Host, lose) {
                ((*self.host()).lose)(self.0);
            }
        }
    }

    #[inline(always)]
    pub fn guard<T>(&self, body: impl FnOnce() -> Result<T, Box<Fault>>) -> Option<T> {
        // SAFETY: the node is live, and the reason outlives the call.
        guarded(body, |reason| unsafe { ((*self.host()).fail)(self.0, reason) })
    }
}
