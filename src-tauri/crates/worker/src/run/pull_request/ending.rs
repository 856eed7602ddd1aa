//! The end of a pull request's description: who did the work, and what asked for it.

use nightjar_model::{
    backlog::{TaskPath, TaskStage},
    open_pulls::OWN_PULL_MARK,
    run::{AgentReport, Run},
    text::code_span,
};
use nightjar_services::trackers::Source;
use nightjar_store::StoreError;

use crate::{repo::OpenRepo, run::team};

const MAX_CONTRIBUTORS: usize = 50;

pub(super) fn write(
    repo: &OpenRepo,
    run: &Run,
    report: &AgentReport,
) -> Result<String, StoreError> {
    let mut sections = Vec::new();
    let mut contributors = team::credits(&repo.context.store, run)?;
    if !contributors.is_empty() {
        contributors.truncate(MAX_CONTRIBUTORS);
        sections.extend(["## Who did what".into(), contributors.join("\n")]);
    }
    sections.extend(purpose(repo, run, report));
    sections.push(footer(run));
    // By this marker the pull request is known to be ours: the token is often the user's own.
    sections.push(format!("{OWN_PULL_MARK}{} -->", run.claim.name()));
    Ok(sections.join("\n\n"))
}

/// For a template that asks for the ticket.
pub(super) fn ticket_line(repo: &OpenRepo, run: &Run) -> Option<String> {
    run.policy().takes_ticket.then(|| match &repo.source {
        Some(source) => naming(source, repo, run),
        None => format!("This is the backlog task {}.", code_span(run.task_key.as_str())),
    })
}

/// The heading and the text that say what asked for the work.
fn purpose(repo: &OpenRepo, run: &Run, report: &AgentReport) -> [String; 2] {
    if !run.policy().takes_ticket {
        let name = code_span(run.task_key.as_str());
        let text = match repo.config.scheduled_job(run.task_key.as_str()) {
            Some(_) => format!("The automation {name} opens no other while this is open."),
            None => format!("A person started the workflow {name}."),
        };
        return ["## Why".into(), text];
    }
    let text = match (&repo.source, &report.follow_up) {
        (None, _) => task(run),
        (Some(source), None) => naming(source, repo, run),
        (Some(source), Some(_)) => format!(
            "{}\n\nPart of it is left for a follow-up ticket, which it links to.",
            naming(source, repo, run)
        ),
    };
    ["## Ticket".into(), text]
}

/// A forge may close a ticket on a merge into any branch, so in a stack that is left to Nightjar.
fn naming(source: &Source, repo: &OpenRepo, run: &Run) -> String {
    let verb = if run.stacked_on.is_some() { "This is for" } else { "Closes" };
    format!("{verb} {}", reference(source, repo, run))
}

/// How to name the ticket.
/// A bare number would mean the issue of that number in the pull request's own repository.
fn reference(source: &Source, repo: &OpenRepo, run: &Run) -> String {
    let key = run.task_key.label();
    let url = run.ticket_url.as_deref().unwrap_or_default();
    match source.kind.forge {
        Some(_) if source.is_part_of(&repo.settings) => key,
        Some(_) => url.to_owned(),
        None => format!("{key} ({url})"),
    }
}

fn task(run: &Run) -> String {
    let task = code_span(run.task_key.as_str());
    let done = code_span(TaskPath::new(TaskStage::Done, &run.task_key).as_str());
    let rest = run
        .follow_up
        .as_ref()
        .map(|path| format!(" Part of it is left for {}.", code_span(path)))
        .unwrap_or_default();
    let drift: String = run.drift.iter().map(|line| format!("\n- {}", code_span(line))).collect();
    let drift = if drift.is_empty() {
        drift
    } else {
        format!("\n\nThese lines name it, and may now be out of date:\n{drift}")
    };
    format!("Closes the backlog task {task}: merging moves it to {done}.{rest}{drift}")
}

fn footer(run: &Run) -> String {
    let agent = code_span(run.agent.as_deref().unwrap_or_default());
    format!("<sub>Nightjar run {} · {agent} · {}</sub>", run.id, run.usage)
}
