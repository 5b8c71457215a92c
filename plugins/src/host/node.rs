//! What a plugin is handed for one call about a processor.

use rootmesh_core::election::{Context, Site, Sketch};

use super::message::Message;
use super::plugin::Plugin;
use crate::abi;

/// The id that each processor of an anonymous algorithm is told.
pub const ANONYMOUS_ID: u64 = 0;

/// What a processor can reach during one call.
pub enum Reach<'a, 'b> {
    /// It is being created.
    Site(&'a Site<'b>),
    /// It takes a step.
    Context(&'a mut Context<'b, Message>),
    /// It is being drawn.
    Sketch(&'a Site<'b>, &'a mut Sketch),
}

/// What the pointer that a plugin gets really points to.
#[repr(C)]
pub struct Node<'a, 'b> {
    shared: abi::Node,
    pub plugin: &'static Plugin,
    pub reach: Reach<'a, 'b>,
    pub failure: Option<String>,
    /// How often `choose` was called after the step had failed.
    pub late_draws: u32,
}

impl<'b> Reach<'_, 'b> {
    #[inline]
    pub fn site(&self) -> &Site<'b> {
        match self {
            Reach::Site(site) | Reach::Sketch(site, _) => site,
            Reach::Context(context) => context,
        }
    }
}

impl<'a, 'b> Node<'a, 'b> {
    /// Makes `call` with a node that lives until it returns. Gives why it failed, if it did.
    #[inline(always)]
    pub fn lend(plugin: &'static Plugin, reach: Reach<'a, 'b>, call: impl FnOnce(*mut abi::Node)) -> Option<String> {
        let site = reach.site();
        let shared = abi::Node {
            size: size_of::<abi::Node>(),
            host: plugin.host,
            data: plugin.entries.data,
            id: if plugin.profile.anonymous { ANONYMOUS_ID } else { site.id() },
            degree: site.degree(),
            shape: site.shape().into(),
        };
        let mut node = Node { shared, plugin, reach, failure: None, late_draws: 0 };
        call((&raw mut node).cast());
        node.failure
    }

    /// # Safety
    /// `node` is the pointer that [`Node::lend`] made for the call in progress.
    #[inline]
    pub unsafe fn behind(node: *mut abi::Node) -> &'a mut Node<'a, 'b> {
        // SAFETY: the caller's promise, and `shared` is the first field.
        unsafe { &mut *node.cast() }
    }

    /// Refuses what only a step may do. `deed` says what was done, and `remedy` what to do instead.
    #[cold]
    pub fn refuse_outside_step(&mut self, deed: &str, remedy: &str) -> bool {
        let entry = if let Reach::Sketch(..) = self.reach { "sketch" } else { "create" };
        self.refuse(|| format!("{deed} `{entry}`; {remedy} `start`"))
    }

    /// Notes the first failure, and returns false.
    #[cold]
    pub fn refuse(&mut self, reason: impl FnOnce() -> String) -> bool {
        self.failure.get_or_insert_with(reason);
        false
    }
}
