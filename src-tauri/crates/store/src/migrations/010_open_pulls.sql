-- Every look at the queue asks for these.
CREATE INDEX runs_with_open_pulls ON runs (repo, id)
WHERE pr_number IS NOT NULL AND NOT pr_merged AND pr_declined_at IS NULL;
