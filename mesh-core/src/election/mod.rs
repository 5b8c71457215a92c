//! Leader election: how to write an algorithm, the networks it runs on, and the hosts that run it.
//!
//! An author implements [`Protocol`] and [`Processor`], a pure state machine with typed messages. That gives an
//! [`Algorithm`], the trait object that users hold. It has two faces: [`Algorithm::elect`] takes a whole run with no
//! virtual call per message, and [`Algorithm::stepper`] takes single steps over canonical bytes.
//!
//! ```
//! use rootmesh_core::election::{Algorithm, Context, Needs, Network, Options, Port, Processor, Profile, Protocol, Site};
//! use serde::{Deserialize, Serialize};
//!
//! /// Every processor starts, and hears every id.
//! struct RollCall;
//!
//! #[derive(Clone, Serialize)]
//! struct Smallest(u64);
//!
//! #[derive(Serialize, Deserialize)]
//! enum Message {
//!     Present { id: u64 },
//! }
//!
//! impl Protocol for RollCall {
//!     type Processor = Smallest;
//!     fn profile(&self) -> Profile {
//!         Profile::new("roll-call", Needs::OneWayRing).needs_fifo()
//!     }
//!     fn processor(&self, site: &Site) -> Smallest {
//!         Smallest(site.id())
//!     }
//! }
//!
//! impl Processor for Smallest {
//!     type Message = Message;
//!     fn start(&mut self, node: &mut Context<Message>) {
//!         node.send(Port::NEXT, Message::Present { id: node.id() });
//!     }
//!     fn receive(&mut self, _from: Port, Message::Present { id }: Message, node: &mut Context<Message>) {
//!         self.0 = self.0.min(id);
//!         if id == node.id() {
//!             node.decide(self.0);
//!         } else {
//!             node.send(Port::NEXT, Message::Present { id });
//!         }
//!     }
//! }
//!
//! let election = RollCall.elect(&Network::ring([5, 2, 9])?, &Options::new())?;
//! assert_eq!((election.leader, election.messages), (2, 9));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod algorithm;
mod context;
mod delegate;
mod error;
mod eventful;
mod faults;
mod generator;
mod history;
mod judge;
mod links;
mod needs;
mod network;
mod options;
mod poll;
mod powers;
mod prefetch;
mod profile;
mod protocol;
mod recorder;
mod running;
mod safety;
mod services;
mod simulator;
mod site;
mod size;
mod sketch;
mod spanning_tree;
mod standing;
mod stepper;
mod stimulus;
mod tally;
mod threads;
mod trace;
mod wheel;

pub use algorithm::Algorithm;
pub use context::{Context, MAX_COINS, MAX_MESSAGE_BYTES};
#[doc(hidden)]
pub use delegate::simulate_for_host;
pub use error::{ElectionError, Fault, NetworkError, TreeFlaw};
pub use faults::Faults;
pub use generator::{Generator, Order};
pub use history::{History, Outcome, Reign, Vacancy};
pub use judge::{Election, Ending, judge};
pub use needs::{Needs, Winner};
pub use network::{Link, MAX_LINKS, MAX_PROCESSORS, Network};
pub use options::{Delays, MAX_THREADS, Options, Runner};
pub(crate) use poll::{Poll, Turn};
pub use profile::{Profile, Scale};
pub use protocol::{Processor, Protocol};
#[doc(hidden)]
pub use running::{Rules, Running};
#[doc(hidden)]
pub use safety::Safety;
#[doc(hidden)]
pub use services::Services;
pub use site::{LinkKey, LinkKeys, Port, Shape, Site};
pub use sketch::{PortMark, Sketch};
pub use spanning_tree::SpanningTree;
pub use stepper::{Effects, Sent, Stepper};
pub use stimulus::{Coin, MAX_TICKS, Stimulus, TICKS_PER_DELAY, TimerChange};
pub use tally::is_announcement;
#[doc(hidden)]
pub use trace::Milestones;
pub use trace::{
    LossCause, TRACE_VERSION, Trace, TraceEnd, TraceError, TraceEvent, TraceHeader, TraceLink, TraceNode, TraceSend,
    TraceStep, TraceTimer, TraceWriter,
};
