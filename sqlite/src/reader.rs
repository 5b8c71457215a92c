//! The thread that finds and lists jobs. It has a connection of its own, so that looking holds up no commit.

use std::sync::mpsc::Receiver;

use rootmesh_core::store::Reply;
use rootmesh_core::{Error, Filter, JobId, Page, StoredJob};
use rusqlite::Connection;

use crate::file::{Location, patiently};
use crate::tables::listing;

pub(crate) enum Question {
    Find(JobId, Reply<StoredJob>),
    List(Filter, Reply<Page>),
}

pub(crate) fn answer(db: &Connection, location: &Location, questions: Receiver<Question>) {
    for question in questions {
        match question {
            Question::Find(id, reply) => {
                let job = in_snapshot(db, location, || listing::find(db, id));
                reply.send(job.and_then(|job| job.ok_or(Error::UnknownJob { id })));
            }
            Question::List(filter, reply) => {
                reply.send(
                    filter.below().and_then(|below| in_snapshot(db, location, || listing::list(db, &filter, below))),
                );
            }
        }
    }
}

fn in_snapshot<T>(db: &Connection, location: &Location, read: impl Fn() -> rusqlite::Result<T>) -> Result<T, Error> {
    let answer = patiently(|| db.unchecked_transaction().and_then(|_snapshot| read()));
    answer.map_err(|error| location.error(error).into())
}
