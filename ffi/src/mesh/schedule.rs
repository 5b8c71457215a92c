//! Periodic jobs.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use rootmesh_core::Schedule;

use super::options::rootmesh_options;
use crate::arguments::{Text, array, change, duration, free, give_handle, need};
use crate::status::{Answer, rootmesh_status};

/// When the leader submits a periodic job. Each time slot is submitted once, whoever leads.
pub struct rootmesh_schedule(pub(super) Schedule);

fn set(schedule: Option<&mut rootmesh_schedule>, with: impl FnOnce(Schedule) -> Answer<Schedule>) -> rootmesh_status {
    change(schedule, "schedule", |schedule| with(schedule.0.clone()).map(|changed| schedule.0 = changed))
}

/// A slot at each multiple of an interval since 1970, so hourly slots are on the hour.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_every(
    milliseconds: u64,
    schedule: Option<&mut MaybeUninit<*mut rootmesh_schedule>>,
) -> rootmesh_status {
    give_handle(schedule, "schedule", || Ok(rootmesh_schedule(Schedule::every(duration(milliseconds))?)))
}

/// The slots of a cron expression, by default in UTC: five fields from minute to weekday, or six with the
/// second first.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_cron(
    expression: Text,
    schedule: Option<&mut MaybeUninit<*mut rootmesh_schedule>>,
) -> rootmesh_status {
    give_handle(schedule, "schedule", || Ok(rootmesh_schedule(Schedule::cron(expression.get("expression")?)?)))
}

/// Frees a schedule. The configs that it was added to keep their copies.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_free(schedule: Option<Box<rootmesh_schedule>>) {
    free(schedule);
}

/// Reads a cron expression by the clocks of an IANA time zone, such as "Europe/Berlin". A slot in an hour that they
/// skip or repeat runs once.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_set_timezone(
    schedule: Option<&mut rootmesh_schedule>,
    name: Text,
) -> rootmesh_status {
    set(schedule, |schedule| Ok(schedule.timezone(name.get("name")?)?))
}

/// Whether every slot is submitted, however late. By default, of several that are due only the latest is.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_set_catch_up(
    schedule: Option<&mut rootmesh_schedule>,
    catch_up: bool,
) -> rootmesh_status {
    set(schedule, |schedule| Ok(schedule.catch_up(catch_up)))
}

/// Whether a slot is submitted while the job of an earlier one is unfinished. Default: false.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_set_overlap(
    schedule: Option<&mut rootmesh_schedule>,
    overlap: bool,
) -> rootmesh_status {
    set(schedule, |schedule| Ok(schedule.overlap(overlap)))
}

/// The payload of each job. Default: empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_schedule_set_payload(
    schedule: Option<&mut rootmesh_schedule>,
    payload: *const c_void,
    length: usize,
) -> rootmesh_status {
    // SAFETY: the header requires `length` bytes.
    set(schedule, |schedule| Ok(schedule.payload(unsafe { array(payload.cast::<u8>(), length, "payload") }?)))
}

/// The options of each job.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_schedule_set_options(
    schedule: Option<&mut rootmesh_schedule>,
    options: Option<&rootmesh_options>,
) -> rootmesh_status {
    set(schedule, |schedule| Ok(schedule.options(need(options, "options")?.job.clone())))
}
