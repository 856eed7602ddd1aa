-- Whether a session may have cost more than cost_usd, as when its agent was stopped in mid-turn.
ALTER TABLE sessions ADD COLUMN cost_is_partial INTEGER NOT NULL DEFAULT 0;

-- How many starts in a row of an agent have met an outage. Each makes its rest longer.
CREATE TABLE outages (
    agent    TEXT PRIMARY KEY,
    in_a_row INTEGER NOT NULL
) STRICT;
