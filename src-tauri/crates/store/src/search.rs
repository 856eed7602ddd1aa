//! Listing and searching runs, by a scan of the index `runs_listed`.

use nightjar_model::{
    run::{Run, RunStatus},
    text::searchable,
};
use rusqlite::params_from_iter;

use crate::{Store, StoreError};

/// Further words of a search are not looked for.
const MAX_WORDS: usize = 100;

/// Which runs to list, newest first.
#[derive(Debug, Default)]
pub struct RunFilter {
    /// Words in any order. Each is part of a key, title, repository, reason or branch, whatever
    /// its letter case and accents.
    pub search: String,
    pub status: Option<RunStatus>,
    pub skip: u32,
    pub limit: Option<u32>,
}

impl Store {
    /// A page of the runs that match, and how many match in all.
    pub fn find_runs(&self, filter: &RunFilter) -> Result<(Vec<Run>, u32), StoreError> {
        let search = searchable(&filter.search).replace(':', " ");
        let mut tests: Vec<_> = search.split_whitespace().take(MAX_WORDS).map(test_for).collect();
        tests.extend(filter.status.map(|status| ("status = ?", status.to_string())));
        let (conditions, values): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
        let matching = ["FROM runs INDEXED BY runs_listed WHERE root_id IS NULL"]
            .into_iter()
            .chain(conditions);
        let matching = matching.collect::<Vec<_>>().join(" AND ");

        let total =
            self.one(&format!("SELECT count(*) {matching}"), params_from_iter(&values), |row| {
                row.get(0)
            })?;
        let limit = filter.limit.unwrap_or(u32::MAX).min(total);
        let page =
            format!("SELECT id {matching} ORDER BY id DESC LIMIT {limit} OFFSET {}", filter.skip);
        let runs = self
            .runs(&format!("WHERE id IN ({page}) ORDER BY id DESC"), params_from_iter(&values))?;
        Ok((runs, total))
    }
}

/// The SQL condition for one word of a search, and its value.
fn test_for(word: &str) -> (&'static str, String) {
    let is_key = word.split_once('#').is_some_and(|(_, key)| key.parse::<u64>().is_ok());
    match word.as_bytes() {
        // A single letter or digit is part of nearly every run, so it has to stand by itself.
        [single] if single.is_ascii_alphanumeric() => {
            ("' ' || words || ' ' GLOB ?", format!("*[^a-z0-9]{word}[^a-z0-9]*"))
        }
        // With the space after it, `#13` does not find `#130`.
        _ if is_key => ("instr(words, ?)", format!("{word} ")),
        _ => ("instr(words, ?)", word.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every seventh has failed, and every tenth is part of the first.
    fn store_of_600_runs(folder: &tempfile::TempDir) -> Store {
        let store = Store::open(&folder.path().join("nightjar.db")).unwrap();
        let insert = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 600)
            INSERT INTO runs (kind, repo, tracker, project, ticket_key, ticket_revision, title, attempt, status, state,
                              branch, claim_commit, started_at, root_id)
            SELECT 'ticket', 'app', 'backlog', 'app', 'key-' || n, 'r', 'Café', 1, iif(n % 7, 'shipped', 'failed'), json_object('stage', 'publish'),
                   'feature/a', 'c', n, iif(n % 10, NULL, 1) FROM numbers";
        store.execute(insert, []).unwrap();
        store
    }

    fn find(store: &Store, search: &str, status: Option<RunStatus>, skip: u32) -> (Vec<i64>, u32) {
        let filter = RunFilter { search: search.into(), status, skip, limit: Some(3) };
        let (runs, total) = store.find_runs(&filter).unwrap();
        (runs.iter().map(|run| run.id.0).collect(), total)
    }

    #[test]
    fn pages_and_counts_cover_every_run_but_subtasks() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_of_600_runs(&folder);
        assert_eq!(find(&store, "", None, 0), (vec![599, 598, 597], 540));
        assert_eq!(find(&store, " CAFE ", None, 79), (vec![512, 511, 509], 540));
        assert_eq!(find(&store, "key-25", Some(RunStatus::Failed), 0), (vec![259, 252], 2));
        assert_eq!(find(&store, "", None, u32::MAX), (vec![], 540));
        assert_eq!(find(&store, "shipped", None, 0), (vec![], 0));
    }

    #[test]
    fn a_run_is_found_by_its_number_its_branch_and_words_in_any_order() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_of_600_runs(&folder);
        let rename = "UPDATE runs SET ticket_key = id, title = 'Mend the login', branch = 'feature/' || id WHERE id IN (13, 131)";
        store.execute(rename, []).unwrap();
        for (search, found) in [
            ("#13", vec![13]),
            ("app#13", vec![13]),
            ("app:131 login", vec![131]),
            ("feature/13", vec![131, 13]),
            ("login mend", vec![131, 13]),
            ("login café", vec![]),
        ] {
            assert_eq!(find(&store, search, None, 0).0, found, "{search}");
        }
    }

    #[test]
    fn a_change_is_found_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_of_600_runs(&folder);
        store.execute("UPDATE runs SET status = 'cancelled' WHERE id = 256", []).unwrap();
        store.execute("UPDATE runs SET reason = ? WHERE id = 255", ["a\n3 cancelled b"]).unwrap();
        assert_eq!(find(&store, "", Some(RunStatus::Cancelled), 0), (vec![256], 1));
        assert_eq!(find(&store, "a 3 cancelled", None, 0), (vec![255], 1));
        assert_eq!(find(&store, "", None, 0).1, 540);
    }
}
