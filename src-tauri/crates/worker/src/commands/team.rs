//! What the operator can see of the teams at work, and say to them.

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    ids::{Name, RepoName, RunId},
    request::RequestId,
    run::Run,
    team::{Approval, ApprovalId, Tree},
    text::caseless,
};
use nightjar_store::{StoreError, WorkflowRequest};

use super::{Control, ControlError, History, steering};
use crate::{
    context::Context,
    delegation::{Code, TeamError, approvals, bounded, find_workflow, messages},
    jobs::automation,
    start_conditions,
};

const ENDED_TREES_SHOWN: u32 = 3;

#[derive(Clone)]
pub struct Team(pub(super) Arc<Context>);

impl Team {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// The one that `id` is part of.
    pub fn tree(&self, id: RunId) -> Result<Tree, ControlError> {
        let history = History::new(self.0.clone());
        let run = history.run(history.run(id)?.root_id())?;
        let all = self.0.store.subtree(run.id)?;
        let mut sessions = Vec::new();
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

    /// The run's agent reads it at its next turn, and takes one for it.
    pub fn message(&self, id: RunId, text: &str) -> Result<(), TeamError> {
        let Some(member) = self.0.store.member(id)? else {
            return Control::new(self.0.clone()).steer(id, text).map_err(|error| match error {
                ControlError::NoSuchRun(_) => Code::NotFound.saying(error),
                ControlError::TakesNoMessages(_) => Code::Refused.saying(error),
                ControlError::Answer(_) => Code::InvalidArguments.saying(error),
                _ => Code::Internal.saying(error),
            });
        };
        messages::send(&self.0, &member, None, text)?;
        self.wake()
    }

    /// Whether `message` would be accepted now.
    pub(crate) fn takes_messages(&self, run: &Run) -> Result<bool, StoreError> {
        let Some(member) = self.0.store.member(run.id)? else {
            return steering::takes_messages(&self.0, run);
        };
        Ok(messages::why_unreachable(&self.0, &member)?.is_none())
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
        approvals::decide(&self.0, id, None, is_approved, note)?;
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
        start_conditions::refusal(&self.0, config)
            .await?
            .map_or(Ok(()), |why| Err(Code::Refused.saying(why)))?;
        let request = WorkflowRequest {
            workflow: name.clone(),
            repo,
            input: bounded("the input", input)?.into(),
        };
        let id = automation::request_workflow(&self.0, &request)?.ok_or_else(|| {
            Code::Refused.saying(format!("{name} has been asked for already, and has yet to begin"))
        })?;
        self.wake().map(|()| (id, request.repo))
    }

    pub(super) fn wake(&self) -> Result<(), TeamError> {
        Ok(self.0.wake_worker()?)
    }
}
