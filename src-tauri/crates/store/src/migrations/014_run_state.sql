-- A run's plan and its place in it, as the JSON of `RunState`. It replaces the columns that are
-- dropped below.
ALTER TABLE runs ADD COLUMN state TEXT NOT NULL DEFAULT '{}' CHECK (json_valid(state));
-- The JSON of `FailureKind`, for a run that has failed.
ALTER TABLE runs ADD COLUMN failure TEXT;

-- What a run's agent was asked to do. It is kept for as long as the run may take another turn.
CREATE TABLE briefs (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id),
    text   TEXT NOT NULL
) STRICT;

INSERT INTO briefs SELECT run_id, brief FROM members;

-- A damaged record costs its own run, which ends as if its agent had not finished.
UPDATE runs SET handover = NULL WHERE handover IS NOT NULL AND NOT json_valid(handover);

WITH old AS (
    SELECT runs.*, members.run_id IS NOT NULL AS is_in_team, members.target, members.review,
           coalesce(members.is_parked, 0) AND runs.status IN ('running', 'waiting') AS is_parked,
           coalesce(members.charge ->> 'review', 'trust') != 'trust' AS is_reviewed,
           -- A subtask that has ended can be taken up again for as long as its root lasts.
           root.status IN ('running', 'waiting') AS may_go_on
    FROM runs LEFT JOIN members ON members.run_id = runs.id JOIN runs root ON root.id = coalesce(runs.root_id, runs.id)
)
UPDATE runs SET state = json_object(
    'plan', json('["setup","implement"'
        || iif(NOT old.read_only AND old.may_go_on, ',"commit"', '')
        || iif(NOT old.read_only AND (old.root_id IS NULL OR old.is_reviewed), ',"verify"', '')
        || iif(old.is_reviewed AND old.may_go_on, ',"review"', '')
        || ',"publish"]'),
    'stage', CASE
        WHEN old.review IS NOT NULL THEN 'review'
        WHEN old.handover IS NOT NULL AND NOT old.read_only THEN 'commit'
        WHEN old.handover IS NOT NULL THEN iif(old.is_reviewed, 'review', 'publish')
        WHEN old.step = 'claim' THEN 'setup'
        WHEN old.step = 'agent' OR old.is_parked OR old.status = 'running' THEN 'implement'
        WHEN old.step = 'verify' THEN 'verify'
        ELSE 'publish' END,
    'wait', CASE
        WHEN old.is_parked THEN iif(old.review IS NULL, 'turn', 'reviewers')
        WHEN old.handover IS NOT NULL AND old.status = 'waiting' THEN 'suspended' END,
    'target', json(coalesce(old.handover -> 'target', old.target, json_object(
        'base', coalesce(old.base_branch, ''), 'base_tip', coalesce(old.base_commit, old.claim_commit, ''), 'has_forge', json('false')))),
    'report', json(coalesce(old.handover -> 'finished', old.review, '{}')),
    'commit', old.handover ->> 'commit',
    -- Its brief was not kept, so no agent can be asked to fix a check.
    'repairs', iif(old.handover IS NOT NULL AND NOT old.is_in_team, 255, 0),
    'was_recovered', json(iif(old.handover ->> 'is_resumed', 'true', 'false'))
) FROM old WHERE old.id = runs.id;

UPDATE runs SET failure = json_object(
    'cause', iif(reason LIKE 'Nightjar was stopped before the run had finished%', 'interrupted', 'error'),
    'details', substr(coalesce(reason, ''), 1, 100)
) WHERE status = 'failed';

ALTER TABLE runs DROP COLUMN step;
ALTER TABLE runs DROP COLUMN handover;
ALTER TABLE members DROP COLUMN is_parked;
ALTER TABLE members DROP COLUMN review;
ALTER TABLE members DROP COLUMN target;
ALTER TABLE members DROP COLUMN brief;

-- When a run entered each stage after its first.
ALTER TABLE steps RENAME TO stages;
ALTER TABLE stages RENAME COLUMN step TO stage;
UPDATE stages SET stage = CASE stage WHEN 'agent' THEN 'implement' WHEN 'close' THEN 'publish' WHEN 'claim' THEN 'setup' ELSE stage END;

-- History is searched by a scan of this index.
DROP TRIGGER IF EXISTS listing_of_run;
DROP TABLE listing;
CREATE INDEX runs_listed ON runs (id, status, words, root_id) WHERE root_id IS NULL;

-- Which channel has sent which alert.
CREATE TABLE sent_alerts (
    alert_id INTEGER NOT NULL REFERENCES notices (id) ON DELETE CASCADE,
    channel  TEXT NOT NULL,
    PRIMARY KEY (alert_id, channel)
) STRICT;

INSERT INTO sent_alerts SELECT id, 'desktop' FROM notices WHERE shown;
ALTER TABLE notices DROP COLUMN shown;
