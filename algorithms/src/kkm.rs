//! Korach, Kutten and Moran, "A modular technique for the design of efficient distributed leader finding algorithms",
//! 1990. The network of its traversal, with FIFO links; any processor may win; at most (F + N) lg k + T messages.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::marker::PhantomData;

use rootmesh_core::election::{Context, Port, Processor, Profile, Protocol, Scale, Site, Sketch};
use serde::{Deserialize, Serialize};

use crate::logarithm::lg;
use crate::traversal::{Best, Traversal};

/// An election from any [`Traversal`]. Tokens annex processors as they traverse. Two of one level chase each other down
/// and merge into one of the next level, until a token completes its traversal.
///
/// ```
/// use rootmesh_algorithms::{Kkm, traversal::DepthFirst};
/// use rootmesh_core::election::{Algorithm, Generator, Options, Order};
///
/// let (cube, options) = (Generator::Hypercube(3).build(Order::Ascending, 0)?, Options::new().initiators([5]));
/// assert_eq!(Kkm::new().elect(&cube, &options)?.messages, 8);
/// assert_eq!(Kkm::over::<DepthFirst>().elect(&cube, &options)?.messages, 24);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Kkm<T = Best>(PhantomData<fn() -> T>);

#[derive(Clone, Serialize)]
pub struct State<T> {
    claim: Option<Claim<T>>,
    /// The traversal that spreads the result. It is kept apart, since slower tokens may still arrive.
    announcing: Option<T>,
}

/// The mark of the highest token that has annexed this processor.
#[derive(Clone, Serialize)]
struct Claim<T> {
    level: u8,
    owner: u64,
    /// The port on which that token last left, until a chase follows it.
    last: Option<Port>,
    /// Whether another token of this level waits here to merge.
    waiting: bool,
    traversal: T,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Annex { owner: u64, level: u8, hops: u64 },
    Chase { owner: u64, level: u8 },
    Announce { leader: u64, hops: u64 },
}

impl Kkm {
    /// KKM over the [`Best`] traversal for each network. Its name is `kkm`.
    pub fn new() -> Kkm {
        Kkm(PhantomData)
    }

    /// KKM over the traversal `T`. Its name is, for one, `kkm:tarry`.
    pub fn over<T: Traversal>() -> Kkm<T> {
        Kkm(PhantomData)
    }
}

impl Default for Kkm {
    fn default() -> Kkm {
        Kkm::new()
    }
}

impl<T: Traversal> Protocol for Kkm<T> {
    type Processor = State<T>;

    fn profile(&self) -> Profile {
        let name = if T::NAME == Best::NAME { "kkm".to_owned() } else { format!("kkm:{}", T::NAME) };
        let mut profile = Profile::new(name, T::NEEDS);
        profile.knows_neighbours = T::KNOWS_NEIGHBOURS;
        profile.needs_fifo().formula("(F + N) lg k + T")
    }

    fn processor(&self, _site: &Site) -> State<T> {
        State { claim: None, announcing: None }
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        Some((T::shared_moves(scale) + scale.nodes) * lg(scale.initiators) + T::moves(scale))
    }
}

impl<T: Traversal> State<T> {
    /// A token takes this processor, or is created here if it came `from` nowhere.
    fn annex(&mut self, owner: u64, level: u8, from: Option<Port>, hops: u64, node: &mut Context<Message>) {
        self.claim = Some(Claim { level, owner, last: None, waiting: false, traversal: T::first_visit(node, from) });
        self.move_on(from, hops, node);
    }

    fn move_on(&mut self, from: Option<Port>, hops: u64, node: &mut Context<Message>) {
        let Some(claim) = &mut self.claim else { return };
        let Claim { owner, level, .. } = *claim;
        claim.last = claim.traversal.next(node, from, hops);
        match claim.last {
            Some(port) => node.send(port, Message::Annex { owner, level, hops: hops + 1 }),
            None => self.announce(owner, None, 0, node),
        }
    }

    fn announce(&mut self, leader: u64, from: Option<Port>, hops: u64, node: &mut Context<Message>) {
        node.decide(leader);
        let traversal = self.announcing.get_or_insert_with(|| T::first_visit(node, from));
        if let Some(port) = traversal.next(node, from, hops) {
            node.send(port, Message::Announce { leader, hops: hops + 1 });
        }
    }
}

impl<T: Traversal> Processor for State<T> {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.annex(node.id(), 0, None, 0, node);
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        let (owner, level, hops, is_chase) = match message {
            Message::Annex { owner, level, hops } => (owner, level, hops, false),
            Message::Chase { owner, level } => (owner, level, 0, true),
            Message::Announce { leader, hops } => return self.announce(leader, Some(from), hops, node),
        };
        let Some(claim) = &mut self.claim else { return self.annex(owner, level, Some(from), hops, node) };
        match (level.cmp(&claim.level), claim.last) {
            (Less, _) => {}
            (Greater, _) => self.annex(owner, level, Some(from), hops, node),
            (Equal, _) if claim.waiting => self.annex(node.id(), level + 1, None, 0, node),
            (Equal, Some(_)) if !is_chase && owner == claim.owner => self.move_on(Some(from), hops, node),
            (Equal, Some(last)) if is_chase || owner > claim.owner => {
                claim.last = None;
                node.send(last, Message::Chase { owner, level });
            }
            (Equal, _) => claim.waiting = true,
        }
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        let Some(Claim { level, owner, waiting, .. }) = self.claim else { return };
        sketch.label = Some(format!("level {level}{}", if waiting { ", waiting" } else { "" }));
        sketch.group = Some(owner.to_string());
    }
}
