//! What sessions have asked, and what was decided.

use nightjar_model::{
    Timestamp,
    ids::RunId,
    team::{
        Approval, ApprovalId, ApprovalStatus, ApprovalSubject, Category, Mail, StopRequest,
        TeamMember,
    },
};
use rusqlite::{Params, params};
use serde_json::json;

use super::{mail, turns};
use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, text},
};

pub struct Question<'a> {
    pub asker: &'a TeamMember,
    /// `None` is the operator.
    pub addressee: Option<RunId>,
    pub category: Category,
    pub text: String,
    pub matter: ApprovalSubject,
}

impl Store {
    pub fn ask(&self, question: &Question<'_>, now: Timestamp) -> Result<ApprovalId, StoreError> {
        let Question { asker, addressee, category, text, matter } = question;
        self.transaction(|db| {
            db.execute(
                "INSERT INTO approvals (run_id, addressee_id, asker, category, question, matter, asked_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![asker.id.0, addressee.map(|it| it.0), asker.name(), Text(category), text, json!(matter), Millis(now)],
            )?;
            let approval = ApprovalId(db.last_insert_rowid());
            let asking = Mail::Question { approval, session: asker.id, text: text.clone() };
            if let Some(to) = addressee {
                mail::post(db, *to, &asking, true)?;
            }
            Ok(approval)
        })
    }

    pub fn approval(&self, id: ApprovalId) -> Result<Option<Approval>, StoreError> {
        Ok(self.approvals("a.id = ?", [id.0])?.pop())
    }

    pub fn approvals_of(&self, run: RunId) -> Result<Vec<Approval>, StoreError> {
        self.approvals("run_id = ?", [run.0])
    }

    /// `None` is the operator.
    pub fn inbox(&self, addressee: Option<RunId>) -> Result<Vec<Approval>, StoreError> {
        self.approvals("standing = 'pending' AND addressee_id IS ?", [addressee.map(|it| it.0)])
    }

    pub fn pass_to_operator(&self, id: ApprovalId, question: &str) -> Result<(), StoreError> {
        self.execute("UPDATE approvals SET addressee_id = NULL, category = 'escalation', question = ? WHERE id = ?", params![question, id.0])
    }

    /// Returns whether it was still pending, and still its addressee's.
    pub fn decide(
        &self,
        approval: &Approval,
        is_approved: bool,
        note: &str,
    ) -> Result<bool, StoreError> {
        let standing = if is_approved { ApprovalStatus::Approved } else { ApprovalStatus::Denied };
        let by = approval.addressee;
        self.transaction(|db| {
            let sql = "UPDATE approvals SET standing = ?, note = ? WHERE id = ? AND standing = 'pending' AND addressee_id IS ?";
            if db.execute(sql, params![Text(standing), note, approval.id.0, by.map(|it| it.0)])? == 0 {
                return Ok(false);
            }
            let decision = Mail::Decision { question: approval.question.clone(), is_approved, by, note: note.into() };
            mail::post(db, approval.session, &decision, true)?;
            match approval.matter {
                ApprovalSubject::MoreRounds { session } if is_approved => {
                    // The approval wakes a producer that asked for itself, which is the first new round.
                    let used = u8::from(session == approval.session);
                    db.execute("UPDATE members SET rounds = ?2 WHERE run_id = ?1 OR todo_id = (SELECT todo_id FROM members WHERE run_id = ?1)", params![session.0, used])?;
                }
                ApprovalSubject::MoreRounds { session } if session == approval.session => {
                    let reason = format!("its rounds of review are used up, and the operator allows no more. {note}").trim().into();
                    turns::request_stop(db, "id = ?1", session, &StopRequest { reason, is_failure: true, is_known: false })?;
                }
                _ => {}
            }
            Ok(true)
        })
    }

    fn approvals(&self, condition: &str, params: impl Params) -> Result<Vec<Approval>, StoreError> {
        let sql = format!(
            "SELECT a.*, root.title, root.repo, root.ticket_key, standing = 'pending' AND addressee_id IS NULL AS awaits_operator
             FROM approvals a JOIN runs own ON own.id = run_id
             JOIN runs root ON root.id = coalesce(own.root_id, own.id) WHERE {condition} ORDER BY a.id"
        );
        self.all(&sql, params, |row| {
            Ok(Approval {
                id: ApprovalId(row.get("id")?),
                session: RunId(row.get("run_id")?),
                addressee: row.get::<_, Option<i64>>("addressee_id")?.map(RunId),
                asker: row.get("asker")?,
                title: row.get("title")?,
                repo: text(row, "repo")?,
                task_key: text(row, "ticket_key")?,
                category: text(row, "category")?,
                question: row.get("question")?,
                matter: columns::json(row, "matter")?,
                standing: text(row, "standing")?,
                asked_at: row.get("asked_at")?,
                awaits_operator: row.get("awaits_operator")?,
                note: row.get("note")?,
            })
        })
    }
}
