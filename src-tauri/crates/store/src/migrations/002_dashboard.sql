-- The default branch when the run was claimed: what its diff is against.
ALTER TABLE runs ADD COLUMN base_commit TEXT;

-- NULL while paused means until resumed.
ALTER TABLE worker ADD COLUMN paused_until INTEGER;

-- When a run entered each step after its claim.
CREATE TABLE steps (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    step   TEXT NOT NULL,
    at     INTEGER NOT NULL
) STRICT;

CREATE INDEX steps_by_run ON steps (run_id);

-- Desktop notifications. One is kept until it has been shown, however late an app or a daemon starts.
CREATE TABLE notices (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    kind   TEXT NOT NULL,
    title  TEXT NOT NULL,
    body   TEXT NOT NULL,
    run_id INTEGER REFERENCES runs (id),
    at     INTEGER NOT NULL,
    shown  INTEGER NOT NULL DEFAULT 0
) STRICT;
