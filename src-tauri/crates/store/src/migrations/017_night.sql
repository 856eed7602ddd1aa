-- The end of the working window that is open, or whose summary is still owed.
ALTER TABLE worker ADD COLUMN night_ends INTEGER;
-- The start of the latest window that has had its evening message.
ALTER TABLE worker ADD COLUMN evening_sent_for INTEGER;

ALTER TABLE notices ADD COLUMN repo TEXT;
-- Whether it arose while `night_ends` was set.
ALTER TABLE notices ADD COLUMN in_night INTEGER NOT NULL DEFAULT 0;

-- The channels of `[[alerts]]`. One gets only the alerts that came after it was added.
CREATE TABLE alert_channels (
    name        TEXT PRIMARY KEY,
    after_alert INTEGER NOT NULL,
    -- Why its latest message was not taken.
    trouble     TEXT
) STRICT;

ALTER TABLE runs ADD COLUMN question TEXT;
-- One that was given in the window or the terminal. An answer on the ticket stays there.
ALTER TABLE runs ADD COLUMN answer TEXT;
CREATE INDEX open_questions ON runs (id) WHERE status = 'asked' AND dismissed = 0;

-- The JSON of `StackedOn`, for as long as its pull request builds on another.
ALTER TABLE runs ADD COLUMN stacked_on TEXT;
-- The JSON of `Together`: how its result fared beside the repository's other open results.
ALTER TABLE runs ADD COLUMN together TEXT;

-- What people have said to a run while it was at work.
CREATE TABLE steering (
    id         INTEGER PRIMARY KEY,
    run_id     INTEGER NOT NULL REFERENCES runs (id),
    -- Both NULL for a message from the window or the terminal.
    comment_id TEXT,
    author     TEXT,
    text       TEXT NOT NULL,
    is_read    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run_id, comment_id)
) STRICT;

-- Tickets that a person has put first, or left out, for one night.
CREATE TABLE night_choices (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    repo       TEXT NOT NULL,
    ticket_key TEXT NOT NULL,
    choice     TEXT NOT NULL,
    until      INTEGER NOT NULL,
    UNIQUE (repo, ticket_key)
) STRICT;

-- The latest time that each repository's open results were tried together.
CREATE TABLE merge_checks (
    repo    TEXT PRIMARY KEY,
    -- Stands for the results as they were then.
    results TEXT NOT NULL,
    -- Stands for the files that last passed the checks, and for those checks.
    passed  TEXT
) STRICT;
