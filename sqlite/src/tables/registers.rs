//! The lease, shared limits, pauses, and how far each schedule has got.

use rootmesh_core::store::{Register, Revision, ScheduleName};
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::columns::{digest, json_at};

pub(super) fn name_of_schedule(schedule: &ScheduleName) -> String {
    let ScheduleName { handler, times, payload, twin } = schedule;
    let payload: String = digest(payload).iter().map(|byte| format!("{byte:02x}")).collect();
    serde_json::json!(["schedule", handler, times, payload, twin]).to_string()
}

fn name_of(register: &Register) -> String {
    match register {
        Register::Lease => "lease".to_owned(),
        Register::Schedule(schedule) => name_of_schedule(schedule),
        Register::Limits(handler) => serde_json::json!(["limits", handler]).to_string(),
        Register::Pauses => "pauses".to_owned(),
    }
}

pub fn read(db: &Connection, register: &Register) -> rusqlite::Result<Option<(Revision, Value)>> {
    let mut query = db.prepare_cached("SELECT revision, value FROM rootmesh_registers WHERE name = ?")?;
    let read =
        |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)? as u64, json_at(row, 1).ok().flatten().unwrap_or_default()));
    query.query_row([name_of(register)], read).optional()
}

pub fn swap(
    db: &Connection,
    register: &Register,
    after: Revision,
    value: &Value,
) -> rusqlite::Result<Option<Revision>> {
    if read(db, register)?.map_or(0, |(revision, _)| revision) != after {
        return Ok(None);
    }
    let values = (name_of(register), after as i64 + 1, value.to_string());
    db.prepare_cached("INSERT OR REPLACE INTO rootmesh_registers VALUES (?, ?, ?)")?
        .execute(values)
        .map(|_| Some(after + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Under another name, a schedule would forget how far it had got.
    #[test]
    fn a_schedules_name_is_that_of_format_1() {
        let schedule =
            ScheduleName { handler: "a\"".into(), times: "every 1s".into(), payload: b"abc".into(), twin: 1 };
        let payload = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(name_of_schedule(&schedule), format!(r#"["schedule","a\"","every 1s","{payload}",1]"#));
    }
}
