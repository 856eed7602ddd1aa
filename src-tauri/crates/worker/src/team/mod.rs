//! Delegation, as the operator steers it and as sessions call for it. `pipeline::team` takes the turns.

mod approvals;
mod budget;
mod error;
mod files;
mod passes;
mod staff;
pub mod tools;

use std::sync::Arc;

use nightjar_model::{
    config::{Config, Name, RepoName, Workflow},
    request::{RequestId, RequestOutcome},
    run::{Run, RunId, RunKind, RunStatus, Step},
    team::{Approval, ApprovalId, Member, Tree},
    text::{caseless, clip, one_line},
};

use crate::{
    Context, Control, ControlError, History, StoreError, store::WorkflowRequest,
    transcript::Transcript,
};
pub(crate) use budget::Allowance;
pub use error::{Code, TeamError};
pub(crate) use files::lay_out as lay_out_files;
pub(crate) use passes::Passes;

const MAX_TEXT_BYTES: usize = 256 * 1024;
const ENDED_TREES_SHOWN: u32 = 3;

/// Like `Control`, it works from any process, and whether or not a worker runs.
#[derive(Clone)]
pub struct Team(Arc<Context>);

impl Team {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// The one that `id` is part of.
    pub fn tree(&self, id: RunId) -> Result<Tree, ControlError> {
        let history = History::new(self.0.clone());
        let run = history.run(history.run(id)?.root_id())?;
        let (all, mut sessions) = (self.0.store.subtree(run.id)?, Vec::new());
        let mut next: Vec<_> = all.first().into_iter().collect();
        while let Some(member) = next.pop() {
            next.extend(all.iter().rev().filter(|it| it.parent == Some(member.id)));
            sessions.push(member.clone());
        }
        Ok(Tree { todos: self.0.store.todos(run.id)?, sessions, run })
    }

    /// Those at work and the latest few, newest first.
    pub fn trees(&self) -> Result<Vec<Tree>, ControlError> {
        self.0.store.roots(ENDED_TREES_SHOWN)?.into_iter().map(|root| self.tree(root)).collect()
    }

    /// The session reads it at its next turn, and takes one for it.
    pub fn message(&self, id: RunId, text: &str) -> Result<(), TeamError> {
        let member = self.0.store.member(id)?.ok_or_else(|| {
            Code::NotFound
                .saying(format!("{id} is no session of a team. `nightjar sessions` lists them"))
        })?;
        self.0.send(&member, None, text)?;
        self.wake()
    }

    /// Whether `message` would be accepted now.
    pub(crate) fn takes_messages(&self, id: RunId) -> Result<bool, StoreError> {
        let Some(member) = self.0.store.member(id)? else { return Ok(false) };
        Ok(self.0.why_unreachable(&member)?.is_none())
    }

    /// All that a session has asked, with what was decided, oldest first.
    pub fn asked_by(&self, id: RunId) -> Result<Vec<Approval>, StoreError> {
        self.0.store.approvals_of(id)
    }

    /// What waits for the operator, oldest first.
    pub fn inbox(&self) -> Result<Vec<Approval>, StoreError> {
        self.0.store.inbox(None)
    }

    pub fn decide(&self, id: ApprovalId, is_approved: bool, note: &str) -> Result<(), TeamError> {
        self.0.decide(id, None, is_approved, note)?;
        self.wake()
    }

    /// With no `repo`, in the workspace's first.
    pub async fn start_workflow(
        &self,
        config: &Config,
        name: &Name,
        repo: Option<&str>,
        input: &str,
    ) -> Result<(RequestId, RepoName), TeamError> {
        find_workflow(config, name)?;
        let chosen = config
            .repos
            .iter()
            .find(|it| repo.is_none_or(|name| caseless(name) == caseless(it.name.as_str())));
        let repo = chosen
            .ok_or_else(|| {
                Code::NotFound.saying("the workspace has no such repository. Name one of [[repos]]")
            })?
            .name
            .clone();
        self.0.refusal(config).await?.map_or(Ok(()), |why| Err(Code::Refused.saying(why)))?;
        let request = WorkflowRequest {
            workflow: name.clone(),
            repo,
            input: bounded("the input", input)?.into(),
        };
        let id = self.0.ask_for_workflow(&request)?.ok_or_else(|| {
            Code::Refused.saying(format!("{name} has been asked for already, and has yet to begin"))
        })?;
        self.wake().map(|()| (id, request.repo))
    }

    fn wake(&self) -> Result<(), TeamError> {
        Control::new(self.0.clone()).wake().map_err(|error| Code::Internal.saying(error))
    }
}

impl Context {
    /// Asking again for what waits, or is under way, is asking once. `None` if a request for the same
    /// workflow waits with another input or repository.
    pub(crate) fn ask_for_workflow(
        &self,
        request: &WorkflowRequest,
    ) -> Result<Option<RequestId>, StoreError> {
        let (store, name) = (&self.store, request.workflow.as_str());
        let (id, waiting) = store.request_workflow(request, self.clock.now())?;
        if waiting != *request {
            return Ok(None);
        }
        let is_of_it = |run: &Run| {
            run.kind == RunKind::Automation
                && run.task_key.as_str() == name
                && run.repo == request.repo
        };
        for run in store.unfinished_runs()?.iter().filter(|it| is_of_it(it) && it.is_under_way()) {
            if store.member(run.id)?.is_some() && store.brief(run.id)? == request.input {
                store.end_workflow_request(
                    &request.workflow,
                    &RequestOutcome::Started { run: run.id },
                )?;
            }
        }
        Ok(Some(id))
    }

    /// With no sender, it is the operator's.
    fn send(
        self: &Arc<Self>,
        to: &Member,
        from: Option<RunId>,
        text: &str,
    ) -> Result<(), TeamError> {
        let (text, id) = (self.credentials.mask(filled("the message", text)?), to.id);
        if let Some(why) = self.why_unreachable(to)? {
            return Err(Code::Refused.saying(format!("session {id} takes no message: {why}")));
        }
        self.store.send(id, from, &text)?;
        let sender = from.map_or("the operator".into(), |id| format!("session {id}"));
        Transcript::open(self, id)
            .note(format!("A message from {sender}: {}", clip(&one_line(&text), 2000)));
        Ok(())
    }

    fn why_unreachable(&self, to: &Member) -> Result<Option<String>, StoreError> {
        let (run, parent) = (
            self.store.existing_run(to.id)?,
            to.parent.map(|id| self.store.existing_run(id)).transpose()?,
        );
        let is_closing = run.status.has_ended()
            || run.cancel_requested
            || (!to.is_parked && (run.status == RunStatus::Waiting || run.step == Step::Close));
        let todo =
            self.store.todos(run.root_id())?.into_iter().find(|it| Some(it.id) == to.work_item_id);
        if let Some(successor) = todo.and_then(|it| it.session).filter(|latest| *latest != to.id) {
            return Ok(Some(format!("session {successor} has taken its Todo over")));
        }
        Ok(match parent {
            _ if to.charge.workflow.is_some() => {
                Some("it is a workflow. Write to a step that is at work, or start it again".into())
            }
            _ if to.charge.deadline.is_some_and(|at| at <= self.clock.now()) => {
                Some("its deadline has passed".into())
            }
            _ if run.kind == RunKind::Reviewer && run.status.has_ended() => {
                Some("its review is over".into())
            }
            Some(parent) if parent.status.has_ended() || parent.cancel_requested => {
                Some(format!("session {}, which it answers to, has ended", parent.id))
            }
            Some(parent)
                if run.status.has_ended() && self.store.work_in_review(parent.id)?.is_some() =>
            {
                Some(format!(
                    "its work is being reviewed, as part of session {0}'s. Write to {0}",
                    parent.id
                ))
            }
            None if is_closing => {
                Some("its work is over. Comment on its ticket or its pull request instead".into())
            }
            _ => None,
        })
    }
}

fn find_workflow<'a>(config: &'a Config, name: &Name) -> Result<&'a Workflow, TeamError> {
    config.org.workflows.get(name).ok_or_else(|| {
        Code::NotFound.saying(format!("there is no workflow \"{name}\" in workflows/"))
    })
}

fn bounded<'a>(what: &str, text: &'a str) -> Result<&'a str, TeamError> {
    let too_long = || {
        Code::InvalidArguments
            .saying(format!("{what} is longer than 256 KiB. Put the bulk in a file"))
    };
    Some(text.trim()).filter(|text| text.len() <= MAX_TEXT_BYTES).ok_or_else(too_long)
}

fn filled<'a>(what: &str, text: &'a str) -> Result<&'a str, TeamError> {
    Some(bounded(what, text)?)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Code::InvalidArguments.saying(format!("{what} is empty")))
}
