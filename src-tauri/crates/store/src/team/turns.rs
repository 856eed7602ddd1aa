//! A session's life: parked, woken, told to stop, ended. Each change is one transaction, so that
//! no crash loses a wake or makes one twice.

use nightjar_model::{
    Timestamp,
    branch::CommitId,
    ids::RunId,
    run::{AgentReport, ReviewVerdict, RunStatus, Wait},
    team::{Mail, StopRequest, TeamMember},
};
use rusqlite::{Connection, params};
use serde_json::json;

use super::{
    mail,
    members::{BELOW, UNFINISHED},
};
use crate::{
    Store, StoreError, StoredMail,
    columns::{Millis, Text},
    states,
};

const HAS_MAIL: &str =
    "EXISTS (SELECT 1 FROM mail WHERE mail.run_id = runs.id AND wakes AND NOT is_read)";

impl Store {
    /// Those that have a turn to take. The deepest go first, so that a parent hears from all its children at once.
    pub fn due_members(&self) -> Result<Vec<TeamMember>, StoreError> {
        let clauses = format!(
            "WHERE status = 'waiting' AND state ->> 'wait' != 'suspended' AND NOT cancel_requested AND {HAS_MAIL}
               AND NOT EXISTS (SELECT 1 FROM members m JOIN runs r ON r.id = m.run_id
                               WHERE m.above_id = runs.id AND r.kind = 'reviewer' AND r.{UNFINISHED})
             ORDER BY depth DESC, id"
        );
        self.members("", &clauses, [])
    }

    /// What `run` has to wait for before it may go on with its plan.
    pub fn awaited(&self, run: RunId) -> Result<Option<Wait>, StoreError> {
        let sql = format!(
            "SELECT EXISTS (SELECT 1 FROM approvals WHERE run_id = ?1 AND standing = 'pending'),
                    EXISTS (SELECT 1 FROM members JOIN runs ON id = members.run_id WHERE above_id = ?1 AND {UNFINISHED}
                            AND (halt ->> 'is_known' IS NOT 1 OR {HAS_MAIL})),
                    (SELECT {HAS_MAIL} FROM runs WHERE id = ?1)"
        );
        self.one(&sql, [run.0], |row| {
            let waits = [
                (row.get(0)?, Wait::Approval),
                (row.get(1)?, Wait::Subtasks),
                (row.get(2)?, Wait::Turn),
            ];
            Ok(waits.into_iter().find_map(|(holds, wait): (bool, _)| holds.then_some(wait)))
        })
    }

    pub fn set_start(&self, run: RunId, commit: &CommitId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE runs SET claim_commit = ?1, base_commit = ?1 WHERE id = ?2",
            params![Text(commit), run.0],
        )
    }

    /// Marks mail as read, and so ends the run's wait. `later` is mail for the turn after this one.
    pub fn begin_turn(
        &self,
        run: RunId,
        read: &[StoredMail],
        later: &[Mail],
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            read.iter().try_for_each(|it| {
                db.execute("UPDATE mail SET is_read = 1 WHERE id = ?", [it.id]).map(drop)
            })?;
            states::update(db, run, |state| state.wait = None)?;
            later.iter().try_for_each(|it| mail::post(db, run, it, true))
        })
    }

    /// Keeps a run's verdicts unread, without their waking it.
    pub fn silence_verdicts(&self, run: RunId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE mail SET wakes = 0 WHERE run_id = ? AND content ->> 'type' = 'verdict'",
            [run.0],
        )
    }

    /// Parks a run that was cut off, with `mail` to wake it. One that had not read its earlier mail
    /// yet simply waits again.
    pub fn postpone(&self, run: RunId, reason: &str, mail: &Mail) -> Result<(), StoreError> {
        self.transaction(|db| {
            if !states::read(db, run)?.is_parked() {
                states::update(db, run, |state| state.park(Wait::Turn))?;
                mail::post(db, run, mail, true)?;
            }
            states::show_waiting(db, run, reason)
        })
    }

    pub fn count_round(&self, run: RunId) -> Result<(), StoreError> {
        self.execute("UPDATE members SET rounds = rounds + 1 WHERE run_id = ?", [run.0])
    }

    /// Has the worker stop it, and with it all below.
    pub fn request_stop(&self, run: RunId, stop_request: &StopRequest) -> Result<(), StoreError> {
        self.transaction(|db| request_stop(db, "id = ?1", run, stop_request))
    }

    /// Ends a session below another, and tells that one.
    pub fn end_subtask(
        &self,
        member: &TeamMember,
        result: &SubtaskResult,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let run = member.id;
        let SubtaskResult { status, text, tip, verdict } = result.clone();
        let (reason, summary) =
            if status.has_no_result() { (Some(&text), None) } else { (None, Some(&text)) };
        self.transaction(|db| {
            db.execute(
                "UPDATE runs SET status = ?, reason = ?, summary = ?, tip_commit = ?, ended_at = ? WHERE id = ?",
                params![Text(status), reason, summary, tip.as_ref().map(Text), Millis(now), run.0],
            )?;
            let is_known: bool = db.query_row("UPDATE members SET judgement = ? WHERE run_id = ? RETURNING halt ->> 'is_known' IS 1", params![verdict.map(Text), run.0], |row| row.get(0))?;
            if !status.has_no_result() {
                states::update(db, run, |state| state.report = AgentReport::default())?;
            }
            end_team(db, run)?;
            let reply = if member.is_reviewer() {
                Mail::Verdict { session: run, verdict, text: text.clone() }
            } else {
                Mail::Reply { session: run, status, text: text.clone(), tip }
            };
            if let Some(parent) = member.parent { mail::post(db, parent, &reply, !is_known)?; }
            revive_if_asked(db, run)
        })
    }
}

#[derive(Clone)]
pub struct SubtaskResult {
    pub status: RunStatus,
    /// Its summary, or why it has none.
    pub text: String,
    /// The work that was accepted.
    pub tip: Option<CommitId>,
    pub verdict: Option<ReviewVerdict>,
}

/// For a run that will take no more turns. It does nothing to one that has no team.
pub(crate) fn end_team(db: &Connection, run: RunId) -> rusqlite::Result<()> {
    states::update(db, run, |state| state.wait = None)?;
    db.execute(&format!("{BELOW} UPDATE approvals SET standing = 'withdrawn' WHERE run_id IN below AND standing = 'pending'"), [run.0])?;
    let stop_request = StopRequest {
        reason: format!("session {run}, which it worked for, has ended"),
        is_failure: false,
        is_known: true,
    };
    request_stop(db, "id IN below AND id != ?1", run, &stop_request)
}

pub(crate) fn request_stop(
    db: &Connection,
    which: &str,
    run: RunId,
    stop_request: &StopRequest,
) -> rusqlite::Result<()> {
    let chosen = format!("SELECT id FROM runs WHERE {which} AND {UNFINISHED}");
    db.execute(
        &format!("{BELOW} UPDATE members SET halt = ?2 WHERE run_id IN ({chosen})"),
        params![run.0, json!(stop_request)],
    )?;
    db.execute(&format!("{BELOW} UPDATE mail SET wakes = 0 WHERE run_id IN ({chosen})"), [run.0])?;
    db.execute(
        &format!("{BELOW} UPDATE runs SET cancel_requested = 1 WHERE id IN ({chosen})"),
        [run.0],
    )
    .map(drop)
}

/// For a session that has ended, if a message waits for it and its parent is there to hear the answer.
pub(crate) fn revive_if_asked(db: &Connection, run: RunId) -> rusqlite::Result<()> {
    let revived = db.execute(
        "UPDATE runs SET ended_at = NULL, tip_commit = NULL, cancel_requested = 0 WHERE id = ?1 AND ended_at IS NOT NULL
           AND EXISTS (SELECT 1 FROM mail WHERE run_id = ?1 AND wakes AND NOT is_read AND content ->> 'type' = 'message')
           AND EXISTS (SELECT 1 FROM members m JOIN runs r ON r.id = m.above_id WHERE m.run_id = ?1 AND r.ended_at IS NULL AND NOT r.cancel_requested)",
        [run.0],
    )?;
    if revived > 0 {
        db.execute("UPDATE members SET halt = NULL WHERE run_id = ?", [run.0])?;
        states::update(db, run, |state| state.park(Wait::Turn))?;
        states::show_waiting(db, run, &Wait::Turn.to_string())?;
    }
    Ok(())
}
