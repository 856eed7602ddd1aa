//! The text of a pull request.

use nightjar_git::ChangedFile;
use nightjar_model::{
    backlog::{TaskPath, TaskStage},
    closing::without_closing,
    ids::RunId,
    pull::{NewPull, PullRequestMode},
    quotation::quote,
    run::{AgentReport, Run, RunState, Stage},
    text::{clip, code_span, counted, printable},
};
use nightjar_services::trackers::Source;
use nightjar_store::StoreError;

use super::team;
use crate::repo::{OpenRepo, push};

/// Together these stay below GitHub's limit of 65,536 characters.
const MAX_SUMMARY_CHARS: usize = 20_000;
const MAX_FILES_LISTED: usize = 50;

/// The pull request for the work of run `id`.
pub(super) fn describe(
    repo: &OpenRepo,
    id: RunId,
    state: &RunState,
    changes: &[ChangedFile],
) -> Result<NewPull, StoreError> {
    // Read afresh, for its cost, its follow-up and its drift.
    let run = &repo.context.store.existing_run(id)?;
    let mut sections = vec!["## What changed".to_owned()];
    if let Some(summary) = &state.report.summary {
        sections.push(quote(&clip(printable(summary).trim(), MAX_SUMMARY_CHARS)));
    }
    sections.extend([files(changes), "## How it was checked".into(), checks(state)]);
    let mut contributors = team::credits(&repo.context.store, run)?;
    if !contributors.is_empty() {
        contributors.truncate(MAX_FILES_LISTED);
        sections.extend(["## Who did what".into(), contributors.join("\n")]);
    }
    sections.extend(purpose(repo, run, &state.report));
    sections.push(footer(run));
    let own = push::own_ticket(repo, run);
    if repo.source.as_ref().is_some_and(|source| source.kind.closes_keys_in_titles) {
        sections.extend(own.other_keys(&run.title).map(|key| format!("Ignore {key}")));
    }
    // By this marker the pull request is known to be ours: the token is often the user's own.
    sections.push(format!("<!-- nightjar:claim={} -->", run.claim.commit.as_str()));
    Ok(NewPull {
        title: without_closing(&run.title, &own),
        body: without_closing(&sections.join("\n\n"), &own),
        head: run.branch.clone(),
        base: state.target.base.clone(),
        is_draft: state.report.pull_request_mode == Some(PullRequestMode::Draft),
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
        (Some(source), None) => format!("Closes {}", reference(source, repo, run)),
        (Some(source), Some(_)) => format!(
            "Closes {}\n\nPart of it is left for a follow-up ticket, which it links to.",
            reference(source, repo, run)
        ),
    };
    ["## Ticket".into(), text]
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

fn files(changes: &[ChangedFile]) -> String {
    let line = |file: &ChangedFile| {
        let size =
            file.lines.map_or("binary".into(), |(added, removed)| format!("+{added} −{removed}"));
        format!("- {} ({size})", code_span(&clip(&file.path, 300)))
    };
    let mut lines: Vec<_> = changes.iter().take(MAX_FILES_LISTED).map(line).collect();
    if changes.len() > lines.len() {
        lines.push(format!("- and {}", counted(changes.len() - lines.len(), "more file")));
    }
    lines.join("\n")
}

/// Only what was seen to pass on this very commit, and never what the settings say.
fn checks(state: &RunState) -> String {
    match state.passed_checks() {
        Some(commands) => {
            let lines: Vec<_> =
                commands.iter().map(|check| format!("- {} passed", code_span(check))).collect();
            lines.join("\n")
        }
        None if state.skipped.contains(&Stage::Verify) => {
            "Nightjar ran no checks: this repository has no `verify` commands.".into()
        }
        None => "Nightjar has no record of checks on this work.".into(),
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
