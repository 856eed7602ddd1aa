ALTER TABLE runs ADD COLUMN follow_up TEXT;
-- A JSON list of lines.
ALTER TABLE runs ADD COLUMN drift TEXT NOT NULL DEFAULT '[]';

-- What an agent has noted of its progress, by its line in the file.
CREATE TABLE notes (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    line   INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    note   TEXT NOT NULL,
    PRIMARY KEY (run_id, line)
) STRICT;

-- The worker's own fixes to a backlog. A fault is known by a digest of its claim and its fix.
CREATE TABLE fixes (
    repo       TEXT NOT NULL,
    ticket_key TEXT NOT NULL,
    fault      TEXT NOT NULL,
    branch     TEXT NOT NULL,
    delivered  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (repo, ticket_key, fault)
) STRICT;
