-- The JSON of `ResultHead`, for a run that has left a result.
ALTER TABLE runs ADD COLUMN head TEXT;
-- Why a person has closed its pull request in Nightjar.
ALTER TABLE runs ADD COLUMN close_reason TEXT;

-- A result that is still open is where its last round, or else its own run, has left it.
WITH tips AS (
    SELECT id, coalesce(
        (SELECT tip_commit FROM runs AS round
         WHERE round.parent_id = runs.id AND round.status = 'shipped' ORDER BY round.id DESC LIMIT 1),
        end_commit) AS tip
    FROM runs
    WHERE status IN ('shipped', 'sliced') AND kind IN ('ticket', 'automation')
        AND NOT pr_merged AND pr_declined_at IS NULL)
UPDATE runs SET head = json_object('latest', json_object('commit', tip), 'delivered', json_object('commit', tip))
FROM tips WHERE tips.id = runs.id AND tip IS NOT NULL;

-- The merges that people have asked for.
CREATE TABLE merges (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Those that were asked for together have the same. They stop at the first trouble.
    batch        INTEGER NOT NULL,
    run_id       INTEGER NOT NULL REFERENCES runs (id),
    commit_id    TEXT NOT NULL,
    method       TEXT,
    anyway       INTEGER NOT NULL,
    -- The JSON of `MergeState`.
    state        TEXT NOT NULL,
    requested_at INTEGER NOT NULL,
    since        INTEGER NOT NULL,
    -- When the forge was asked to merge, for as long as it has not answered.
    unanswered_since INTEGER
) STRICT;
CREATE UNIQUE INDEX waiting_merges ON merges (run_id) WHERE state ->> 'state' = 'waiting';
CREATE INDEX merges_of_run ON merges (run_id);

-- The lessons that rounds have proposed. One that is accepted goes into workspace.toml.
CREATE TABLE lessons (
    run_id     INTEGER PRIMARY KEY REFERENCES runs (id),
    text       TEXT NOT NULL,
    -- The JSON of its `LessonSource`s.
    sources    TEXT NOT NULL,
    is_decided INTEGER NOT NULL DEFAULT 0
) STRICT;
