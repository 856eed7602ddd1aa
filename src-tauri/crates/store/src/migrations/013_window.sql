-- From here on `runs.dismissed` is 2 if a person dismissed the run, which they can undo. It is
-- still 1 if something else took the run off the report.

-- The run's branch as the run left it. Later runs add to the same branch.
ALTER TABLE runs ADD COLUMN end_commit TEXT;

-- What was said with the decision.
ALTER TABLE approvals ADD COLUMN note TEXT NOT NULL DEFAULT '';

-- History also finds a run by `app#13` and by its branch, and searches an index of these words.
DROP TRIGGER listing_of_run;
UPDATE runs SET words = searchable(concat_ws(' ', repo || '#' || ticket_key, title, reason, branch));
