-- The manual's entry about a hold. An older hold has none until it is tried again.
ALTER TABLE holds ADD COLUMN help TEXT;
