//! Pages of the list with a million kept jobs in SQLite, beside the query that one would write by hand.

use std::path::Path;
use std::time::UNIX_EPOCH;

use rootmesh_core::{Filter, JobState, Mesh};
use rootmesh_sqlite::Sqlite;
use rootmesh_sqlite::rusqlite::Connection;
use rootmesh_tests::bench::{Comparison, nanoseconds_per, quantile, wanted};

const JOBS: usize = 1_000_000;
const STATES: [JobState; 5] =
    [JobState::Waiting, JobState::Scheduled, JobState::Running, JobState::Failed, JobState::Succeeded];

/// Of 47 handlers and three priorities. A tenth wait, a tenth are scheduled, and a fifth have failed after two attempts.
/// The handler `rare` has only the oldest few.
fn fill(path: &Path) -> Connection {
    let db = Connection::open(Sqlite::open(path).unwrap().path()).unwrap();
    let now = UNIX_EPOCH.elapsed().unwrap().as_nanos();
    db.execute_batch(&format!(
        "WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < {JOBS}),
         jobs AS (SELECT id, CASE id % 10 WHEN 0 THEN 0 WHEN 1 THEN 1 WHEN 2 THEN 3 WHEN 3 THEN 3 ELSE 4 END AS state,
                      json_object('outcome', 'failed', 'message', 'no user ' || id || ' in the table of users') AS error,
                      '2026-01-01T00:00:00Z' AS at FROM ids)
         INSERT INTO rootmesh_jobs (id, handler, rank, accepted, uid, state, due, ended, error, errors, payload)
         SELECT id, iif(id < 50, 'rare', 'handler' || (id % 47)), id % 3, {now}, randomblob(16), state,
             iif(state = 1, {now} + 1e15, NULL), iif(state > 2, {now}, NULL), iif(state = 3, error, NULL),
             iif(state = 3, json_array(json_object('attempt', 1, 'at', at, 'error', json(error)),
                                       json_object('attempt', 2, 'at', at, 'error', json(error))), NULL),
             iif(state < 4, randomblob(200), NULL)
         FROM jobs;
         INSERT INTO rootmesh_counts VALUES ('last_id', '', {JOBS})"
    ))
    .unwrap();
    db
}

fn filters(limit: usize) -> Vec<Filter> {
    let plain = Filter::new().limit(limit);
    let errors = ["no user # in the table of users", "absent"].map(|error| plain.clone().error(error));
    let kinds = STATES.map(|state| plain.clone().state(state)).into_iter().chain(errors).chain([plain]);
    let named = |filter: Filter| ["handler7", "rare", "absent"].map(|name| filter.clone().handler(name));
    let kinds = kinds.flat_map(|filter| named(filter.clone()).into_iter().chain([filter]));
    kinds.flat_map(|filter| [JOBS + 1, JOBS / 2, 2000].map(|id| filter.clone().after(id.to_string()))).collect()
}

fn by_hand(db: &Connection, filter: &Filter) {
    let state = filter.state.and_then(|state| STATES.iter().position(|&other| other == state));
    let state =
        state.or(filter.error.as_ref().map(|_| 3)).map_or(String::new(), |state| format!("AND state = {state}"));
    let handler = filter.handler.as_ref().map_or(String::new(), |handler| format!("AND handler = '{handler}'"));
    let sql =
        format!("SELECT * FROM rootmesh_jobs WHERE id < ? {state} {handler} ORDER BY id DESC LIMIT {}", filter.limit);
    db.prepare(&sql).unwrap().query_map([&filter.after], |_| Ok(())).unwrap().for_each(Result::unwrap);
}

/// Milliseconds. Each filter counts with the median of three pages.
fn slowest(filters: &[Filter], list: impl Fn(&Filter)) -> f64 {
    let time = |filter| quantile(&mut [(); 3].map(|()| nanoseconds_per(1, || list(filter)) / 1e6), 0.5);
    filters.iter().map(time).fold(0.0, f64::max)
}

fn main() {
    if !wanted("listing") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jobs.db");
    let db = fill(&path);
    let mesh = Mesh::builder().workers(1).store(Sqlite::open(&path).unwrap()).start().unwrap();
    for limit in [100, 1000] {
        let filters = filters(limit);
        Comparison::new(format!("listing: the slowest of {} filters, {limit} jobs to a page", filters.len()), "ms")
            .with("rootmesh", || slowest(&filters, |filter| drop(mesh.jobs(filter).unwrap())))
            .with("a query by hand", || slowest(&filters, |filter| by_hand(&db, filter)))
            .run(1);
    }
    let mut total = 0;
    let time = nanoseconds_per(1, || total = mesh.failures(&Filter::new()).unwrap().total) / 1e6;
    println!("listing: grouping {total} failures takes {time:.0} ms");
}
