-- These call a function of Nightjar's, so in the file they would shut every other program out.
CREATE TEMP TRIGGER words_of_new_run AFTER INSERT ON runs BEGIN
    UPDATE runs SET words = searchable(concat_ws(' ', repo || '#' || ticket_key, title, reason, branch)) WHERE id = NEW.id;
END;

CREATE TEMP TRIGGER words_of_changed_run AFTER UPDATE OF title, reason, branch ON runs BEGIN
    UPDATE runs SET words = searchable(concat_ws(' ', repo || '#' || ticket_key, title, reason, branch)) WHERE id = NEW.id;
END;
