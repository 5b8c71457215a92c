//! What a host keeps for a processor that has timers, chance, stable state or terms.

use fastrand::Rng;

use super::stimulus::{Coin, TimerChange};

/// A host's side of a [`Context`](super::Context), which has checked declarations and limits before it calls.
pub trait Services: 'static {
    /// Sets a timer, or with `None` cancels it.
    fn timer(&mut self, name: &'static str, ticks: Option<u64>);
    /// A value below `n`, which is not 0.
    fn choose(&mut self, n: u32) -> u32;
    /// Replaces the stable state.
    fn save(&mut self, bytes: &[u8]);
    /// The stable state.
    fn saved(&mut self) -> Option<Vec<u8>>;
    /// The current term.
    fn term(&mut self) -> u64;
    /// The processor names no leader any more, and may have entered a higher term.
    fn withdraw(&mut self, new_term: Option<u64>);
}

/// Keeps the coins from following the delays, which come from the same seed.
const COINS_STREAM: u64 = 0xA076_1D64_78BD_642F;

/// The services of every host in this crate, for one processor.
#[derive(Clone)]
pub(super) struct Kit {
    pub term: u64,
    pub saved: Option<Vec<u8>>,
    /// Of the step under way, by name.
    pub timers: Vec<TimerChange>,
    /// Of the step under way.
    pub coins: Vec<Coin>,
    /// How the step's coins are to fall, unless they are left to chance.
    pub script: Option<Vec<u32>>,
    rng: Rng,
}

impl Kit {
    /// Each processor has a stream of its own, so that its coins do not depend on the order of others' steps.
    pub fn new(seed: u64, processor: u64) -> Kit {
        let scrambled = |seed| Rng::with_seed(seed).u64(..);
        let rng = Rng::with_seed(scrambled(scrambled(seed ^ COINS_STREAM) ^ processor));
        Kit { term: 0, saved: None, timers: Vec::new(), coins: Vec::new(), script: None, rng }
    }

    pub fn begin_step(&mut self, script: Option<&[u32]>) {
        self.timers.clear();
        self.coins.clear();
        self.script = script.map(<[u32]>::to_vec);
    }
}

impl Services for Kit {
    fn timer(&mut self, name: &'static str, ticks: Option<u64>) {
        match self.timers.binary_search_by_key(&name, |change| change.name) {
            Ok(place) => self.timers[place].ticks = ticks,
            Err(place) => self.timers.insert(place, TimerChange { name, ticks }),
        }
    }

    fn choose(&mut self, n: u32) -> u32 {
        let value = match &self.script {
            Some(script) => script.get(self.coins.len()).map_or(0, |value| value % n),
            None => self.rng.u32(..n),
        };
        self.coins.push(Coin { value, of: n });
        value
    }

    fn save(&mut self, bytes: &[u8]) {
        self.saved = Some(bytes.to_vec());
    }

    fn saved(&mut self) -> Option<Vec<u8>> {
        self.saved.clone()
    }

    fn term(&mut self) -> u64 {
        self.term
    }

    fn withdraw(&mut self, new_term: Option<u64>) {
        self.term = new_term.unwrap_or(self.term);
    }
}
