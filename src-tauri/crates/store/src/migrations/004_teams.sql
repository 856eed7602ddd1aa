-- Claims are refs on the remote, which name their machine.
DROP TABLE claims;
ALTER TABLE worker ADD COLUMN machine TEXT;
UPDATE worker SET machine = lower(hex(randomblob(16)));

-- Why the ticket that was last asked for by name did not start.
ALTER TABLE worker ADD COLUMN refused_request TEXT;

-- An outsider's text as it was first seen after a trusted labelling. Empty if it had been edited by then.
CREATE TABLE vouched (
    tracker     TEXT NOT NULL,
    project     TEXT NOT NULL,
    ticket_key  TEXT NOT NULL,
    labelled_at INTEGER NOT NULL,
    revision    TEXT NOT NULL,
    PRIMARY KEY (tracker, project, ticket_key, labelled_at)
) STRICT;
