-- JSON: how its pull request stood when it was last looked at.
ALTER TABLE runs ADD COLUMN pull_state TEXT;
ALTER TABLE runs ADD COLUMN pr_merged_at INTEGER;
ALTER TABLE runs ADD COLUMN tip_commit TEXT;
ALTER TABLE runs ADD COLUMN read_only INTEGER NOT NULL DEFAULT 0;
-- A JSON list: what the rounds on its pull request have dealt with.
ALTER TABLE runs ADD COLUMN ledger TEXT NOT NULL DEFAULT '[]';
-- The id of its automation or estimation.
ALTER TABLE runs ADD COLUMN routine TEXT;
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_routine ON runs (routine) WHERE routine IS NOT NULL;
CREATE INDEX runs_by_merge ON runs (pr_merged_at) WHERE pr_merged_at IS NOT NULL;

CREATE TABLE firings (
    routine   TEXT PRIMARY KEY,
    fired_at  INTEGER,
    requested INTEGER NOT NULL DEFAULT 0,
    -- Why the last one started nothing.
    skipped   TEXT
) STRICT;

-- Where each repository's history ends, so that no older mention is answered.
CREATE TABLE baselines (
    repo    TEXT PRIMARY KEY,
    subject TEXT NOT NULL,
    since   INTEGER NOT NULL,
    -- A JSON list: the remarks after that moment that were there already.
    remarks TEXT NOT NULL
) STRICT;

-- The hooks that have been made and tested, each with a digest of its secret.
CREATE TABLE pairings (
    repo   TEXT PRIMARY KEY,
    hook   TEXT NOT NULL,
    digest TEXT NOT NULL
) STRICT;

-- The relays' keys and the listener's secret are derived from it. It opens nothing on a forge.
ALTER TABLE worker ADD COLUMN hook_seed TEXT;
UPDATE worker SET hook_seed = lower(hex(randomblob(32)));
ALTER TABLE worker ADD COLUMN look_requested INTEGER NOT NULL DEFAULT 0;
