//! One agent's work on one prompt, up to the verdict.

use std::{
    ffi::OsString,
    path::Path,
    pin::{Pin, pin},
    process::ExitStatus,
    sync::Mutex,
    time::Duration,
};

use nightjar_exec::{
    Clock,
    process::{self, Ending, Pipe},
};
use nightjar_model::{
    config::Protocol,
    run::{RunId, RunKind},
    team::Effort,
    text::{clip, one_line},
    ticket::TicketKey,
    transcript::{Event, EventKind, Usage},
};
use tokio::{process::Command, sync::watch};

use crate::{
    AgentError, Finished, Login, background,
    dialects::{self, TOKEN_VARIABLE},
    heard::{self, Heard},
    outcome::{OUTCOME_FILE, Outcome},
    spending,
};

/// How long an agent may take to exit once it has given its result and has nothing running.
const LINGER: Duration = Duration::from_secs(15);

/// In a session's scratch folder. Each line that the agent adds is a note for whoever comes next.
pub const PROGRESS_FILE: &str = "progress.txt";

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub login: &'a Login,
    pub worktree: &'a Path,
    /// A folder outside the worktree that the agent may write to.
    pub scratch: &'a Path,
    pub prompt: &'a str,
    pub task: &'a TicketKey,
    pub run: RunId,
    pub stage: &'a str,
    /// The one to go on with.
    pub conversation: Option<&'a Conversation>,
    pub budget_usd: f64,
    pub effort: Option<Effort>,
    pub tools: Option<ToolServer<'a>>,
    pub silence_limit: Duration,
    pub clock: &'a dyn Clock,
    /// Takes secrets out of a line before anything is cut from it.
    pub mask: &'a (dyn Fn(&str) -> String + Sync),
}

/// Nightjar's MCP server, and this session's way in.
#[derive(Clone, Copy)]
pub struct ToolServer<'a> {
    pub url: &'a str,
    pub token: &'a str,
    pub employee: Option<&'a str>,
}

/// What an agent remembers of earlier sessions in the same folder.
pub struct Conversation {
    pub id: String,
    /// So far. Some agents go on counting from there.
    pub usage: Usage,
}

pub enum Progress {
    Event(Event),
    /// All that it has used so far.
    Usage(Usage),
}

#[derive(Debug)]
pub struct Report<Why> {
    pub verdict: Verdict<Why>,
    pub usage: Usage,
    /// The agent's own id for the conversation.
    pub conversation: Option<String>,
}

#[derive(Debug)]
pub enum Verdict<Why> {
    Finished(Finished),
    Failed(AgentError),
    Stopped(Why),
}

impl<Why> Report<Why> {
    /// For an agent that never started.
    fn failed(error: AgentError) -> Self {
        Self { verdict: Verdict::Failed(error), usage: Usage::default(), conversation: None }
    }
}

/// Why the agent's program was stopped.
enum Cause<Why> {
    Outside(Why),
    Stalled,
    Overspent,
}

/// What all starts of the program in one session have in common.
struct Shared<'a> {
    outcome_file: &'a Path,
    variables: &'a [(&'static str, OsString)],
}

impl Session<'_> {
    /// Runs the agent until it has finished, stalls or overspends, or until `stop` ends. An agent
    /// that leaves work running is started once more, to finish that work or to say that it is done.
    pub async fn run<Why>(
        self,
        stop: impl Future<Output = Why>,
        mut on_progress: impl FnMut(Progress),
    ) -> Report<Why> {
        let (folder, variables) = match self.prepare() {
            Ok(prepared) => prepared,
            Err(cause) => return Report::failed(AgentError::Scratch(cause)),
        };
        let outcome_file = folder.path().join(OUTCOME_FILE);
        let shared = Shared { outcome_file: &outcome_file, variables: &variables };
        let mut stop = pin!(stop);
        let before = self.conversation.map(|it| it.usage).unwrap_or_default();
        let mut heard = Heard { total: before, ..Heard::default() };
        let first = self.start(&shared, &mut heard, stop.as_mut(), &mut on_progress).await;
        let (Verdict::Failed(AgentError::LeftRunning(tasks)), Some(id)) =
            (&first.verdict, &first.conversation)
        else {
            return first;
        };
        let budget_usd = self.budget_usd - first.usage.cost_usd.unwrap_or_default();
        if budget_usd <= 0.0 {
            return Report { verdict: Verdict::Failed(AgentError::OverBudget), ..first };
        }

        let note = format!("The agent did not wait for {tasks}, so it is asked to finish its work");
        on_progress(Progress::Event(EventKind::Note.saying(note)));
        let conversation = Conversation { id: id.clone(), usage: before + first.usage };
        let prompt = background::reminder(tasks);
        let again =
            Session { prompt: &prompt, conversation: Some(&conversation), budget_usd, ..self };
        let earlier_words = heard.last_words;
        let mut heard = Heard { total: conversation.usage, is_reminded: true, ..Heard::default() };
        let used = first.usage;
        let on_progress = |progress| match progress {
            Progress::Usage(more) => on_progress(Progress::Usage(used + more)),
            event => on_progress(event),
        };
        let mut second = again.start(&shared, &mut heard, stop, on_progress).await;
        // A summary in the outcome file is whole already.
        if let Verdict::Finished(Finished { summary, .. }) = &mut second.verdict
            && (summary.is_none() || *summary == heard.last_words)
        {
            *summary = heard::joined(earlier_words, summary.take());
        }
        Report {
            verdict: second.verdict,
            usage: used + second.usage,
            conversation: second.conversation.or(first.conversation),
        }
    }

    fn is_custom(&self) -> bool {
        self.login.agent.protocol == Protocol::Custom
    }

    /// A folder that lasts as long as the session, and the variables that only this agent needs.
    fn prepare(&self) -> std::io::Result<(tempfile::TempDir, dialects::Variables)> {
        let prefix = if self.is_custom() { spending::FOLDER_PREFIX } else { "agent-" };
        let folder = tempfile::TempDir::with_prefix_in(prefix, self.scratch)?;
        let variables = dialects::of(self.login.agent.protocol).prepare(self, folder.path())?;
        Ok((folder, variables))
    }

    fn command(&self, shared: &Shared<'_>) -> Command {
        let Login { agent, program, environment, .. } = self.login;
        let mut command = environment.reaped(program, self.worktree);
        command
            .args(&agent.command.args)
            .args(dialects::of(agent.protocol).arguments(self))
            .env("NIGHTJAR_TASK", self.task.as_str())
            .env("NIGHTJAR_RUN", self.run.to_string())
            .env("NIGHTJAR_STAGE", self.stage)
            .env("NIGHTJAR_BUDGET_USD", self.budget_usd.to_string())
            .env("NIGHTJAR_OUTCOME", shared.outcome_file)
            .env("NIGHTJAR_PROGRESS", self.scratch.join(PROGRESS_FILE))
            .envs(self.effort.map(|effort| ("NIGHTJAR_EFFORT", effort.to_string())))
            .envs(shared.variables.iter().cloned());
        if let Some(tools) = self.tools {
            let exempt =
                ["NO_PROXY", "no_proxy"].iter().filter_map(|name| environment.get(name)?.to_str());
            let exempt = exempt.chain(["127.0.0.1"]).collect::<Vec<_>>().join(",");
            command
                .envs([
                    ("NIGHTJAR_MCP_URL", tools.url),
                    (TOKEN_VARIABLE, tools.token),
                    ("NO_PROXY", &exempt),
                    ("no_proxy", &exempt),
                ])
                .envs(tools.employee.map(|name| ("NIGHTJAR_EMPLOYEE", name)));
        }
        command
    }

    /// One start of the agent's program.
    async fn start<Why>(
        &self,
        shared: &Shared<'_>,
        heard: &mut Heard,
        stop: Pin<&mut impl Future<Output = Why>>,
        on_progress: impl FnMut(Progress),
    ) -> Report<Why> {
        let on_progress = Mutex::new(on_progress);
        let tell = |progress| {
            if let Ok(mut on_progress) = on_progress.lock() {
                on_progress(progress);
            }
        };
        let (pulse, deadline) = watch::channel(None);
        let (mut last_complaint, mut in_file) = (None, Usage::default());
        let on_line = |pipe, line: &str| {
            let line = (self.mask)(line);
            if pipe == Pipe::Stderr && !line.is_empty() {
                last_complaint = Some(one_line(&clip(&line, 300)));
            }
            self.hear(pipe, line, heard, tell);
            // Any line ends a silence, but none extends the time to exit after a result.
            let limit = self.time_after_result(heard);
            pulse.send_if_modified(|before| {
                std::mem::replace(before, limit) != limit || limit.is_none()
            });
        };
        let stop = async {
            let on_change = |usage| tell(Progress::Usage(usage));
            let overspent =
                spending::follow(shared.outcome_file, self.budget_usd, &mut in_file, on_change);
            tokio::select! {
                why = stop => Cause::Outside(why),
                () = self.stall(deadline) => Cause::Stalled,
                () = overspent, if self.is_custom() => Cause::Overspent,
            }
        };
        let ending =
            process::stream(self.command(shared), self.prompt.as_bytes(), stop, on_line).await;

        if self.is_custom() {
            heard.usage = spending::read(shared.outcome_file, in_file);
        }
        let has_reported_all = match &ending {
            Ok(Ending::Exited(status)) => {
                let dialect = dialects::of(self.login.agent.protocol);
                dialect.conclude(*status, &self.login.environment, heard);
                heard.result.is_some() || (self.is_custom() && status.code().is_some())
            }
            _ => matches!(heard.result, Some(Ok(()))),
        };
        heard.usage.cost_is_partial |= !has_reported_all;
        let verdict = match ending {
            Err(error) => Verdict::Failed(error.into()),
            Ok(Ending::Stopped(Cause::Outside(why))) => Verdict::Stopped(why),
            Ok(Ending::Stopped(Cause::Overspent)) => Verdict::Failed(AgentError::OverBudget),
            Ok(Ending::Stopped(Cause::Stalled)) if heard.result.is_none() => {
                Verdict::Failed(AgentError::Silent(self.silence_limit))
            }
            Ok(Ending::Stopped(Cause::Stalled)) => self.judge(None, None, shared, heard),
            Ok(Ending::Exited(status)) => self.judge(Some(status), last_complaint, shared, heard),
        };
        // An agent that never began may not know a flag. Only then is its version worth the wait.
        let never_began = heard.conversation.is_none()
            && matches!(verdict, Verdict::Failed(AgentError::Exited(_) | AgentError::NoResult));
        let too_old = if never_began { self.login.too_old().await } else { None };
        Report {
            verdict: too_old.map_or(verdict, |it| Verdict::Failed(it.into())),
            usage: heard.usage,
            conversation: heard.conversation.clone(),
        }
    }

    fn hear(&self, pipe: Pipe, line: String, heard: &mut Heard, tell: impl Fn(Progress)) {
        let (protocol, used) = (self.login.agent.protocol, heard.usage);
        let events = match (pipe, protocol) {
            (Pipe::Stderr, _) => {
                dialects::of(protocol).read_complaint(&line, heard);
                vec![EventKind::Output.saying(line)]
            }
            (Pipe::Stdout, Protocol::Custom) => {
                // An employee is told that its last message is its reply.
                if self.tools.is_some_and(|it| it.employee.is_some()) && !line.is_empty() {
                    heard.last_words = Some(line.clone());
                }
                vec![EventKind::Message.saying(line)]
            }
            (Pipe::Stdout, _) => match serde_json::from_str(&line) {
                Ok(event) => dialects::of(protocol).read(&event, heard),
                Err(_) => vec![EventKind::Output.saying(line)],
            },
        };
        events.into_iter().map(Progress::Event).for_each(&tell);
        if heard.usage != used {
            tell(Progress::Usage(heard.usage));
        }
        let is_working = heard.result.is_none() && heard.last_step.is_none();
        if is_working && heard.usage.cost_usd >= Some(self.budget_usd) {
            heard.give_up(AgentError::OverBudget, Duration::ZERO);
        }
    }

    /// How long the agent gets to exit, or to go on by itself. `None` while it is in a turn.
    fn time_after_result(&self, heard: &Heard) -> Option<Duration> {
        Some(match heard.result.as_ref()? {
            Ok(()) if !heard.left_running.is_empty() => {
                background::wait_for(&heard.left_running, heard.is_reminded, self.silence_limit)
            }
            _ => heard.patience.unwrap_or(LINGER),
        })
    }

    /// Ends when the agent has used up the time that `deadline` gives it, or else its time of silence.
    async fn stall(&self, mut deadline: watch::Receiver<Option<Duration>>) {
        loop {
            let limit = deadline.borrow_and_update().unwrap_or(self.silence_limit);
            tokio::select! {
                biased;
                Ok(()) = deadline.changed() => {}
                () = self.clock.awake_for(limit) => return,
            }
        }
    }

    /// `status` is `None` if the agent gave its result and then had to be stopped.
    fn judge<Why>(
        &self,
        status: Option<ExitStatus>,
        last_complaint: Option<String>,
        shared: &Shared<'_>,
        heard: &mut Heard,
    ) -> Verdict<Why> {
        let outcome = Outcome::read(shared.outcome_file)
            .map(|it| if self.stage == RunKind::Reviewer.stage() { it.of_reviewer() } else { it });
        let verdict = outcome.and_then(|outcome| outcome.verdict(heard.last_words.clone()));
        let judged = match (heard.result.take(), verdict, status.filter(|it| !it.success())) {
            (Some(Err(error)), ..) | (_, Err(error @ AgentError::GaveUp(_)), _) => Err(error),
            (.., Some(status)) => {
                let words = [Some(process::describe(status)), last_complaint];
                Err(AgentError::Exited(words.into_iter().flatten().collect::<Vec<_>>().join(": ")))
            }
            _ if !heard.left_running.is_empty() => {
                Err(AgentError::LeftRunning(background::list(&heard.left_running)))
            }
            (None, ..) if !self.is_custom() => Err(AgentError::NoResult),
            (_, verdict, _) => verdict,
        };
        judged.map_or_else(Verdict::Failed, Verdict::Finished)
    }
}
