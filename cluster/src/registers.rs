//! The lease, the schedules, shared limits and pauses, as keys of the cluster's bucket.

use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use rootmesh_core::JobId;
use rootmesh_core::store::{Register, Revision, ScheduleName};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::Error;
use crate::ids::{derived_id, digest};
use crate::records::{decode, encode};
use crate::server::code;
use crate::session::Session;

/// The key of the pauses, and the subject on which each change to them is told.
pub(crate) const PAUSES: &str = "pauses";

pub(crate) fn key_of(register: &Register) -> String {
    match register {
        Register::Lease => "leader".to_owned(),
        Register::Schedule(name) => schedule_key(name),
        Register::Limits(handler) => format!("limits.{:016x}", digest(&[handler.as_bytes()])),
        Register::Pauses => PAUSES.to_owned(),
    }
}

pub(crate) fn schedule_key(ScheduleName { handler, times, payload, twin }: &ScheduleName) -> String {
    format!("slot.{:016x}.{twin}", digest(&[handler.as_bytes(), times.as_bytes(), payload]))
}

pub(crate) fn slot_id(schedule_key: &str, time: SystemTime, round: Option<u64>) -> JobId {
    let (key, time) = (schedule_key.as_bytes(), time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos());
    match round {
        None => derived_id(&[key, &time.to_le_bytes()]),
        Some(round) => derived_id(&[key, &time.to_le_bytes(), &round.to_le_bytes()]),
    }
}

/// A schedule's record need not name the job of its last slot, whose id follows from the rest.
fn with_job(key: &str, mut record: Value) -> Value {
    #[derive(Deserialize)]
    struct LastSlot {
        #[serde(with = "humantime_serde")]
        served_until: SystemTime,
        round: Option<u64>,
        job: Option<JobId>,
    }
    if let Ok(LastSlot { served_until, round, job: None }) = LastSlot::deserialize(&record) {
        record["job"] = slot_id(key, served_until, round).0.into();
    }
    record
}

impl Session {
    pub async fn read_register(&self, key: &str) -> Result<Option<(Revision, Value)>, Error> {
        let (Session { server, names, .. }, subject) = (self, self.names.key(key));
        let stored = server.patiently(|| server.last(&names.lead, &subject)).await;
        let Some(stored) = stored.map_err(|failure| failure.during(format!("read {subject}")))? else {
            return Ok(None);
        };
        let value = match decode::<Map<String, Value>>(&stored.bytes) {
            Ok((record, _)) => with_job(key, record.into()),
            Err(cause) => {
                server.complaints.note(format!("{subject} cannot be read, because {cause}"));
                Value::Null
            }
        };
        Ok(Some((stored.sequence, value)))
    }

    pub async fn swap_register(&self, key: &str, after: Revision, value: &Value) -> Result<Option<Revision>, Error> {
        let Session { server, names, .. } = self;
        match server.store(server.to_bucket(names.key(key)), encode(value, &[]), Some(after)).await {
            Ok(revision) => {
                if value.get("holder").is_some_and(Value::is_null) {
                    server.tell(names.subject("vacated"), Bytes::new()).await;
                }
                if key == PAUSES {
                    server.tell(names.subject(PAUSES), encode(value, &[])).await;
                }
                Ok(Some(revision))
            }
            Err(failure) if failure.is(code::WRONG_SEQUENCE) => Ok(None),
            Err(failure) => Err(failure.during(format!("write {}", names.key(key)))),
        }
    }
}
