-- What a run was refused, as JSON lists: hosts by the sandbox, and tool calls by its agent.
ALTER TABLE runs ADD COLUMN blocked_hosts TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN denied_tools TEXT NOT NULL DEFAULT '[]';

-- The hosts that a repository's set-up and checks contacted on its base branch.
CREATE TABLE base_hosts (
    repo   TEXT PRIMARY KEY,
    -- Of the lock files and the commands, which decide those hosts.
    digest TEXT NOT NULL,
    hosts  TEXT NOT NULL
) STRICT;

-- Whether a part of cost_usd is Nightjar's own estimate.
ALTER TABLE sessions ADD COLUMN cost_is_estimate INTEGER NOT NULL DEFAULT 0;
