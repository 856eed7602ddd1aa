-- JSON that says in whose container a run has run. NULL is this machine.
ALTER TABLE runs ADD COLUMN runner TEXT;
