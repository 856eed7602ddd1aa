-- What History lists and searches: a line for each run, newest first, in blocks of 256 runs.
-- SQLite takes several times longer to step over a row than it takes to search its words.
CREATE TABLE listing (block INTEGER PRIMARY KEY, lines TEXT NOT NULL);
DROP INDEX runs_listed;

-- A new run comes in when its words are set. The order is in a subquery, as SQLite before 3.44
-- calls the whole file malformed if an aggregate has one.
CREATE TRIGGER listing_of_run AFTER UPDATE OF status, words ON runs WHEN NEW.root_id IS NULL BEGIN
    REPLACE INTO listing
    SELECT NEW.id / 256, group_concat(line, '') FROM (
        SELECT id || ' ' || status || ' ' || replace(words, char(10), ' ') || char(10) AS line
        FROM runs WHERE id BETWEEN NEW.id / 256 * 256 AND NEW.id / 256 * 256 + 255 AND +root_id IS NULL ORDER BY id DESC);
END;

UPDATE runs SET words = words WHERE id IN (SELECT max(id) FROM runs WHERE root_id IS NULL GROUP BY id / 256);
