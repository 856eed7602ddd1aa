//! Following and steering the sessions below the caller.

use nightjar_model::{
    team::{ApprovalStatus, ApprovalSubject, Category, StopRequest, TeamMember},
    text::{clip, one_line},
    transcript::EventKind,
};
use nightjar_store::Question;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Call, Caller, Number};
use crate::{
    delegation::{Code, TeamError, approvals, messages},
    transcript::Page,
};

const USUAL_ENTRIES: usize = 10;
const MAX_ENTRIES: usize = 50;
const ENTRY_CHARS: usize = 1000;

/// List the sessions below you. Call it once if a reply seems to be missing, and never in a loop.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct List {
    #[serde(default)]
    scope: Scope,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    #[default]
    Children,
    Descendants,
}

/// Read a descendant's state, its reply, and the end of its transcript.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Read {
    session_id: Number,
    /// How many entries: 10, or up to 50.
    #[serde(alias = "last")]
    limit: Option<usize>,
}

/// Give a descendant feedback or a follow-up, which also resumes one that has ended. Then end your turn.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Send {
    session_id: Number,
    message: String,
}

/// Stop a descendant and all below it. Its record and its work are kept.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Stop {
    session_id: Number,
}

impl Call for List {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let mut below = caller.context.store.subtree(caller.run.id)?;
        below.retain(|it| {
            it.id != caller.run.id
                && (self.scope == Scope::Descendants || it.parent == Some(caller.run.id))
        });
        let sessions: Result<Vec<_>, _> = below.iter().map(|it| card(caller, it)).collect();
        Ok(json!({"sessions": sessions?, "todos": caller.context.store.todos(caller.run.id)?}))
    }
}

impl Call for Read {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let member = caller.descendant(self.session_id)?;
        let page = Page::read(&caller.context.home, member.id, None, None)?;
        let skipped =
            page.entries.len().saturating_sub(self.limit.unwrap_or(USUAL_ENTRIES).min(MAX_ENTRIES));
        let entries: Vec<_> = page.entries[skipped..]
            .iter()
            .map(|it| EventKind::saying(it.event.kind, clip(&it.event.text, ENTRY_CHARS)))
            .collect();
        let mut card = card(caller, &member)?;
        card["reply"] = json!(member.summary);
        card["entries"] = json!(entries);
        card["truncated"] = json!(skipped > 0 || page.start > 0);
        Ok(card)
    }
}

impl Call for Send {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let member = steerable(caller, self.session_id)?;
        caller.check_rounds(&member)?;
        if let Some(parent) = member.parent.filter(|_| member.status.has_ended()) {
            caller.check_fan_out(&caller.context.store.existing_member(parent)?)?;
        }
        messages::send(caller.context, &member, Some(caller.run.id), &self.message)?;
        Ok(
            json!({"sessionId": member.id, "roundsLeft": member.terms.max_rounds() - member.rounds - 1}),
        )
    }
}

impl Call for Stop {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let member = steerable(caller, self.session_id)?;
        let stop_request = StopRequest {
            reason: format!("session {} stopped it", caller.run.id),
            is_failure: false,
            is_known: member.parent == Some(caller.run.id),
        };
        caller.context.store.request_stop(member.id, &stop_request)?;
        Ok(json!({"sessionId": member.id, "stopped": !member.status.has_ended()}))
    }
}

impl Caller<'_> {
    /// At the cap, the operator is asked for more.
    pub(super) fn check_rounds(&self, member: &TeamMember) -> Result<(), TeamError> {
        let (cap, matter, (own, _)) = (
            member.terms.max_rounds(),
            ApprovalSubject::MoreRounds { session: member.id },
            self.staff()?,
        );
        if member.rounds < cap {
            return Ok(());
        }
        let asked =
            [self.context.store.approvals_of(own.id)?, self.context.store.approvals_of(member.id)?]
                .concat();
        let has = |standing| asked.iter().any(|it| it.matter == matter && it.standing == standing);
        let is_denied = has(ApprovalStatus::Denied);
        if !is_denied && !has(ApprovalStatus::Pending) {
            let said = |text: &Option<String>| {
                text.as_deref().filter(|it| !it.is_empty()).map(|it| clip(&one_line(it), 1000))
            };
            let text = format!(
                "{}session {} ({}) has had its {cap} rounds of feedback.\nPassed: {}.\nFailed: {}.\nDecision: allow {cap} more, or deny to leave it as it is.",
                member.work_item_id.map(|id| format!("Todo {}, ", id.0)).unwrap_or_default(),
                member.id,
                member.title,
                said(&member.summary).unwrap_or("nothing".into()),
                said(&member.reason).unwrap_or(format!("{} is still not content", own.name())),
            );
            approvals::ask(
                self.context,
                &Question {
                    asker: own,
                    addressee: None,
                    category: Category::Escalation,
                    text,
                    matter,
                },
            )?;
        }
        let advice = match is_denied {
            true => "The operator allows no more. Go on with what it has done",
            false => "Only the operator can allow more, and has been asked. End your turn",
        };
        let refusal = Code::CapReached
            .saying(format!("session {} has had its {cap} rounds. {advice}", member.id));
        Err(TeamError { work_item_id: member.work_item_id, ..refusal })
    }
}

/// Reviewers are independent of whoever wants the work passed.
fn steerable(caller: &Caller<'_>, id: Number) -> Result<TeamMember, TeamError> {
    Some(caller.descendant(id)?)
        .filter(|it| !it.is_reviewer())
        .ok_or_else(|| Code::Forbidden.saying("a reviewer answers to no session"))
}

fn card(caller: &Caller<'_>, member: &TeamMember) -> Result<Value, TeamError> {
    let mut card = json!(member);
    card["sessionId"] = json!(member.id);
    card["progress"] = json!(caller.context.store.notes(member.id)?.pop().map(|(_, note)| note));
    Ok(card)
}
