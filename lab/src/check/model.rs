//! The state of a whole network, and the deliveries that change it.

use std::ops::Range;

use rootmesh_core::election::{Needs, Port};

use super::cases::Case;
use super::locals::{Effect, Locals, Step};
use super::queues::{EMPTY, Queues};
use super::run::Event;
use super::store::Store;

/// One direction of a link.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub from: usize,
    pub to: usize,
    /// The port of arrival.
    pub port: Port,
}

/// The channels, by the processor that they lead to; and for each processor, and one more, where its own begin.
pub(super) fn channels(case: &Case) -> (Vec<Channel>, Vec<usize>) {
    let (network, one_way) = (case.network, case.profile.needs == Needs::OneWayRing);
    let (mut channels, mut first_channel) = (Vec::new(), vec![0]);
    for to in 0..network.nodes() {
        let ports = network.site(to).ports().filter(|&port| !one_way || port == Port::PREV);
        channels.extend(ports.map(|port| Channel { from: network.far_end(to, port).0, to, port }));
        first_channel.push(channels.len());
    }
    (channels, first_channel)
}

/// The delivery of the message at `place` in a channel's queue.
#[derive(Clone, Copy, Default)]
pub(super) struct Delivery {
    pub channel: u32,
    pub place: u32,
}

/// A step broke the rules of the model, or made a second leader. A replay finds the words for it.
pub(super) struct Broken;

/// A state's slots hold, for each processor in turn, its own state and then the queue of each channel into it.
pub(super) struct Model<'a> {
    pub case: &'a Case<'a>,
    pub channels: Vec<Channel>,
    pub store: Store,
    /// The channel that was last sent on or delivered from.
    pub last_channel: usize,
    pub one_way: bool,
    first_channel: Vec<usize>,
    pub locals: Locals<'a>,
    queues: Queues,
}

impl<'a> Model<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        let network = case.network;
        let one_way = case.profile.needs == Needs::OneWayRing;
        let (channels, first_channel) = channels(case);
        let queues = Queues::new(case.fifo);
        let (store, locals) = (Store::new(network.nodes() + channels.len()), Locals::new(network));
        Model { case, channels, store, last_channel: 0, one_way, first_channel, locals, queues }
    }

    /// Creates the processors and starts the initiators. Returns the own messages that they send.
    ///
    /// An initiator starts before it receives anything, and a start touches only its own state and the far ends of its
    /// own queues. So any run can be reordered, with the same outcome, to begin with all the starts.
    pub fn begin(&mut self) -> Result<u64, Broken> {
        let case = self.case;
        for node in 0..case.network.nodes() {
            let local = self.locals.create(case.algorithm, node).map_err(|_| Broken)?;
            self.store.set(self.slot_of_node(node), local);
        }
        case.starters().try_fold(0, |own, node| {
            let effect = self.locals.start(node, self.local(node)).map_err(|_| Broken)?;
            Ok(own + u64::from(self.apply(node, &effect)?))
        })
    }

    /// A model for another of `threads` threads, in the same state. Call it just after [`Model::begin`].
    pub fn share(&mut self, threads: usize) -> Model<'a> {
        let (store, locals, queues) = (self.store.share(threads), self.locals.share(), self.queues.share());
        let (channels, first_channel) = (self.channels.clone(), self.first_channel.clone());
        Model { store, locals, queues, channels, first_channel, ..*self }
    }

    /// Edits the current state. Returns the own messages that the step sends.
    #[inline]
    pub fn deliver(&mut self, Delivery { channel, place }: Delivery) -> Result<u32, Broken> {
        let channel = channel as usize;
        let Channel { to, port, .. } = self.channels[channel];
        let (slot, place) = (self.slot_of_channel(channel), place as usize);
        let queue = self.store.get(slot);
        let message = self.queues.get(queue)[place];
        self.store.set(slot, self.queues.without(queue, place));
        self.last_channel = channel;
        let effect =
            self.locals.receive(to, Step { local: self.local(to), from: port, message }).map_err(|_| Broken)?;
        self.apply(to, &effect)
    }

    /// What `delivery` would be to its processor now.
    pub fn step_of(&self, Delivery { channel, place }: Delivery) -> Step {
        let Channel { to, port, .. } = self.channels[channel as usize];
        Step { local: self.local(to), from: port, message: self.queue(channel as usize)[place as usize] }
    }

    pub fn channels_into(&self, node: usize) -> Range<usize> {
        self.first_channel[node]..self.first_channel[node + 1]
    }

    #[inline]
    pub fn is_empty(&self, channel: usize) -> bool {
        self.store.get(self.slot_of_channel(channel)) == EMPTY
    }

    /// Adds each distinct delivery that `channel` can make now, the oldest or lowest message last.
    #[inline]
    pub fn offer(&self, channel: usize, deliveries: &mut Vec<Delivery>) {
        let delivery = |place: usize| Delivery { channel: channel as u32, place: place as u32 };
        if self.case.fifo {
            // Pushing and taking back costs less than a branch that cannot be predicted.
            deliveries.push(delivery(0));
            deliveries.truncate(deliveries.len() - usize::from(self.is_empty(channel)));
        } else {
            let queue = self.queue(channel);
            let distinct = (0..queue.len()).rev().filter(|&place| place == 0 || queue[place] != queue[place - 1]);
            deliveries.extend(distinct.map(delivery));
        }
    }

    /// Whether the current state, which is silent, is a right ending.
    pub fn ends_well(&self) -> bool {
        let Case { network, profile, initiators, bound, .. } = self.case;
        let endings: Vec<_> = (0..network.nodes()).map(|node| self.locals.ending(self.local(node)).clone()).collect();
        profile.judge(network, initiators, *bound, &endings).is_ok()
    }

    pub fn is_silent(&self) -> bool {
        (0..self.channels.len()).all(|channel| self.is_empty(channel))
    }

    /// The starts and then a path of states and deliveries, in terms that hold outside this model.
    #[cold]
    pub fn events(&mut self, path: impl Iterator<Item = (u32, Delivery)>) -> Vec<Event> {
        let starts = self.case.starters().map(|node| Event { node, arrival: None });
        let deliveries = path.map(|(state, Delivery { channel, place })| {
            self.store.restore(state);
            let Channel { to, port, .. } = self.channels[channel as usize];
            let message = self.locals.message(self.queue(channel as usize)[place as usize]);
            Event { node: to, arrival: Some((port, message.to_vec())) }
        });
        starts.chain(deliveries).collect()
    }

    pub fn memory(&self) -> usize {
        self.store.memory() + self.locals.memory() + self.queues.memory() + size_of_val(&*self.channels)
    }

    #[inline]
    fn apply(&mut self, node: usize, effect: &Effect) -> Result<u32, Broken> {
        let network = self.case.network;
        if effect.takes_lead && (0..network.nodes()).any(|other| self.locals.leads(other, self.local(other))) {
            return Err(Broken);
        }
        if effect.local != self.local(node) {
            self.store.set(self.slot_of_node(node), effect.local);
        }
        for sends in self.locals.sends(effect).chunk_by(|a, b| a.0 == b.0) {
            let (to, port) = network.far_end(node, sends[0].0);
            self.last_channel = self.first_channel[to] + if self.one_way { 0 } else { port.index() };
            let slot = self.slot_of_channel(self.last_channel);
            self.store.set(slot, self.queues.with(self.store.get(slot), sends, &self.locals.messages));
        }
        Ok(effect.own)
    }

    fn local(&self, node: usize) -> u32 {
        self.store.get(self.slot_of_node(node))
    }

    pub fn queue(&self, channel: usize) -> &[u32] {
        self.queues.get(self.store.get(self.slot_of_channel(channel)))
    }

    fn slot_of_node(&self, node: usize) -> usize {
        self.first_channel[node] + node
    }

    fn slot_of_channel(&self, channel: usize) -> usize {
        channel + self.channels[channel].to + 1
    }
}
