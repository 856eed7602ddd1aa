//! What the menu holds, as plain data. It always has the same number of rows, so that news never
//! moves Run now or Quit under the pointer. A list that can grow is a submenu.

use nightjar_api::{Overview, ProblemKind, ProblemLine, Quit, RunLine};
use nightjar_model::{
    text::{clip, counted, one_line},
    ticket::{Ticket, TicketName},
    tonight::{Choice, NightPlan},
};
use serde::{Deserialize, Serialize};

const MAX_PROBLEMS: usize = 10;
const LINE_CHARS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Command {
    RunNow,
    Pause,
    PauseForAnHour,
    PauseUntilTomorrow,
    Resume,
    DismissFailures,
    ChooseForTonight(TicketName, Option<Choice>),
    TurnSandboxOff,
    StartAtLogin(bool),
    /// A page of the window, or whichever it shows.
    Open(Option<String>),
    SignInAgain,
    Refresh,
    Browse(String),
    Quit(Quit),
}

pub(crate) struct View<'a> {
    /// `None` while no worker answers.
    pub overview: Option<&'a Overview>,
    pub is_embedded: bool,
    pub starts_at_login: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Entry {
    Label(String),
    Action(String, Command),
    Switch(String, bool, Command),
    Submenu(String, Vec<Entry>),
    /// Numbered, so that no two entries are alike.
    Separator(u8),
}

impl View<'_> {
    pub(super) fn headline(&self) -> &str {
        self.overview.map_or("Starting the worker…", |overview| &overview.headline)
    }

    pub(super) fn entries(&self) -> Vec<Entry> {
        let is_paused = self.overview.is_some_and(|overview| overview.paused);
        let pause = if is_paused { Command::Resume } else { Command::Pause };
        let login = Command::StartAtLogin(!self.starts_at_login);
        let problems = self.overview.map_or(&[][..], |overview| &overview.problems);
        vec![
            Entry::Label(line(self.headline())),
            work(self.overview),
            report(self.overview.map_or("", |overview| &overview.report_line)),
            needs_you(problems),
            recent_pulls(self.overview.map_or(&[], |overview| &overview.recent_pulls)),
            tonight(self.overview.and_then(|overview| overview.tonight.as_ref())),
            Entry::Separator(0),
            action("Run now", Command::RunNow),
            Entry::Switch("Pause".into(), is_paused, pause),
            action("Pause for an hour", Command::PauseForAnHour),
            action("Pause until tomorrow", Command::PauseUntilTomorrow),
            Entry::Separator(1),
            action("Open dashboard", Command::Open(None)),
            Entry::Switch("Start at login".into(), self.starts_at_login, login),
            Entry::Separator(2),
            self.quit(),
        ]
    }

    fn quit(&self) -> Entry {
        if !self.is_embedded || self.overview.is_none_or(|overview| overview.running.is_empty()) {
            return action("Quit", Command::Quit(Quit::Now));
        }
        let finish = action("Finish the run, then quit", Command::Quit(Quit::AfterRunningWork));
        let stop = action("Stop the run, keep its work and quit", Command::Quit(Quit::Now));
        Entry::Submenu("Quit".into(), vec![finish, stop])
    }
}

/// What is running, or why nothing is.
fn work(overview: Option<&Overview>) -> Entry {
    let mut lines = Vec::new();
    if let Some(overview) = overview {
        let notes = [&overview.run_now_answer, &overview.refusal, &overview.sandbox_notice];
        lines.extend(overview.running.iter().map(|run| (name(run), format!("/runs/{}", run.id))));
        lines.extend(notes.into_iter().flatten().map(|remark| (remark.clone(), "/".into())));
    }
    match &lines[..] {
        [] => Entry::Label("Nothing is running".into()),
        [(text, route)] => open(text, route),
        [(first, _), others @ ..] => Entry::Submenu(
            line(&format!("{} (and {} more)", clip(first, LINE_CHARS / 2), others.len())),
            lines.iter().map(|(text, route)| open(text, route)).collect(),
        ),
    }
}

fn report(line: &str) -> Entry {
    if line.is_empty() { Entry::Label("Nothing to review".into()) } else { open(line, "/") }
}

fn needs_you(problems: &[ProblemLine]) -> Entry {
    let entry = |problem: &ProblemLine| {
        let route = match (problem.kind, problem.run) {
            (ProblemKind::NotSetUp, _) => return open("Set up Nightjar…", "/setup"),
            (ProblemKind::Approval, _) => "/team".into(),
            (_, Some(run)) => format!("/runs/{run}"),
            (_, None) => "/".into(),
        };
        open(&format!("{} · {}", problem.title, problem.detail), &route)
    };
    // First, where a new problem does not move it.
    let has_failures = problems.iter().any(|problem| problem.kind == ProblemKind::Failed);
    let mut entries =
        Vec::from_iter(has_failures.then(|| action("Dismiss failures", Command::DismissFailures)));
    entries.extend(problems.iter().take(MAX_PROBLEMS).map(entry));
    if problems.iter().any(|problem| problem.kind == ProblemKind::NoSandbox) {
        entries.push(action(
            "Run without a sandbox: agents can do whatever you can",
            Command::TurnSandboxOff,
        ));
    }
    if let Some(more @ 1..) = problems.len().checked_sub(MAX_PROBLEMS) {
        entries.push(open(&format!("And {}", counted(more, "more problem")), "/"));
    }
    match &entries[..] {
        [] => Entry::Label("Nothing needs you".into()),
        [only] => only.clone(),
        _ => Entry::Submenu(format!("Needs you ({})", problems.len()), entries),
    }
}

fn recent_pulls(runs: &[RunLine]) -> Entry {
    let pull = |run: &RunLine| Some(action(&name(run), Command::Browse(run.pr_url.clone()?)));
    let pulls: Vec<_> = runs.iter().filter_map(pull).collect();
    if pulls.is_empty() {
        Entry::Label("No pull request yet".into())
    } else {
        Entry::Submenu("Recent pull requests".into(), pulls)
    }
}

fn tonight(plan: Option<&NightPlan>) -> Entry {
    let Some(plan) = plan else {
        return Entry::Submenu("Tonight".into(), vec![open("See the plan…", "/queue")]);
    };
    let entry = |lead: &str, ticket: &Ticket, choices: &[(&str, Option<Choice>)]| {
        let text = format!(
            "{lead} {} ({})",
            clip(&ticket.title, LINE_CHARS / 2),
            ticket.key.label_in(&ticket.repo)
        );
        let choose = |&(text, choice): &(&str, _)| {
            action(text, Command::ChooseForTonight(TicketName::of(ticket), choice))
        };
        Entry::Submenu(line(&text), choices.iter().map(choose).collect())
    };
    let choices = [("Put first", Some(Choice::First)), ("Leave out", Some(Choice::LeaveOut))];
    let mut entries = vec![open(&plan.summary, "/queue")];
    entries.extend(
        plan.tickets
            .iter()
            .zip(1..)
            .map(|(it, place): (_, usize)| entry(&format!("{place}."), it, &choices)),
    );
    entries.extend(plan.left_out.iter().map(|it| entry("Left out:", it, &[("Put back", None)])));
    Entry::Submenu("Tonight".into(), entries)
}

/// Such as `Mend the login (app#7)`.
fn name(run: &RunLine) -> String {
    format!("{} ({})", clip(&run.title, LINE_CHARS / 2), run.key.label_in(&run.repo))
}

fn open(text: &str, route: &str) -> Entry {
    action(text, Command::Open(Some(route.into())))
}

fn action(text: &str, command: Command) -> Entry {
    Entry::Action(line(text), command)
}

/// In a menu, `&` marks the letter after it as a shortcut.
fn line(text: &str) -> String {
    clip(&one_line(text), LINE_CHARS).replace('&', "&&")
}
