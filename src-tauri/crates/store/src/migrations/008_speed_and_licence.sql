-- What History searches, folded. The triggers in `temporary.sql` keep it true.
ALTER TABLE runs ADD COLUMN words TEXT NOT NULL DEFAULT '';
UPDATE runs SET words = searchable(concat_ws(' ', ticket_key, title, repo, reason));
CREATE INDEX runs_listed ON runs (id, status, words, root_id) WHERE root_id IS NULL;
CREATE INDEX runs_ended_by_repo ON runs (repo, id) WHERE ended_at IS NOT NULL AND root_id IS NULL;
CREATE INDEX runs_with_pulls ON runs (id) WHERE pr_url IS NOT NULL;
CREATE INDEX runs_to_review ON runs (id) WHERE dismissed = 0 AND status IN ('shipped', 'sliced', 'reported');

-- Only in a build that needs a licence.
ALTER TABLE worker ADD COLUMN pilot_until INTEGER;
ALTER TABLE worker ADD COLUMN licensed_until INTEGER;
