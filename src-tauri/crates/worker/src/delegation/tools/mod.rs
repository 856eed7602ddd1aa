//! The tools that sessions call. Their names, their arguments and their answers are public.
//! The comments on each one's arguments are what the agent reads about it.

mod approvals;
mod delegate;
mod people;
mod sessions;
mod sharing;
mod workflows;

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    ids::{Name, RunId},
    run::Run,
    team::TeamMember,
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{Code, TeamError, ToolAccess, tokens::Bearer};
use crate::{context::Context, transcript::Transcript};

type Answer = Result<Value, TeamError>;

pub struct Tool {
    pub name: &'static str,
    schema: fn() -> Map<String, Value>,
    call: fn(&Caller<'_>, Value) -> Answer,
}

trait Call: DeserializeOwned + JsonSchema {
    fn answer(self, caller: &Caller<'_>) -> Answer;
}

pub const ALL: &[Tool] = &[
    Tool::of::<people::List>("list_employees"),
    Tool::of::<people::Find>("find_employees"),
    Tool::of::<people::Get>("get_employee"),
    Tool::of::<delegate::Delegate>("delegate_task"),
    Tool::of::<delegate::Consult>("spawn_session"),
    Tool::of::<sessions::List>("list_sessions"),
    Tool::of::<sessions::Read>("read_session"),
    Tool::of::<sessions::Send>("send_to_session"),
    Tool::of::<sessions::Stop>("stop_session"),
    Tool::of::<sharing::List>("list_files"),
    Tool::of::<sharing::Publish>("publish_file"),
    Tool::of::<sharing::Progress>("report_progress"),
    Tool::of::<workflows::List>("list_workflows"),
    Tool::of::<workflows::Start>("start_workflow"),
    Tool::of::<workflows::Propose>("propose_workflow"),
    Tool::of::<approvals::Request>("request_approval"),
    Tool::of::<approvals::Decide>("answer_approval"),
    Tool::of::<approvals::Escalate>("escalate"),
];

impl Tool {
    const fn of<T: Call>(name: &'static str) -> Self {
        Self {
            name,
            schema: || {
                // Not every agent follows a reference.
                let settings = SchemaSettings::draft07()
                    .with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
                let mut schema =
                    settings.into_generator().into_root_schema_for::<T>().ensure_object().clone();
                schema.remove("title");
                schema.entry("properties").or_insert(Map::new().into());
                schema
            },
            call: |caller, arguments| {
                let call: T = serde_path_to_error::deserialize(arguments)
                    .map_err(|error| Code::InvalidArguments.saying(error))?;
                call.answer(caller)
            },
        }
    }

    /// Calls the tool for the agent that has `token`.
    pub fn call(
        &self,
        context: &Arc<Context>,
        config: &Config,
        access: &ToolAccess,
        token: &str,
        arguments: Value,
    ) -> Answer {
        let bearers = access.bearers();
        let bearer =
            bearers.get(token).ok_or_else(|| Code::Forbidden.saying("the session has ended"))?;
        let caller = Caller {
            context,
            config,
            bearer,
            run: context.store.existing_run(bearer.run)?,
            member: context.store.member(bearer.run)?,
        };
        let answer = (self.call)(&caller, arguments);
        context.wake.notify_one();
        answer
    }

    /// Its description, and the JSON Schema of its arguments.
    pub fn describe(&self) -> (String, Map<String, Value>) {
        let mut schema = (self.schema)();
        (
            schema
                .remove("description")
                .and_then(|it| it.as_str().map(Into::into))
                .unwrap_or_default(),
            schema,
        )
    }
}

struct Caller<'a> {
    context: &'a Arc<Context>,
    config: &'a Config,
    bearer: &'a Bearer,
    run: Run,
    member: Option<TeamMember>,
}

impl Caller<'_> {
    fn staff(&self) -> Result<(&TeamMember, &Name), TeamError> {
        let own = self
            .member
            .iter()
            .filter(|it| it.is_staff())
            .find_map(|it| Some((it, it.employee.as_ref()?)));
        own.ok_or_else(|| {
            Code::Forbidden.saying("this tool is for an employee's session that is not a review")
        })
    }

    /// A sibling is as unknown as a session that does not exist.
    fn descendant(&self, id: Number) -> Result<TeamMember, TeamError> {
        let found = self
            .context
            .store
            .subtree(self.run.id)?
            .into_iter()
            .skip(1)
            .find(|it| it.id == RunId(id.0));
        found.ok_or_else(|| {
            Code::Forbidden.saying(format!(
                "session {} is none of your descendants. `list_sessions` shows them",
                id.0
            ))
        })
    }

    /// What an agent has written, fit to be stored.
    fn text(&self, what: &str, text: &str) -> Result<String, TeamError> {
        Ok(self.context.credentials.mask(super::filled(what, text)?))
    }

    fn note(&self, text: String) {
        Transcript::open(self.context, self.run.id).note(text);
    }
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "i64")]
struct Number(i64);

impl TryFrom<Value> for Number {
    type Error = String;

    fn try_from(id: Value) -> Result<Self, String> {
        // Models often quote a number.
        id.as_i64()
            .or_else(|| id.as_str()?.trim().parse().ok())
            .map(Self)
            .ok_or_else(|| format!("{id} is no id that a tool has returned"))
    }
}
