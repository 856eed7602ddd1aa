//! Asking above, and answering below.

use nightjar_model::{
    ids::RunId,
    team::{ApprovalId, ApprovalSubject, Category},
};
use nightjar_store::Question;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Call, Caller, Number};
use crate::delegation::Code;
use crate::delegation::approvals;

/// Each may wake a manager, who costs money, or a person.
const MAX_QUESTIONS: usize = 12;

/// Ask for a decision, and then end your turn: the answer wakes you. A question goes to your manager, and every other category to the operator.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Request {
    question: String,
    #[serde(default)]
    category: Category,
}

/// Answer a question that a session below you has put to you.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Decide {
    approval_id: Number,
    approve: bool,
    #[serde(default)]
    answer: String,
}

/// Put a decision to the operator: your own, or with approvalId one that was put to you. Then end your turn.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Escalate {
    /// What passed, what failed, and what must be decided.
    question: String,
    approval_id: Option<Number>,
}

impl Call for Request {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let above = caller.context.store.lineage(caller.run.id)?;
        let manager = above
            .iter()
            .skip(1)
            .find(|it| it.is_staff())
            .filter(|_| self.category == Category::Question);
        caller.ask(
            manager.map(|it| it.id),
            self.category,
            caller.text("question", &self.question)?,
            ApprovalSubject::Advice,
        )
    }
}

impl Call for Decide {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let id = ApprovalId(self.approval_id.0);
        approvals::decide(caller.context, id, Some(caller.run.id), self.approve, &self.answer)?;
        Ok(json!({"approvalId": id, "approved": self.approve}))
    }
}

impl Call for Escalate {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let text = caller.text("question", &self.question)?;
        let Some(id) = self.approval_id else {
            return caller.ask(None, Category::Escalation, text, ApprovalSubject::Advice);
        };
        let approval =
            approvals::addressed_to(caller.context, ApprovalId(id.0), Some(caller.run.id))?;
        approvals::pass_to_operator(
            caller.context,
            &approval,
            &format!("{} adds: {text}", caller.staff()?.1),
        )?;
        Ok(json!({"approvalId": approval.id, "to": "operator"}))
    }
}

impl Caller<'_> {
    /// `None` is the operator.
    pub(super) fn ask(
        &self,
        addressee: Option<RunId>,
        category: Category,
        text: String,
        matter: ApprovalSubject,
    ) -> Answer {
        let (asker, _) = self.staff()?;
        if self.context.store.approvals_of(asker.id)?.len() >= MAX_QUESTIONS {
            return Err(Code::CapReached.saying(format!("a session may ask {MAX_QUESTIONS} times. Do what is yours to do, and report the rest")));
        }
        let to = if addressee.is_some() { "manager" } else { "operator" };
        self.note(format!("Asked the {to}: {text}"));
        let id =
            approvals::ask(self.context, &Question { asker, addressee, category, text, matter })?;
        Ok(json!({"approvalId": id, "to": to}))
    }
}
