//! Starting a session below the caller.

use nightjar_model::{
    Timestamp,
    config::{Assignee, ReviewLevel, parse_duration},
    ids::{Name, Revision},
    run::RunKind,
    team::{Effort, TaskTerms, TeamMember, TodoId, TodoState},
    text::{clip, one_line},
};
use nightjar_store::{Delegation, NewSubtask, Replay};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Call, Caller, Number};
use crate::{
    delegation::{Code, TeamError, budget, files},
    start_conditions,
};

const MAX_TITLE_CHARS: usize = 150;

/// Hand tracked work to an employee, who does it in a worktree of their own. Then end your turn: the reply wakes you.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Delegate {
    employee: Name,
    title: Option<String>,
    /// The whole brief. The employee sees nothing else of yours.
    task: String,
    /// A Todo of yours to work on, in place of a new one.
    work_item_id: Option<Number>,
    /// The same key with the same arguments gives the same answer, and starts nothing more.
    idempotency_key: Option<String>,
    /// Ids from `list_files`, never paths.
    #[serde(default)]
    attachments: Vec<String>,
    /// What counts as done. Its reviewers read this too.
    acceptance: Option<String>,
    #[serde(default)]
    read_only: bool,
    /// Such as "30m", or a time in RFC 3339. It is stopped then.
    deadline: Option<String>,
    /// In US dollars, with its reviewers and all below it.
    budget: Option<f64>,
    stop_condition: Option<String>,
    /// It allows 4, 8 or 12 rounds of feedback. By default, 8.
    effort_level: Option<Effort>,
    /// By default "verify", or at low effort "trust".
    review_level: Option<ReviewLevel>,
}

/// Ask an employee a quick question. The session may only read, and has no Todo and no review. Then end your turn.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Consult {
    employee: Name,
    prompt: String,
    effort_level: Option<Effort>,
}

impl Call for Delegate {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let (context, (own, _)) = (caller.context, caller.staff()?);
        let digest = Revision::of(&format!("{self:?}"));
        let key = self
            .idempotency_key
            .as_deref()
            .map(|key| caller.text("idempotencyKey", key))
            .transpose()?;
        let todo = match key
            .as_deref()
            .map(|key| context.store.replay(own.id, key))
            .transpose()?
            .flatten()
        {
            Some(earlier) if earlier.digest != digest => {
                let conflict = Code::IdempotencyConflict.saying("that idempotencyKey was used with other arguments. Repeat those, or use a new key");
                return Err(TeamError { work_item_id: Some(earlier.todo), ..conflict });
            }
            Some(Replay { todo, session: Some(session), .. }) => {
                return Ok(json!({"workItemId": todo, "sessionId": session, "replayed": true}));
            }
            Some(Replay { todo, .. }) => Some(todo),
            None => self.work_item_id.map(|id| TodoId(id.0)),
        };
        let session = self.session(caller)?;
        if let Some(todo) = todo {
            check_todo(caller, own, todo)?;
        }
        caller.check_room(1, 1)?;
        let obstacle = caller.check_engine(&self.employee).err();
        let call = Delegation {
            caller: own.id,
            todo,
            session: &session,
            can_start: obstacle.is_none(),
            key: key.as_deref().zip(Some(&digest)),
        };
        let (todo, started) = context.store.delegate(&call, context.clock.now())?;
        if let Some(error) = obstacle {
            return Err(TeamError { work_item_id: Some(todo), ..error });
        }
        caller.announce(&self.employee, &session.title)?;
        Ok(json!({"workItemId": todo, "sessionId": started, "replayed": false}))
    }
}

impl Delegate {
    fn session(&self, caller: &Caller<'_>) -> Result<NewSubtask, TeamError> {
        caller.employee(&self.employee)?;
        let known = files::in_reach(caller.context, &caller.run, caller.staff()?.0)?;
        if let Some(unknown) =
            self.attachments.iter().find(|id| known.iter().all(|file| file.id != **id))
        {
            let advice = format!(
                "the attachment {:?} is no id from `list_files`. `publish_file` gives a file one",
                clip(unknown, 200)
            );
            return Err(Code::InvalidArguments.saying(advice));
        }
        if self.budget.is_some_and(|usd| usd <= 0.0) {
            return Err(Code::InvalidArguments.saying("budget is an amount of US dollars above 0"));
        }
        let deadline = self
            .deadline
            .as_deref()
            .map(|text| deadline(text, caller.context.clock.now()))
            .transpose()?;
        let terms = [
            ("Acceptance", self.acceptance.clone()),
            ("When to stop", self.stop_condition.clone()),
            ("Deadline", deadline.map(|at| at.to_rfc3339())),
            ("Budget", self.budget.map(|usd| format!("${usd:.2}"))),
        ];
        let task = caller.text("task", &self.task)?;
        let brief = terms
            .into_iter()
            .filter_map(|(name, text)| Some(format!("\n\n## {name}\n\n{}", text?)))
            .fold(task.clone(), |all, term| all + &term);
        let title = self.title.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or(&task);
        Ok(NewSubtask {
            kind: RunKind::Delegated,
            title: title_of(&caller.text("title", title)?),
            brief: caller.text("the brief", &brief)?,
            terms: TaskTerms {
                assignee: Assignee::Employee(self.employee.clone()),
                effort: self.effort_level,
                review: self
                    .review_level
                    .unwrap_or(self.effort_level.unwrap_or_default().usual_review()),
                deadline,
                budget_usd: self.budget,
                attachments: self.attachments.clone(),
                ..TaskTerms::default()
            },
            is_read_only: self.read_only,
        })
    }
}

impl Call for Consult {
    fn answer(self, caller: &Caller<'_>) -> Answer {
        let ((own, _), brief) = (caller.staff()?, caller.text("prompt", &self.prompt)?);
        caller.check_engine(&self.employee)?;
        caller.check_room(1, 1)?;
        let terms = TaskTerms {
            assignee: Assignee::Employee(self.employee.clone()),
            effort: self.effort_level,
            ..TaskTerms::default()
        };
        let session = NewSubtask {
            kind: RunKind::Consultation,
            title: title_of(&brief),
            brief,
            terms,
            is_read_only: true,
        };
        let id = caller
            .context
            .store
            .add_subtasks(own.id, std::slice::from_ref(&session), caller.context.clock.now())?
            .pop();
        caller.note(format!("Asked {}: {}", self.employee, session.title));
        Ok(json!({"sessionId": id}))
    }
}

impl Caller<'_> {
    /// For `sessions` more, that reach `levels` further down.
    pub(super) fn check_room(&self, levels: u8, sessions: usize) -> Result<(), TeamError> {
        let (store, caps, (own, _)) = (&self.context.store, &self.config.delegation, self.staff()?);
        let mut tree = store.subtree(self.run.root_id())?;
        tree.retain(|it| it.parent.is_some() && !it.is_reviewer());
        let allowance = budget::allowance(self.context, self.config, &self.run)?;
        let reached = [
            (own.depth.saturating_add(levels) > caps.max_depth)
                .then(|| format!("delegation.max_depth is {}. Do it yourself", caps.max_depth)),
            (tree.len() + sessions > caps.max_sessions.get() as usize).then(|| {
                format!("delegation.max_sessions is {}. Do the rest yourself", caps.max_sessions)
            }),
            (allowance.usd <= 0.0).then_some(allowance.when_spent),
        ];
        reached
            .into_iter()
            .flatten()
            .next()
            .map_or(Ok(()), |why| Err(Code::CapReached.saying(why)))?;
        self.check_fan_out(own)
    }

    pub(super) fn check_fan_out(&self, parent: &TeamMember) -> Result<(), TeamError> {
        let children = self.context.store.children(parent.id)?;
        let cap = self.config.delegation.max_children;
        let has_room = children
            .iter()
            .filter(|it| !it.status.has_ended() && it.stop_request.is_none())
            .count()
            < cap.get() as usize;
        has_room.then_some(()).ok_or_else(|| {
            Code::CapReached.saying(format!(
                "delegation.max_children is {cap}. End your turn, and go on when one replies"
            ))
        })
    }

    fn check_engine(&self, name: &Name) -> Result<(), TeamError> {
        let employee = self.employee(name)?;
        let Some(repo) = self.config.repo(&self.run.repo) else { return Ok(()) };
        let engine = self.config.engine_of(employee).into_iter().collect();
        let is_installed =
            !start_conditions::installed_agents(self.context, repo, engine)?.is_empty();
        is_installed.then_some(()).ok_or_else(|| Code::StartFailed.saying(format!("{name} cannot start, because the engine {} is not installed. Choose another employee", employee.engine)))
    }

    /// Tells the employee's manager, if the caller has gone past it.
    fn announce(&self, to: &Name, title: &str) -> Result<(), TeamError> {
        let (_, own) = self.staff()?;
        self.note(format!("Delegated to {to}: {title}"));
        if let Some(manager) =
            self.employee(to)?.reports_to.as_ref().filter(|it| *it != own && to != own)
        {
            let memo = format!(
                "{own} has given work directly to {to}, who reports to you: {title} ({}, run {}).",
                self.run.task_key.label(),
                self.run.root_id()
            );
            self.context.store.leave_memo(manager, &memo)?;
            self.note(format!("{manager}, whom {to} reports to, is notified"));
        }
        Ok(())
    }
}

/// Handing a Todo out again is a round of it.
fn check_todo(caller: &Caller<'_>, own: &TeamMember, id: TodoId) -> Result<(), TeamError> {
    let todo = caller
        .context
        .store
        .todos(own.id)?
        .into_iter()
        .find(|it| it.id == id && it.owner == own.id);
    let todo =
        todo.ok_or_else(|| Code::NotFound.saying(format!("{} is no workItemId of yours", id.0)))?;
    match (todo.session, todo.state) {
        (Some(session), TodoState::InProgress | TodoState::InReview) => Err(Code::Refused
            .saying(format!("session {session} is working on that Todo. Use `send_to_session`"))),
        (Some(session), _) => caller.check_rounds(&caller.context.store.existing_member(session)?),
        (None, _) => Ok(()),
    }
}

fn deadline(text: &str, now: Timestamp) -> Result<Timestamp, TeamError> {
    let after =
        || now.checked_add_signed(chrono::TimeDelta::from_std(parse_duration(text).ok()?).ok()?);
    let at = text.trim().parse().ok().or_else(after).filter(|at| now < *at);
    at.ok_or_else(|| {
        Code::InvalidArguments.saying(
            "deadline is a duration such as \"30m\", or a time in RFC 3339 that is still ahead",
        )
    })
}

fn title_of(text: &str) -> String {
    clip(&one_line(text.lines().next().unwrap_or_default()), MAX_TITLE_CHARS)
}
