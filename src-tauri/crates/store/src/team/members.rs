//! The trees of sessions.

use nightjar_model::{
    Timestamp,
    ids::RunId,
    run::{RunKind, RunState, Wait},
    team::{Mail, TaskTerms, TeamMember, TodoId},
};
use rusqlite::{Connection, Params, Row, params};
use serde_json::json;

use super::mail;
use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, text},
    states,
};

/// Makes `below` the run `?1` and all that descend from it.
pub(crate) const BELOW: &str = "WITH RECURSIVE below (id) AS (SELECT ?1 UNION ALL SELECT run_id FROM members JOIN below ON above_id = below.id)";
pub(crate) const UNFINISHED: &str = "status IN ('running', 'waiting')";

/// A session below another.
pub struct NewSubtask {
    pub kind: RunKind,
    pub title: String,
    pub brief: String,
    pub terms: TaskTerms,
    pub is_read_only: bool,
}

impl Store {
    /// Adds subtasks below `above`, all of them or none.
    pub fn add_subtasks(
        &self,
        above: RunId,
        subtasks: &[NewSubtask],
        now: Timestamp,
    ) -> Result<Vec<RunId>, StoreError> {
        self.transaction(|db| subtasks.iter().map(|new| add(db, above, new, None, now)).collect())
    }

    /// Adds reviewers below `run` and has it wait for them. A crash between the two would leave
    /// verdicts that nobody counts.
    pub fn add_reviewers(
        &self,
        run: RunId,
        reviewers: &[NewSubtask],
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            reviewers.iter().try_for_each(|new| add(db, run, new, None, now).map(drop))?;
            states::update(db, run, |state| state.park(Wait::Reviewers))?;
            states::show_waiting(db, run, &Wait::Reviewers.to_string())
        })
    }

    pub fn member(&self, run: RunId) -> Result<Option<TeamMember>, StoreError> {
        Ok(self.members("", "WHERE id = ?", [run.0])?.pop())
    }

    pub fn existing_member(&self, run: RunId) -> Result<TeamMember, StoreError> {
        self.member(run)?.ok_or(rusqlite::Error::QueryReturnedNoRows.into())
    }

    /// Oldest first.
    pub fn children(&self, run: RunId) -> Result<Vec<TeamMember>, StoreError> {
        self.members("", "WHERE above_id = ? ORDER BY id", [run.0])
    }

    /// `run` itself, and then all below it, oldest first.
    pub fn subtree(&self, run: RunId) -> Result<Vec<TeamMember>, StoreError> {
        self.members(BELOW, "WHERE id IN below ORDER BY id", [run.0])
    }

    /// `run` itself, and then each above it.
    pub fn lineage(&self, run: RunId) -> Result<Vec<TeamMember>, StoreError> {
        let above = "WITH RECURSIVE above (id) AS (SELECT ?1 UNION ALL SELECT above_id FROM members JOIN above ON run_id = above.id)";
        self.members(above, "WHERE id IN above ORDER BY depth DESC", [run.0])
    }

    pub fn unfinished_members(&self) -> Result<Vec<TeamMember>, StoreError> {
        self.members("", &format!("WHERE {UNFINISHED} ORDER BY id"), [])
    }

    /// The roots of the trees that are at work, and of the latest `ended` that are not.
    pub fn roots(&self, ended: u32) -> Result<Vec<RunId>, StoreError> {
        let sql = format!(
            "SELECT id FROM runs JOIN members ON run_id = id WHERE depth = 0 AND {UNFINISHED}
             UNION SELECT * FROM (SELECT run_id FROM members WHERE above_id IS NULL ORDER BY run_id DESC LIMIT ?) ORDER BY 1 DESC"
        );
        self.all(&sql, [ended], |row| row.get(0).map(RunId))
    }

    /// What `run` and all below it have cost.
    pub fn spent_below(&self, run: RunId) -> Result<f64, StoreError> {
        self.one(
            &format!("{BELOW} SELECT total(cost_usd) FROM sessions WHERE run_id IN below"),
            [run.0],
            |row| row.get(0),
        )
    }

    pub(crate) fn members(
        &self,
        with: &str,
        clauses: &str,
        params: impl Params,
    ) -> Result<Vec<TeamMember>, StoreError> {
        let sql = format!(
            "{with} SELECT id, above_id, depth, kind, title, status, reason, summary, todo_id, rounds, charge, state ->> 'wait' AS wait, halt, judgement,
                (SELECT sum(cost_usd) FROM sessions WHERE sessions.run_id = runs.id) AS cost_usd,
                (SELECT sum(cost_usd) IS NOT NULL AND max(cost_usd IS NULL OR cost_is_partial OR sessions.ended_at IS NULL)
                 FROM sessions WHERE sessions.run_id = runs.id) AS cost_is_partial,
                (SELECT total(cost_is_estimate) > 0 FROM sessions WHERE sessions.run_id = runs.id) AS cost_is_estimate,
                (SELECT agent FROM sessions WHERE sessions.run_id = runs.id ORDER BY sessions.id DESC LIMIT 1) AS agent
             FROM runs JOIN members ON run_id = id {clauses}"
        );
        self.all(&sql, params, read_member)
    }
}

/// Makes a run that has just started the root of a team.
pub(crate) fn add_root(db: &Connection, run: RunId, terms: &TaskTerms) -> rusqlite::Result<()> {
    db.execute(
        "INSERT INTO members (run_id, depth, charge) VALUES (?, 0, ?)",
        params![run.0, json!(terms)],
    )?;
    mail::post(db, run, &Mail::Start, true)
}

/// Adds a subtask. It waits for its first turn, which will also say what commit it starts from.
pub(crate) fn add(
    db: &Connection,
    above: RunId,
    new: &NewSubtask,
    todo: Option<TodoId>,
    now: Timestamp,
) -> rusqlite::Result<RunId> {
    let is_read_only = new.is_read_only
        || db.query_row("SELECT read_only FROM runs WHERE id = ?", [above.0], |row| row.get(0))?;
    let plan = new.kind.policy().plan(is_read_only, new.terms.is_reviewed());
    let state =
        RunState { wait: Some(Wait::Turn), ..RunState::new(plan, states::read(db, above)?.target) };
    db.execute(
        "INSERT INTO runs (status, state, reason, kind, title, read_only, started_at, attempt, dismissed, tracker,
            ticket_revision, root_id, repo, ticket_key, claim_commit, sandboxed)
         SELECT 'waiting', ?, ?, ?, ?, ?, ?, 1, 1, 'session', '',
            coalesce(root_id, id), repo, ticket_key, claim_commit, sandboxed FROM runs WHERE id = ?",
        params![json!(state), Wait::Turn.to_string(), Text(new.kind), new.title, is_read_only, Millis(now), above.0],
    )?;
    let id = RunId(db.last_insert_rowid());
    db.execute(
        "UPDATE runs SET project = id, branch = 'local/session-' || id WHERE id = ?",
        [id.0],
    )?;
    db.execute(
        "INSERT INTO members (run_id, todo_id, charge, rounds, above_id, depth)
         SELECT ?1, ?2, ?3, (SELECT coalesce(max(rounds) + 1, 0) FROM members WHERE todo_id = ?2), run_id, depth + 1
         FROM members WHERE run_id = ?4",
        params![id.0, todo.map(|it| it.0), json!(new.terms), above.0],
    )?;
    states::add_brief(db, id, &new.brief)?;
    mail::post(db, id, &Mail::Start, true).map(|()| id)
}

fn read_member(row: &Row<'_>) -> rusqlite::Result<TeamMember> {
    let terms: TaskTerms = columns::json(row, "charge")?;
    Ok(TeamMember {
        id: RunId(row.get("id")?),
        parent: row.get::<_, Option<i64>>("above_id")?.map(RunId),
        depth: row.get("depth")?,
        kind: text(row, "kind")?,
        title: row.get("title")?,
        employee: terms.assignee.employee().filter(|_| terms.workflow.is_none()).cloned(),
        agent: row.get("agent")?,
        status: text(row, "status")?,
        reason: row.get("reason")?,
        summary: row.get("summary")?,
        cost_usd: row.get("cost_usd")?,
        cost_is_partial: row.get("cost_is_partial")?,
        cost_is_estimate: row.get("cost_is_estimate")?,
        work_item_id: row.get::<_, Option<i64>>("todo_id")?.map(TodoId),
        rounds: row.get("rounds")?,
        verdict: columns::optional_text(row, "judgement")?,
        wait: columns::optional_text(row, "wait")?,
        stop_request: columns::json(row, "halt")?,
        terms,
    })
}
