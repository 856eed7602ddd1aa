-- For the comment on a failure: what the failing command printed, and what the agent said last.
ALTER TABLE runs ADD COLUMN failed_output TEXT;
ALTER TABLE runs ADD COLUMN last_words TEXT;
-- The branch that base_commit was the tip of.
ALTER TABLE runs ADD COLUMN base_branch TEXT;
-- A person has asked for a retry in its repository since it failed, so it holds nothing up.
ALTER TABLE runs ADD COLUMN acted_on INTEGER NOT NULL DEFAULT 0;

-- The settings that say when it fires. NULL until they are first seen.
ALTER TABLE firings ADD COLUMN timing TEXT;
ALTER TABLE firings ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
-- Runs up to this one were those of an earlier routine of the same name.
ALTER TABLE firings ADD COLUMN after_run INTEGER NOT NULL DEFAULT 0;

-- What a person has asked to have run, and what became of it.
CREATE TABLE requests (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    name        TEXT NOT NULL,
    -- The ticket by its title and repository, once it has been found.
    title       TEXT,
    asked_at    INTEGER NOT NULL,
    -- JSON. NULL while it waits.
    outcome     TEXT
) STRICT;

CREATE UNIQUE INDEX waiting_requests ON requests (kind, name) WHERE outcome IS NULL;

ALTER TABLE worker DROP COLUMN refused_request;
