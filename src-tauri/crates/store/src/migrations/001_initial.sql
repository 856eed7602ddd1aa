-- Times are milliseconds since the Unix epoch.

CREATE TABLE runs (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    kind             TEXT NOT NULL,
    repo             TEXT NOT NULL,
    parent_id        INTEGER REFERENCES runs (id),
    -- A ticket is its tracker, project and key. A run need not have one.
    tracker          TEXT,
    project          TEXT,
    ticket_key       TEXT,
    ticket_revision  TEXT,
    title            TEXT NOT NULL,
    attempt          INTEGER NOT NULL,
    status           TEXT NOT NULL,
    step             TEXT NOT NULL,
    branch           TEXT,
    claim_commit     TEXT,
    pr_number        INTEGER,
    pr_url           TEXT,
    reason           TEXT,
    summary          TEXT,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    retry_requested  INTEGER NOT NULL DEFAULT 0,
    -- Whether a person has acknowledged its failure, or a later run has replaced it.
    dismissed        INTEGER NOT NULL DEFAULT 0,
    started_at       INTEGER NOT NULL,
    ended_at         INTEGER
) STRICT;

CREATE INDEX runs_by_ticket ON runs (tracker, project, ticket_key);
CREATE INDEX runs_by_status ON runs (status, dismissed);
CREATE INDEX runs_by_start ON runs (started_at);
CREATE UNIQUE INDEX one_run_at_a_time ON runs (tracker, project, ticket_key)
    WHERE status IN ('running', 'waiting');

-- One start of one agent. NULL usage is unknown, not zero.
CREATE TABLE sessions (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id        INTEGER NOT NULL REFERENCES runs (id),
    stage         TEXT NOT NULL,
    agent         TEXT NOT NULL,
    conversation  TEXT,
    input_tokens  INTEGER,
    output_tokens INTEGER,
    cost_usd      REAL,
    started_at    INTEGER NOT NULL,
    ended_at      INTEGER
) STRICT;

CREATE INDEX sessions_by_run ON sessions (run_id);
CREATE INDEX sessions_by_end ON sessions (ended_at);

-- A claim that is about to be pushed. If the push arrives and no run follows, this proves it ours.
CREATE TABLE claims (
    repo         TEXT NOT NULL,
    ticket_key   TEXT NOT NULL,
    branch       TEXT NOT NULL,
    claim_commit TEXT NOT NULL,
    PRIMARY KEY (repo, ticket_key)
) STRICT;

-- Effects on the outside. A run's are done in order, and each row goes once it is done.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id     INTEGER NOT NULL REFERENCES runs (id),
    effect     TEXT NOT NULL,
    attempts   INTEGER NOT NULL DEFAULT 0,
    due_at     INTEGER NOT NULL DEFAULT 0,
    last_error TEXT
) STRICT;

CREATE INDEX outbox_by_run ON outbox (run_id);

CREATE TABLE holds (
    repo   TEXT PRIMARY KEY,
    reason TEXT NOT NULL
) STRICT;

CREATE TABLE worker (
    only_row          INTEGER PRIMARY KEY CHECK (only_row = 1),
    paused            INTEGER NOT NULL DEFAULT 0,
    -- No working window that began before this moment counts as missed.
    covered_until     INTEGER,
    -- Goes up whenever a token is stored or removed.
    tokens_generation INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO worker (only_row) VALUES (1);
