//! What results have cost and what has become of them, with only as much of each run as is counted.

use nightjar_model::{
    Timestamp, head::ResultHead, ids::RunId, outcomes::CountedRun, run::FailureKind,
    transcript::Usage,
};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, optional_time, text},
    pulls::OPENS_PULLS,
    runs::{AGENT_OF_RUN, read_pull_end},
    sessions::{USAGE_OF_RUN, read_usage},
};

impl Store {
    /// What each round on the pull requests of `openers` has used, with its opener. One with no agent is left out.
    pub fn usage_of_rounds(&self, openers: &[RunId]) -> Result<Vec<(RunId, Usage)>, StoreError> {
        let sql = format!(
            "SELECT parent_id, {USAGE_OF_RUN} FROM runs WHERE parent_id IN (SELECT value FROM json_each(?))
                AND root_id IS NULL AND EXISTS (SELECT 1 FROM sessions WHERE run_id = runs.id)"
        );
        self.all_with_places(&sql, [json!(openers)], |row, places| {
            Ok((RunId(row.get("parent_id")?), read_usage(row, places)?))
        })
    }

    /// Those of tickets and automations, and the rounds on their pull requests.
    pub fn counted_runs(&self, since: Timestamp) -> Result<Vec<CountedRun>, StoreError> {
        let sql = format!(
            "SELECT id, parent_id, repo, status, failure, started_at, ended_at, pr_number, pr_merged,
                pr_declined_at, pr_merged_at, head, {AGENT_OF_RUN}, {USAGE_OF_RUN}
             FROM runs INDEXED BY runs_by_start
             WHERE started_at > ? AND root_id IS NULL AND ({OPENS_PULLS} OR parent_id IS NOT NULL)"
        );
        self.all_with_places(&sql, [Millis(since)], |row, places| {
            let head: Option<ResultHead> = columns::json(row, "head")?;
            Ok(CountedRun {
                id: RunId(row.get("id")?),
                parent: row.get::<_, Option<i64>>("parent_id")?.map(RunId),
                repo: text(row, "repo")?,
                agent: row.get("agent")?,
                status: text(row, "status")?,
                failure: columns::json::<Option<FailureKind>>(row, "failure")?.map(|it| it.cause),
                started_at: row.get::<_, Millis>("started_at")?.0,
                ended_at: optional_time(row, "ended_at")?,
                has_pull: row.get::<_, Option<u32>>("pr_number")?.is_some(),
                pull_end: read_pull_end(row, places)?,
                merged_at: optional_time(row, "pr_merged_at")?,
                has_others_commits: head.is_some_and(|it| it.has_others_commits()),
                usage: read_usage(row, places)?,
            })
        })
    }
}
