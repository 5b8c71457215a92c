//! Which handlers are paused, in all the processes of a store.
//!
//! They stand in one register. A mesh reads it before it takes any job, and its store tells it of each change.

use std::collections::BTreeSet;
use std::time::UNIX_EPOCH;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reply::Answer;
use super::seam::{Register, Store};
use crate::mesh::dispatch::routing;
use crate::mesh::error::{Error, StoreError};
use crate::mesh::state::Shared;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    handlers: BTreeSet<String>,
    /// Orders the records, which may be heard in any order. It is about the milliseconds since 1970, so unlike a revision
    /// it still rises after the store has lost writes.
    changed: u64,
}

/// The latest record that this mesh has heard of.
#[derive(Default)]
pub(crate) struct Pauses(Mutex<Record>);

impl Pauses {
    /// Those that this mesh lacks too.
    pub fn handlers(&self) -> BTreeSet<String> {
        self.0.lock().handlers.clone()
    }

    /// Returns whether it was news.
    pub(super) fn handle_record(&self, shared: &Shared, value: &Value) -> bool {
        let mut known = self.0.lock();
        let Some(record) = Record::deserialize(value).ok().filter(|record| record.changed > known.changed) else {
            return false;
        };
        let freed = shared.handlers.iter().flat_map(|entry| entry.pause.set(record.handlers.contains(&*entry.name)));
        let freed = freed.collect();
        *known = record;
        drop(known);
        routing::route_each(shared, freed);
        true
    }

    pub(super) fn read(&self, shared: &Shared, store: &dyn Store) -> Result<(), Error> {
        let stored = Answer::to(|reply| store.read(&Register::Pauses, reply)).wait()?;
        stored.into_iter().for_each(|(_, value)| _ = self.handle_record(shared, &value));
        Ok(())
    }

    pub(super) fn write(&self, shared: &Shared, store: &dyn Store, handler: &str, is_on: bool) -> Result<(), Error> {
        loop {
            let (revision, value) =
                Answer::to(|reply| store.read(&Register::Pauses, reply)).wait()?.unwrap_or_default();
            let (stored, known) = (Record::deserialize(&value).unwrap_or_default(), self.0.lock().clone());
            let Record { mut handlers, changed } = if stored.changed >= known.changed { stored } else { known };
            handlers.remove(handler);
            handlers.extend(is_on.then(|| handler.to_owned()));
            let changed = changed.saturating_add(1).max(UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64);
            let value = serde_json::to_value(Record { handlers, changed }).map_err(StoreError::unavailable)?;
            if Answer::to(|reply| store.swap(&Register::Pauses, revision, value.clone(), reply)).wait()?.is_some() {
                self.handle_record(shared, &value);
                store.wake();
                return Ok(());
            }
        }
    }
}
