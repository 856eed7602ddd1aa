ALTER TABLE runs ADD COLUMN ticket_url TEXT;
-- A JSON list: the ids of the ticket's comments when it was claimed.
ALTER TABLE runs ADD COLUMN seen_comments TEXT NOT NULL DEFAULT '[]';
-- Our comment on why it has no result, once that is delivered.
ALTER TABLE runs ADD COLUMN comment_id TEXT;
ALTER TABLE runs ADD COLUMN pr_merged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN pr_declined_at INTEGER;
ALTER TABLE runs ADD COLUMN kept_on TEXT;
ALTER TABLE runs ADD COLUMN sandboxed INTEGER NOT NULL DEFAULT 0;
-- JSON, from when the agent has finished: what another worker needs to close the run.
ALTER TABLE runs ADD COLUMN handover TEXT;

ALTER TABLE sessions ADD COLUMN billing TEXT;

-- Agents that are not started for now.
CREATE TABLE rests (
    agent TEXT PRIMARY KEY,
    cause TEXT NOT NULL,
    until INTEGER NOT NULL
) STRICT;

-- Working hours in which the worker could not work.
CREATE TABLE lapses (
    cause      TEXT NOT NULL,
    started_at INTEGER PRIMARY KEY,
    ended_at   INTEGER NOT NULL
) STRICT;

ALTER TABLE worker ADD COLUMN alive_at INTEGER;
-- Still set at a start, it means that the last worker did not stop in good order.
ALTER TABLE worker ADD COLUMN is_running INTEGER NOT NULL DEFAULT 0;
-- Where the damaged database that this one replaced is kept, until a person resumes.
ALTER TABLE worker ADD COLUMN damaged_copy TEXT;
