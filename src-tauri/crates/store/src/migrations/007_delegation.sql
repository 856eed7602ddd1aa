-- For a session: the run at the top of its tree.
ALTER TABLE runs ADD COLUMN root_id INTEGER REFERENCES runs (id);
CREATE INDEX runs_by_root ON runs (root_id) WHERE root_id IS NOT NULL;
ALTER TABLE sessions ADD COLUMN root_id INTEGER REFERENCES runs (id);
CREATE INDEX sessions_by_root ON sessions (root_id) WHERE root_id IS NOT NULL;

CREATE TABLE todos (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id INTEGER NOT NULL REFERENCES runs (id),
    title    TEXT NOT NULL
) STRICT;

CREATE INDEX todos_by_owner ON todos (owner_id);

-- The runs that are part of a tree, its root too. charge, target, review and halt are JSON.
CREATE TABLE members (
    run_id    INTEGER PRIMARY KEY REFERENCES runs (id),
    above_id  INTEGER REFERENCES runs (id),
    depth     INTEGER NOT NULL,
    todo_id   INTEGER REFERENCES todos (id),
    rounds    INTEGER NOT NULL DEFAULT 0,
    -- From the end of a turn until the next has read its mail.
    is_parked INTEGER NOT NULL,
    charge    TEXT NOT NULL,
    target    TEXT NOT NULL,
    -- What it has handed in, while reviewers look at that.
    review    TEXT,
    halt      TEXT,
    judgement TEXT,
    brief     TEXT NOT NULL
) STRICT;

CREATE INDEX members_by_above ON members (above_id);
CREATE INDEX members_by_todo ON members (todo_id);

CREATE TABLE mail (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id  INTEGER NOT NULL REFERENCES runs (id),
    content TEXT NOT NULL,
    wakes   INTEGER NOT NULL,
    is_read INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX mail_by_run ON mail (run_id, is_read);

-- Idempotency keys. With no session, the start failed.
CREATE TABLE delegations (
    caller_id  INTEGER NOT NULL REFERENCES runs (id),
    key        TEXT NOT NULL,
    digest     TEXT NOT NULL,
    todo_id    INTEGER NOT NULL REFERENCES todos (id),
    session_id INTEGER REFERENCES runs (id),
    PRIMARY KEY (caller_id, key)
) STRICT;

CREATE TABLE approvals (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id       INTEGER NOT NULL REFERENCES runs (id),
    -- NULL is the operator.
    addressee_id INTEGER REFERENCES runs (id),
    asker        TEXT NOT NULL,
    category     TEXT NOT NULL,
    question     TEXT NOT NULL,
    matter       TEXT NOT NULL,
    standing     TEXT NOT NULL DEFAULT 'pending',
    asked_at     INTEGER NOT NULL
) STRICT;

CREATE INDEX approvals_by_run ON approvals (run_id);
CREATE INDEX approvals_by_standing ON approvals (standing);

-- For a manager whom a delegation went past. Its next session reads them.
CREATE TABLE memos (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    employee TEXT NOT NULL,
    text     TEXT NOT NULL
) STRICT;

-- The workflows that a person has asked for, until they begin.
CREATE TABLE workflow_requests (
    workflow TEXT PRIMARY KEY,
    repo     TEXT NOT NULL,
    input    TEXT NOT NULL
) STRICT;
