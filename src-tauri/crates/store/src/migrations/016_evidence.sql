-- Tells a run's claim from another that starts from the same commit.
ALTER TABLE runs ADD COLUMN claim_id TEXT;

-- Evidence is now one record, about the latest commit that was checked.
UPDATE runs SET state = json_remove(state, '$.evidence') WHERE state -> 'evidence' IS NOT NULL;

-- What Nightjar has written on a pull request, as the JSON of `PullText`, by the run that opened it.
CREATE TABLE pull_texts (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id),
    text   TEXT NOT NULL
) STRICT;

-- How commands ended on a base, as a JSON list of `CheckResult`.
CREATE TABLE base_checks (
    repo    TEXT NOT NULL,
    -- Of the commit, the commands and the settings that they run under.
    digest  TEXT NOT NULL,
    results TEXT NOT NULL,
    -- NULL if all passed. A failure may have had a passing cause, so it is not believed for ever.
    expires INTEGER,
    PRIMARY KEY (repo, digest)
) STRICT;

-- The forge's failed jobs that Nightjar has had run again.
CREATE TABLE reruns (
    repo      TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    name      TEXT NOT NULL,
    job       INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    PRIMARY KEY (repo, commit_id, name)
) STRICT;
