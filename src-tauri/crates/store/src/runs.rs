//! Starting, reading and ending runs.

use nightjar_model::{
    Timestamp,
    branch::{BranchName, CommitId},
    claim::Attempt,
    evidence::{Evidence, Finding},
    ids::{CommentId, RepoName, RunId, TicketKey, TrackerProject},
    pull::PullEnd,
    retry::LastRun,
    run::{
        AgentReport, Delivered, Effect, FailureKind, Run, RunClaim, RunKind, RunState, RunStatus,
        Stage, Target,
    },
    runner::RanOn,
    stack::StackedOn,
    start_conditions::LIKE_FAILURES,
    team::TaskTerms,
};
use rusqlite::{Connection, Params, Row, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, Places, Text, optional_text, optional_time, text},
    outbox,
    sessions::{USAGE_OF_RUN, read_usage},
    states,
    team::{members, turns},
};

pub(crate) const OF_TICKET: &str = "tracker = ? AND project = ? AND ticket_key = ?";
pub(crate) const AGENT_OF_RUN: &str =
    "(SELECT agent FROM sessions WHERE run_id = runs.id ORDER BY id DESC LIMIT 1) AS agent";
/// For each check in a run's JSON. Its counts say how many more have failed.
const MAX_TESTS_NAMED: usize = 20;

/// A run that is about to start.
pub struct NewRun {
    pub kind: RunKind,
    pub repo: RepoName,
    pub tracker_project: TrackerProject,
    pub key: TicketKey,
    pub title: String,
    pub ticket_url: Option<String>,
    pub attempt: Attempt,
    /// What its diff is against.
    pub base: CommitId,
    /// The branch that has `base`, if its work is to be merged into that.
    pub base_branch: Option<BranchName>,
    pub parent: Option<RunId>,
    pub scheduled_job: Option<TicketKey>,
    /// The number and the address of the one that it works on.
    pub pull: Option<(u32, String)>,
    pub is_read_only: bool,
    pub target: Target,
    pub stacked_on: Option<StackedOn>,
    /// What its agent is asked to do.
    pub brief: String,
    /// With these it is the root of a team.
    pub terms: Option<TaskTerms>,
}

/// How a run leaves its plan, and what the outbox is to do about it.
pub struct RunResult {
    pub status: RunStatus,
    pub reason: Option<String>,
    pub summary: Option<String>,
    pub question: Option<String>,
    pub failure: Option<FailureKind>,
    pub effects: Vec<Effect>,
}

impl RunResult {
    /// One that owes nothing, and has nothing to say.
    pub fn of(status: RunStatus) -> Self {
        Self {
            status,
            reason: None,
            summary: None,
            question: None,
            failure: None,
            effects: Vec::new(),
        }
    }
}

impl Store {
    /// Turns a claim that was pushed into a run.
    pub fn start_run(
        &self,
        new: &NewRun,
        sandboxed: bool,
        now: Timestamp,
    ) -> Result<Run, StoreError> {
        let TrackerProject { tracker, project } = &new.tracker_project;
        let attempt = &new.attempt;
        let is_reviewed = new.terms.as_ref().is_some_and(TaskTerms::is_reviewed);
        let plan = new.kind.policy().plan(new.is_read_only, is_reviewed);
        let (pr_number, pr_url) = new.pull.clone().unzip();
        let id = self.transaction(|db| {
            // A new attempt replaces the earlier ones. Each start of a workflow by a person is other
            // work, so its result stays until it is reviewed.
            let dismiss = format!(
                "UPDATE runs SET dismissed = 1 WHERE {OF_TICKET}
                   AND NOT (kind = 'automation' AND routine IS NULL AND status IN ('shipped', 'sliced', 'reported'))"
            );
            db.execute(&dismiss, params![Text(tracker), project, Text(&new.key)])?;
            if new.kind.policy().takes_ticket {
                dismiss_questions(db, &new.repo, &[&new.key])?;
            }
            db.execute(
                "INSERT INTO runs (status, state, kind, repo, tracker, project, ticket_key, ticket_revision,
                   ticket_url, seen_comments, title, attempt, branch, claim_commit, base_commit, sandboxed,
                   parent_id, routine, pr_number, pr_url, read_only, ledger, started_at, base_branch, claim_id, stacked_on)
                 VALUES ('running', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![json!(RunState::new(plan, new.target.clone())), Text(new.kind), Text(&new.repo), Text(tracker), project, Text(&new.key), Text(&attempt.revision), new.ticket_url,
                    json!(attempt.seen_comments), new.title, attempt.number, Text(&attempt.branch), Text(&attempt.start),
                    Text(&new.base), sandboxed, new.parent.map(|run| run.0), new.scheduled_job.as_ref().map(Text), pr_number, pr_url,
                    new.is_read_only, json!(attempt.handled_rounds), Millis(now), new.base_branch.as_ref().map(Text), attempt.id, json!(new.stacked_on),
                ],
            )?;
            let id = RunId(db.last_insert_rowid());
            states::add_brief(db, id, &new.brief)?;
            if let Some(terms) = &new.terms {
                members::add_root(db, id, terms)?;
            }
            Ok(id)
        })?;
        self.existing_run(id)
    }

    /// Records the result and its effects together, in place of any effects not yet done.
    pub fn close_run(
        &self,
        run: RunId,
        result: &RunResult,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let RunResult { status, reason, summary, question, failure, effects } = result;
        let ended_at = status.has_ended().then_some(Millis(now));
        let failure = failure.as_ref().map(|kind| json!(kind));
        self.transaction(|db| {
            db.execute(
                "UPDATE runs SET status = ?, reason = ?, summary = coalesce(?, summary), question = ?, failure = ?,
                    ended_at = coalesce(ended_at, ?) WHERE id = ?",
                params![Text(status), reason, summary, question, failure, ended_at, run.0],
            )?;
            // The summary and the effects have what is left to say.
            states::update(db, run, |state| state.report = AgentReport::default())?;
            db.execute("DELETE FROM briefs WHERE run_id = ?1 AND NOT EXISTS (SELECT 1 FROM members WHERE run_id = ?1)", [run.0])?;
            turns::end_team(db, run)?;
            outbox::replace(db, run, effects)
        })
    }

    pub fn set_sandboxed(&self, run: RunId, is_sandboxed: bool) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET sandboxed = ? WHERE id = ?", params![is_sandboxed, run.0])
    }

    pub fn set_runner(&self, run: RunId, runner: Option<&RanOn>) -> Result<(), StoreError> {
        let runner = runner.map(|it| json!(it));
        self.execute("UPDATE runs SET runner = ? WHERE id = ?", params![runner, run.0])
    }

    /// Notes that the work stays in Nightjar's own clone, and the run's reason with that in it.
    pub fn keep_on(&self, run: RunId, branch: &BranchName, reason: &str) -> Result<(), StoreError> {
        let sql = "UPDATE runs SET kept_on = ?, reason = ? WHERE id = ?";
        self.execute(sql, params![Text(branch), reason, run.0])
    }

    pub fn set_tip(&self, run: RunId, tip: &CommitId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE runs SET tip_commit = coalesce(tip_commit, ?) WHERE id = ?",
            params![Text(tip), run.0],
        )
    }

    pub fn set_comment(&self, run: RunId, comment: &CommentId) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET comment_id = ? WHERE id = ?", params![Text(comment), run.0])
    }

    pub fn request_cancel(&self, run: RunId) -> Result<(), StoreError> {
        self.transaction(|db| {
            let sql = "UPDATE runs SET cancel_requested = 1 WHERE id = ? AND NOT cancel_requested";
            // Once, so that the outbox hears of it now, and keeps to its pauses afterwards.
            if db.execute(sql, [run.0])? > 0 {
                db.execute("UPDATE outbox SET due_at = 0 WHERE run_id = ?", [run.0])?;
            }
            Ok(())
        })
    }

    /// The person has mended the cause, so no failure so far holds the repository any longer.
    pub fn request_retry(&self, run: RunId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE runs SET acted_on = 1 WHERE id = (SELECT max(id) FROM runs
               WHERE status = 'failed' AND root_id IS NULL AND repo = (SELECT repo FROM runs WHERE id = ?))",
            [run.0],
        )?;
        self.execute("UPDATE runs SET retry_requested = 1, dismissed = 1 WHERE id = ?", [run.0])
    }

    /// A ticket that is no longer open was merged or dropped, and needs nobody. `open` is as of
    /// `seen_at`. A query by status leaves out results, and failures that are not moved back yet.
    pub fn dismiss_all_but(
        &self,
        repo: &RepoName,
        open: &[&TicketKey],
        seen_at: Timestamp,
        has_results: bool,
    ) -> Result<(), StoreError> {
        self.execute(
            "UPDATE runs SET dismissed = 1
             WHERE (status IN ('failed', 'deferred', 'asked') OR status IN ('shipped', 'sliced') AND ?1)
               AND kind IN ('ticket', 'reading') AND dismissed = 0 AND repo = ?2 AND ticket_key NOT IN (SELECT value FROM json_each(?3))
               AND ended_at <= ?4 AND id NOT IN (SELECT run_id FROM outbox)",
            params![has_results, Text(repo), json!(open), Millis(seen_at)],
        )
    }

    pub fn run(&self, id: RunId) -> Result<Option<Run>, StoreError> {
        Ok(self.runs("WHERE id = ?", [id.0])?.pop())
    }

    pub fn existing_run(&self, id: RunId) -> Result<Run, StoreError> {
        self.run(id)?.ok_or(rusqlite::Error::QueryReturnedNoRows.into())
    }

    pub fn unfinished_runs(&self) -> Result<Vec<Run>, StoreError> {
        self.runs("WHERE status IN ('running', 'waiting') ORDER BY id", [])
    }

    /// The rounds on the pull request of `opener` that have not ended.
    pub fn unfinished_rounds(&self, opener: RunId) -> Result<Vec<Run>, StoreError> {
        self.runs("WHERE status IN ('running', 'waiting') AND parent_id = ?", [opener.0])
    }

    pub fn undismissed_failures(&self) -> Result<Vec<Run>, StoreError> {
        self.runs("WHERE status = 'failed' AND dismissed = 0 ORDER BY id DESC LIMIT 100", [])
    }

    /// Of the latest runs that have ended, in `repo` or anywhere, the failures that nobody has acted on.
    /// The evening's readings are left out, or they could cost the night.
    pub fn latest_failures(
        &self,
        repo: Option<&RepoName>,
    ) -> Result<Vec<(RepoName, FailureKind)>, StoreError> {
        let place = if repo.is_some() { "repo = ?" } else { "? IS NULL" };
        let latest = format!(
            "SELECT id FROM runs WHERE ended_at IS NOT NULL AND root_id IS NULL AND kind != 'reading' AND {place} ORDER BY id DESC LIMIT ?"
        );
        let sql = format!(
            "SELECT repo, failure FROM runs WHERE id IN ({latest})
             AND status = 'failed' AND failure IS NOT NULL AND dismissed = 0 AND NOT acted_on"
        );
        self.all(&sql, params![repo.map(Text), LIKE_FAILURES as i64], |row| {
            Ok((text(row, "repo")?, columns::json(row, "failure")?))
        })
    }

    /// `None` if it has not failed, or an earlier version has recorded it.
    pub fn failure_of(&self, run: RunId) -> Result<Option<FailureKind>, StoreError> {
        let sql = "SELECT failure FROM runs WHERE id = ? AND failure IS NOT NULL";
        Ok(self.all(sql, [run.0], |row| columns::json(row, "failure"))?.pop())
    }

    pub fn has_deferred_run(&self) -> Result<bool, StoreError> {
        let sql = "SELECT EXISTS (SELECT 1 FROM runs WHERE status = 'deferred' AND dismissed = 0 AND kind = 'ticket')";
        self.one(sql, [], |row| row.get(0))
    }

    /// Whether `run` goes on from one that was deferred.
    pub fn is_resumption(&self, run: &Run) -> Result<bool, StoreError> {
        self.one(
            &format!("SELECT count(*) > 0 FROM runs WHERE {OF_TICKET} AND attempt = ? AND status = 'deferred'"),
            params![
                Text(&run.tracker_project.tracker),
                run.tracker_project.project,
                Text(&run.task_key),
                run.attempt
            ],
            |row| row.get(0),
        )
    }

    pub fn latest_run(
        &self,
        tracker_project: &TrackerProject,
        key: &TicketKey,
    ) -> Result<Option<Run>, StoreError> {
        let latest = format!("WHERE {OF_TICKET} ORDER BY id DESC LIMIT 1");
        Ok(self
            .runs(
                &latest,
                params![Text(&tracker_project.tracker), tracker_project.project, Text(key)],
            )?
            .pop())
    }

    /// The latest run of the same ticket as `run`, which may be `run` itself.
    pub fn latest_attempt(&self, run: &Run) -> Result<RunId, StoreError> {
        let TrackerProject { tracker, project } = &run.tracker_project;
        self.one(
            &format!("SELECT max(id) FROM runs WHERE {OF_TICKET}"),
            params![Text(tracker), project, Text(&run.task_key)],
            |row| row.get(0).map(RunId),
        )
    }

    pub fn last_run(
        &self,
        tracker_project: &TrackerProject,
        key: &TicketKey,
    ) -> Result<Option<LastRun>, StoreError> {
        let Some(run) = self.latest_run(tracker_project, key)? else { return Ok(None) };
        // Read again, so that a comment which was delivered meanwhile is part of it.
        let is_undelivered = self.next_effect(run.id)?.is_some();
        Ok(Some(LastRun::here(&self.existing_run(run.id)?, is_undelivered)))
    }

    pub(crate) fn runs(&self, clauses: &str, params: impl Params) -> Result<Vec<Run>, StoreError> {
        let sql = format!(
            "SELECT *, state ->> 'stage' AS stage, state ->> 'wait' AS wait, {USAGE_OF_RUN},
                coalesce(state -> 'evidence', 'null') AS evidence, coalesce(state -> 'remarks', '[]') AS remarks,
                {AGENT_OF_RUN},
                (SELECT billing FROM sessions WHERE run_id = runs.id ORDER BY id DESC LIMIT 1) AS billing
             FROM runs {clauses}"
        );
        self.all_with_places(&sql, params, read_run)
    }
}

pub(crate) fn read_pull_end(row: &Row<'_>, places: &Places) -> rusqlite::Result<Option<PullEnd>> {
    let declined = optional_time(row, places.of("pr_declined_at")?)?.map(PullEnd::Declined);
    Ok(declined.or(row.get::<_, bool>(places.of("pr_merged")?)?.then_some(PullEnd::Merged)))
}

fn read_run(row: &Row<'_>, places: &Places) -> rusqlite::Result<Run> {
    let at = |column| places.of(column);
    let stage: Stage = text(row, at("stage")?)?;
    let claim = RunClaim {
        commit: text(row, at("claim_commit")?)?,
        id: row.get(at("claim_id")?)?,
        base: optional_text(row, at("base_commit")?)?,
        base_branch: optional_text(row, at("base_branch")?)?,
        revision: text(row, at("ticket_revision")?)?,
        seen_comments: columns::json(row, at("seen_comments")?)?,
        handled_rounds: columns::json(row, at("ledger")?)?,
    };
    let delivered = Delivered {
        tip: optional_text(row, at("tip_commit")?)?,
        pr_number: row.get(at("pr_number")?)?,
        pull_end: read_pull_end(row, places)?,
        comment: optional_text(row, at("comment_id")?)?,
    };
    let evidence: Option<Evidence> = columns::json(row, at("evidence")?)?;
    let findings = Finding::all(evidence.as_ref(), &columns::json::<Vec<_>>(row, at("remarks")?)?);
    let mut checks = evidence.map(|it| it.checks).unwrap_or_default();
    checks.iter_mut().for_each(|check| check.failing.truncate(MAX_TESTS_NAMED));
    Ok(Run {
        id: RunId(row.get(at("id")?)?),
        kind: text(row, at("kind")?)?,
        repo: text(row, at("repo")?)?,
        parent: row.get::<_, Option<i64>>(at("parent_id")?)?.map(RunId),
        root: row.get::<_, Option<i64>>(at("root_id")?)?.map(RunId),
        pull: columns::json(row, at("pull_state")?)?,
        stacked_on: columns::json(row, at("stacked_on")?)?,
        together: columns::json(row, at("together")?)?,
        merged_at: optional_time(row, at("pr_merged_at")?)?,

        is_read_only: row.get(at("read_only")?)?,

        task_key: text(row, at("ticket_key")?)?,
        tracker_project: TrackerProject {
            tracker: text(row, at("tracker")?)?,
            project: row.get(at("project")?)?,
        },
        ticket_url: row.get(at("ticket_url")?)?,
        title: row.get(at("title")?)?,
        status: text(row, at("status")?)?,
        step: stage.step(),
        stage,
        attempt: row.get(at("attempt")?)?,
        branch: text(row, at("branch")?)?,
        kept_on: optional_text(row, at("kept_on")?)?,

        pr_url: row.get(at("pr_url")?)?,
        reason: row.get(at("reason")?)?,
        summary: row.get(at("summary")?)?,
        question: row.get(at("question")?)?,
        answer: row.get(at("answer")?)?,
        findings,
        evidence: checks,
        follow_up: row.get(at("follow_up")?)?,
        drift: columns::json(row, at("drift")?)?,
        started_at: row.get::<_, Millis>(at("started_at")?)?.0,
        ended_at: optional_time(row, at("ended_at")?)?,
        usage: read_usage(row, places)?,

        agent: row.get(at("agent")?)?,
        billing: optional_text(row, at("billing")?)?,
        sandboxed: row.get(at("sandboxed")?)?,
        runner: columns::json(row, at("runner")?)?,
        blocked_hosts: columns::json(row, at("blocked_hosts")?)?,
        denied_tools: columns::json(row, at("denied_tools")?)?,

        head: columns::json(row, at("head")?)?,
        close_reason: row.get(at("close_reason")?)?,
        claim,
        delivered,
        wait: optional_text(row, at("wait")?)?,

        cancel_requested: row.get(at("cancel_requested")?)?,
        retry_requested: row.get(at("retry_requested")?)?,
    })
}

pub(crate) fn dismiss_questions(
    db: &Connection,
    repo: &RepoName,
    keys: &[&TicketKey],
) -> rusqlite::Result<()> {
    let sql = "UPDATE runs SET dismissed = 1 WHERE status = 'asked' AND dismissed = 0
               AND kind IN ('ticket', 'reading') AND repo = ? AND ticket_key IN (SELECT value FROM json_each(?))";
    db.execute(sql, params![Text(repo), json!(keys)]).map(drop)
}
