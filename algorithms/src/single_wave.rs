//! One centralized wave, run alone. The network of its wave; the one initiator wins; M messages.

use std::marker::PhantomData;

use rootmesh_core::election::{Context, Port, Processor, Profile, Protocol, Scale, Site, Sketch, Winner};
use serde::Serialize;

use crate::wave::{Wave, WaveContext};

/// A [`Wave`] from one initiator, which leads once the wave decides. The others have lost as soon as it reaches them,
/// and the ports on which it first did make a spanning tree.
///
/// ```
/// use rootmesh_algorithms::{Echo, SingleWave};
/// use rootmesh_core::election::{Algorithm, Generator, Options, Order};
///
/// let network = Generator::Complete(5).build(Order::Ascending, 0)?;
/// let election = SingleWave::<Echo>::new().elect(&network, &Options::new().initiators([4]))?;
/// assert_eq!((election.leader, election.messages, election.announcements), (4, 20, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SingleWave<W>(PhantomData<fn() -> W>);

#[derive(Clone, Serialize)]
pub struct State<W> {
    is_initiator: bool,
    parent: Option<Port>,
    wave: W,
}

impl<W: Wave> SingleWave<W> {
    /// The wave `W`, under its own name.
    pub fn new() -> Self {
        SingleWave(PhantomData)
    }
}

impl<W: Wave> Default for SingleWave<W> {
    fn default() -> Self {
        SingleWave::new()
    }
}

impl<W: Wave> Protocol for SingleWave<W> {
    type Processor = State<W>;

    fn profile(&self) -> Profile {
        W::profile().centralized().may_lose().winner(Winner::SmallestInitiator)
    }

    fn processor(&self, site: &Site) -> State<W> {
        State { is_initiator: false, parent: None, wave: W::fresh(site) }
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        W::messages(scale)
    }

    /// A wave has no use for ids, so every order costs the same.
    fn worst_order(&self, _scale: Scale) -> Option<Vec<u64>> {
        Some(vec![1])
    }
}

fn step_wave<M>(node: &mut Context<M>, step: impl FnOnce(&mut WaveContext<M>)) {
    if WaveContext::run(**node, |port, message| node.send(port, message), step) {
        node.decide(node.id());
    }
}

impl<W: Wave> Processor for State<W> {
    type Message = W::Message;

    fn start(&mut self, node: &mut Context<W::Message>) {
        self.is_initiator = true;
        step_wave(node, |node| self.wave.start(node));
    }

    fn receive(&mut self, from: Port, message: W::Message, node: &mut Context<W::Message>) {
        if !self.is_initiator && node.lose() {
            self.parent = Some(from);
        }
        step_wave(node, |node| self.wave.receive(from, message, node));
    }

    fn tree_ports(&self) -> Option<Vec<Port>> {
        Some(Vec::from_iter(self.parent))
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        if let Some(parent) = self.parent {
            sketch.mark(parent, "branch");
        }
    }
}
