//! Listing, starting and proposing workflows.

use nightjar_model::{
    config::Workflow,
    ids::Name,
    run::RunKind,
    team::{ApprovalSubject, Category, TaskTerms},
};
use nightjar_store::{Delegation, NewSubtask};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Call, Caller};
use crate::delegation::{Code, TeamError, bounded, find_workflow};

/// List the named procedures, with their steps.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct List {}

/// For managers: run a workflow below you. Then end your turn: its result wakes you.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Start {
    name: Name,
    /// Every step reads it.
    #[serde(default)]
    input: String,
}

/// For managers: ask the operator to add a workflow. Then end your turn.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Propose {
    name: Name,
    /// TOML: a description, and [[steps]] with id, employee, prompt, and optional dependencies, approval and review.
    definition: String,
}

impl Call for List {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let cards = caller.config.org.workflows.iter().map(
            |(name, it)| json!({"name": name, "description": it.description, "steps": it.steps}),
        );
        Ok(json!({"workflows": cards.collect::<Vec<_>>()}))
    }
}

impl Call for Start {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        check_manager(caller)?;
        let context = caller.context;
        let workflow = find_workflow(caller.config, &self.name)?;
        caller.check_room(2, workflow.steps.len() + 1)?;
        let session = NewSubtask {
            kind: RunKind::Delegated,
            title: self.name.to_string(),
            brief: context.credentials.mask(bounded("input", &self.input)?),
            terms: TaskTerms::of_workflow(workflow),
            is_read_only: false,
        };
        let call = Delegation {
            caller: caller.run.id,
            todo: None,
            session: &session,
            can_start: true,
            key: None,
        };
        let (todo, id) = context.store.delegate(&call, context.clock.now())?;
        caller.note(format!("Started the workflow {}", self.name));
        Ok(json!({"workItemId": todo, "sessionId": id}))
    }
}

impl Call for Propose {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        check_manager(caller)?;
        let name = self.name;
        let definition = caller.text("definition", &self.definition)? + "\n";
        Workflow::parse(&definition, &caller.config.org)
            .map_err(|cause| Code::InvalidArguments.saying(format!("definition, {cause}")))?;
        if caller.config.org.workflows.contains_key(&name) {
            return Err(Code::Refused
                .saying(format!("there is a workflow \"{name}\" already. Choose another name")));
        }
        caller.ask(
            None,
            Category::Escalation,
            format!("May the workflow {name} be added?"),
            ApprovalSubject::NewWorkflow { name, definition },
        )
    }
}

fn check_manager(caller: &Caller<'_>) -> Result<(), TeamError> {
    let is_manager = caller.config.org.is_manager(caller.staff()?.1);
    is_manager.then_some(()).ok_or_else(|| {
        Code::Forbidden.saying("only a manager may do that. Ask yours, with `request_approval`")
    })
}
