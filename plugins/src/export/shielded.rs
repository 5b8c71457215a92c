//! An algorithm as the plugin's own simulator runs it: the same, but a panic in a state's destructor harms nothing.
//! Otherwise the destructors of two states could panic in turn, which ends the process.

use std::mem::ManuallyDrop;

use rootmesh_core::election::{Context, Port, Processor, Profile, Protocol, Site};
use rootmesh_core::internal::catch;
use serde::{Serialize, Serializer};

pub struct Shielded<P: 'static>(pub &'static P);

#[derive(Clone)]
pub struct State<S>(ManuallyDrop<S>);

impl<P: Protocol> Protocol for Shielded<P> {
    type Processor = State<P::Processor>;

    fn profile(&self) -> Profile {
        self.0.profile()
    }

    fn processor(&self, site: &Site) -> Self::Processor {
        State(ManuallyDrop::new(self.0.processor(site)))
    }
}

/// Only what a run with no trace, timers or faults calls.
impl<S: Processor> Processor for State<S> {
    type Message = S::Message;

    #[inline(always)]
    fn start(&mut self, node: &mut Context<S::Message>) {
        self.0.start(node);
    }

    #[inline(always)]
    fn receive(&mut self, from: Port, message: S::Message, node: &mut Context<S::Message>) {
        self.0.receive(from, message, node);
    }

    #[inline(always)]
    fn kind(message: &S::Message) -> &'static str {
        S::kind(message)
    }

    fn put_aside(&self) -> usize {
        self.0.put_aside()
    }

    fn tree_ports(&self) -> Option<Vec<Port>> {
        self.0.tree_ports()
    }
}

impl<S: Serialize> Serialize for State<S> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        self.0.serialize(serializer)
    }
}

impl<S> Drop for State<S> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the state again.
        let _ = catch(|| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}
