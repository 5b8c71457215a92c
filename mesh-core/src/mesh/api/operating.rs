//! What an operator does to handlers and schedules.

use super::handle::Mesh;
use super::stored::Intent;
use crate::mesh::dispatch::routing;
use crate::mesh::error::Error;
use crate::mesh::ids::JobId;
use crate::mesh::store::{Keeper, Planned, ScheduleStatus};

impl Mesh {
    /// Starts no more attempts of a handler's jobs until [`Mesh::resume`]. Jobs are still accepted, running ones go on, and
    /// deadlines still count. A shutdown does not wait for the jobs that a pause holds back, but does for a job
    /// that waits for one of them.
    ///
    /// With a store it holds in all of its processes, and through restarts.
    ///
    /// ```
    /// use rootmesh_core::Mesh;
    ///
    /// let mesh = Mesh::builder().handler("mail", |_job| Ok(b"sent".to_vec())).start()?;
    /// mesh.pause("mail")?;
    /// let ticket = mesh.submit("mail", "letter")?;
    /// assert!(mesh.snapshot().by_handler["mail"].paused);
    /// mesh.resume("mail")?;
    /// assert_eq!(ticket.wait()?, b"sent");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn pause(&self, handler: &str) -> Result<(), Error> {
        self.set_paused(handler, true)
    }

    /// Ends a [pause](Mesh::pause), if there is one.
    pub fn resume(&self, handler: &str) -> Result<(), Error> {
        self.set_paused(handler, false)
    }

    fn set_paused(&self, handler: &str, is_on: bool) -> Result<(), Error> {
        let shared = self.usable()?;
        match Keeper::of(shared).link.get() {
            Some(link) => link.set_paused(shared, handler, is_on),
            None => {
                routing::route_each(shared, shared.handlers.get(shared.handlers.find(handler)?).pause.set(is_on));
                Ok(())
            }
        }
    }

    /// Its schedules in the order in which they were added, each with its last slot and its next, whoever leads.
    pub fn schedules(&self) -> Result<Vec<ScheduleStatus>, Error> {
        let link = Keeper::of(self.usable()?).link.get();
        let status = |(place, planned): (usize, &Planned)| {
            Ok(planned.status(
                link.map_or_else(|| Ok(*planned.last.lock()), |link| link.last_slot(place, &planned.schedule))?,
            ))
        };
        self.planned()?.iter().enumerate().map(status).collect()
    }

    /// Submits a job now with the payload and options of a schedule, whose `id` is its place in [`Mesh::schedules`]. It
    /// returns the job's id, to [collect](Mesh::collect). The job stands for no slot, and so holds none back.
    pub fn run_schedule(&self, id: usize) -> Result<JobId, Error> {
        let all = self.planned()?;
        let Planned { handler, schedule, .. } = all.get(id).ok_or(Error::UnknownSchedule { id, count: all.len() })?;
        let mesh = self.with(schedule.options.clone());
        let accepted = mesh.submit_kept(handler, schedule.payload.clone().into(), Intent::bounded())?.wait()?;
        Ok(accepted.into_ticket().id())
    }

    fn planned(&self) -> Result<&[Planned], Error> {
        Ok(Keeper::of(self.usable()?).agenda.get().map_or(&[], Vec::as_slice))
    }
}
