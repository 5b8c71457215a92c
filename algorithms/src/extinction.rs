//! Extinction, as in Tel, "Introduction to Distributed Algorithms", 1994. The network of its wave; the smallest
//! initiator wins; at most kM messages, where one wave costs M.

use std::marker::PhantomData;

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Sketch, Winner};
use serde::{Deserialize, Serialize};

use crate::announce;
use crate::wave::{Wave, WaveContext};

/// An election from any centralized [`Wave`]. Every initiator starts one, and a processor only ever moves to the wave
/// of a smaller initiator. So only the smallest one's wave decides. With one initiator it is that wave alone.
///
/// ```
/// use rootmesh_algorithms::{Echo, Extinction, TourWave, traversal::Tarry};
/// use rootmesh_core::election::{Algorithm, Generator, Options, Order};
///
/// let network = Generator::Complete(5).build(Order::Ascending, 0)?;
/// let options = Options::new().initiators([4]);
/// assert_eq!(Extinction::<Echo>::new().elect(&network, &options)?.messages, 20);
/// assert_eq!(Extinction::<TourWave<Tarry>>::new().elect(&network, &options)?.leader, 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Extinction<W> {
    is_one_way: bool,
    wave: PhantomData<fn() -> W>,
}

#[derive(Clone, Serialize)]
pub struct State<W> {
    /// The initiator of the wave that this processor is in.
    tag: Option<u64>,
    wave: W,
    #[serde(skip)]
    is_one_way: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Message<M> {
    Wave { tag: u64, message: M },
    Announce { leader: u64 },
}

impl<W: Wave> Extinction<W> {
    /// Extinction over `W`, named after it: `echo-extinction` for `echo`.
    pub fn new() -> Self {
        Extinction { is_one_way: W::profile().needs == Needs::OneWayRing, wave: PhantomData }
    }
}

impl<W: Wave> Default for Extinction<W> {
    fn default() -> Self {
        Extinction::new()
    }
}

impl<W: Wave> Protocol for Extinction<W> {
    type Processor = State<W>;

    fn profile(&self) -> Profile {
        let mut profile = W::profile().winner(Winner::SmallestInitiator);
        profile.name = format!("{}-extinction", profile.name).into();
        profile.formula = profile.formula.map(|one_wave| match one_wave.contains(' ') {
            true => format!("({one_wave})k").into(),
            false => format!("{one_wave}k").into(),
        });
        profile
    }

    fn processor(&self, site: &Site) -> State<W> {
        State { tag: None, wave: W::fresh(site), is_one_way: self.is_one_way }
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        W::messages(scale).map(|one_wave| one_wave.saturating_mul(scale.initiators))
    }
}

impl<W: Wave> State<W> {
    #[inline]
    fn step_wave(
        &mut self,
        tag: u64,
        node: &mut Context<Message<W::Message>>,
        step: impl FnOnce(&mut W, &mut WaveContext<W::Message>),
    ) {
        let site = **node;
        let send = |port, message| node.send(port, Message::Wave { tag, message });
        if WaveContext::run(site, send, |node| step(&mut self.wave, node)) {
            self.announce(None, tag, node);
        }
    }

    fn announce(&self, from: Option<Port>, leader: u64, node: &mut Context<Message<W::Message>>) {
        match self.is_one_way {
            true => announce::round_the_ring(node, leader, Message::Announce { leader }),
            false => announce::flood(node, from, leader, || Message::Announce { leader }),
        }
    }
}

impl<W: Wave> Processor for State<W> {
    type Message = Message<W::Message>;

    fn start(&mut self, node: &mut Context<Self::Message>) {
        self.tag = Some(node.id());
        self.step_wave(node.id(), node, W::start);
    }

    #[inline]
    fn receive(&mut self, from: Port, message: Self::Message, node: &mut Context<Self::Message>) {
        match message {
            Message::Wave { tag, message } => {
                if self.tag.is_none_or(|current| tag < current) {
                    (self.tag, self.wave) = (Some(tag), W::fresh(node));
                }
                if self.tag == Some(tag) {
                    self.step_wave(tag, node, |wave, node| wave.receive(from, message, node));
                }
            }
            Message::Announce { leader } => self.announce(Some(from), leader, node),
        }
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        sketch.group = self.tag.map(|tag| tag.to_string());
    }
}
