//! Offering to run a ticket now, or saying how to write the first.

use std::path::Path;

use anyhow::Result;
use nightjar_model::{config::CommandLine, ticket::TicketName};
use nightjar_services::trackers::USUAL_LABEL;
use nightjar_worker::setup::FirstTask;

use super::{answers::Answers, questions::Questions};
use crate::output;

const TITLE: &str = "Describe the project in the README";

/// Returns the ticket that the user wants run now.
pub(super) fn offer(answers: &Answers<'_>, questions: Questions) -> Result<Option<TicketName>> {
    let Some(ticket) = answers.findings.queue.ready.first() else {
        return suggest(answers).map(|()| None);
    };
    let question = output::cell(format_args!("Run {} now? {}", ticket.key.label(), ticket.title));
    Ok(questions.agrees(&question, true)?.then(|| TicketName::of(ticket)))
}

fn suggest(answers: &Answers<'_>) -> Result<()> {
    let config = answers.home.read_config()?;
    let findings = &answers.findings;
    let Some((repo, branch)) = config.repos.last().zip(findings.default_branch.as_ref()) else {
        return Ok(());
    };
    let (advice, link) = match FirstTask::new((TITLE, ""), &config, repo, findings.forge, branch)? {
        FirstTask::Task { link, .. } => (
            format!(
                "To add a first task, run this in a checkout of {branch}:\n\n{}\n",
                commands(answers)
            ),
            link.map(|link| format!("Or commit it here: {link}")),
        ),
        FirstTask::Issue { tracker, labels, link } => {
            let ready = if labels == USUAL_LABEL { "with the label" } else { "that matches" };
            (format!("To add a first ticket, write one in {tracker} {ready} `{labels}`:"), link)
        }
    };
    let next = "`nightjar run KEY` then does it at once, at any hour.".to_owned();
    Ok([advice].into_iter().chain(link).chain([next]).try_for_each(output::line)?)
}

fn commands(Answers { findings, draft, .. }: &Answers<'_>) -> String {
    let args = ["backlog", "add", TITLE].map(String::from).into();
    let add = CommandLine { program: "nightjar".into(), args }.to_string();
    let init = findings.lacks_backlog.then_some("nightjar backlog init");
    // A checkout that is itself the remote has nowhere to push to.
    let push = (!Path::new(&draft.remote).join(".git").exists()).then_some("git push");
    [init, Some(&add), push].into_iter().flatten().collect::<Vec<_>>().join("\n")
}
