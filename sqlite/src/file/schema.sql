-- Format 1. Times are nanoseconds since 1970.
CREATE TABLE rootmesh_jobs (
    id          INTEGER PRIMARY KEY,
    state       INTEGER NOT NULL,           -- 0 waiting, 1 scheduled, 2 running, 3 failed, 4 succeeded, 5 following others
    handler     TEXT NOT NULL,
    rank        INTEGER NOT NULL,           -- 0 high priority, 1 normal, 2 low
    due         INTEGER,                    -- While it is scheduled
    holder      INTEGER,                    -- The number of a member, while it is running
    deaths      INTEGER NOT NULL DEFAULT 0,
    begun       INTEGER NOT NULL DEFAULT 0, -- Whether its holder has started it after a death
    attempts    INTEGER NOT NULL DEFAULT 0,
    accepted    INTEGER NOT NULL,           -- For a step, it moves to when its last input ended
    ended       INTEGER,
    ending      INTEGER,                    -- Numbers the jobs in the order of their ends
    shelf       INTEGER,                    -- It is kept for 0 its result, 1 its failure, 2 its key or token
    bytes       INTEGER,                    -- What it counts for on its shelf
    claimed     INTEGER,                    -- Until when its key or token holds, once it has ended
    uid         BLOB NOT NULL,
    token       BLOB,
    key         ANY,                        -- Text, or the SHA-256 of a schedule's slot
    fingerprint BLOB,                       -- The SHA-256 of the payload, if it has a key
    slot_time   INTEGER,
    slot_epoch  INTEGER,
    retry_of    INTEGER,
    retried_as  INTEGER,
    options     TEXT,                       -- JSON, if any is set
    errors      TEXT,                       -- JSON, if an attempt has failed
    error       TEXT,                       -- JSON, if the job has
    payload     BLOB,                       -- If it is small
    result      BLOB                        -- Padding, while it is unfinished
) STRICT;
CREATE INDEX rootmesh_lanes ON rootmesh_jobs (state, handler, rank);
CREATE INDEX rootmesh_due ON rootmesh_jobs (due) WHERE due IS NOT NULL;
CREATE INDEX rootmesh_shelves ON rootmesh_jobs (shelf, ending) WHERE shelf IS NOT NULL;
CREATE UNIQUE INDEX rootmesh_keys ON rootmesh_jobs (handler, key) WHERE key IS NOT NULL;

-- Large payloads, which a change of state should not write again.
CREATE TABLE rootmesh_payloads (id INTEGER PRIMARY KEY, payload BLOB NOT NULL) STRICT;

-- The jobs in state 5, each with how many of its inputs have no result yet.
CREATE TABLE rootmesh_steps (id INTEGER PRIMARY KEY, is_list INTEGER NOT NULL, missing INTEGER NOT NULL) STRICT;

CREATE TABLE rootmesh_inputs (
    step   INTEGER NOT NULL,
    place  INTEGER NOT NULL,
    input  INTEGER NOT NULL,
    result BLOB,                            -- A copy, once the input has succeeded
    PRIMARY KEY (step, place)
) STRICT;
CREATE INDEX rootmesh_followers ON rootmesh_inputs (input) WHERE result IS NULL;

-- The totals have no handler. A handler's count is that of its unfinished jobs.
CREATE TABLE rootmesh_counts (
    name    TEXT NOT NULL,
    handler TEXT NOT NULL,
    count   INTEGER NOT NULL,
    PRIMARY KEY (name, handler)
) STRICT, WITHOUT ROWID;

CREATE TABLE rootmesh_registers (name TEXT PRIMARY KEY, revision INTEGER NOT NULL, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE rootmesh_members (
    number   INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    handlers TEXT NOT NULL,                 -- JSON
    workers  INTEGER NOT NULL,
    syncs    INTEGER NOT NULL               -- Whether its commits wait for the disk
) STRICT;

-- A host's own database has another use for `user_version`.
CREATE TABLE rootmesh_format (version INTEGER NOT NULL) STRICT;
INSERT INTO rootmesh_format VALUES (1);
