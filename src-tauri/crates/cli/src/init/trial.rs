//! Running the set-up and the checks once, and showing how that goes.

use std::time::Instant;

use anyhow::{Result, bail};
use console::style;
use nightjar_model::text::printable;
use nightjar_worker::{
    StopSignals,
    setup::{CommandRole, TrialEvent},
};
use tokio_util::sync::CancellationToken;

use super::{
    answers::Answers,
    questions::{Escaped, Questions::Asked},
};
use crate::{
    output::{self, cell},
    progress::Spinner,
    workspace,
};

const OUTPUT_LINES: usize = 12;

#[derive(Default)]
struct Outcome {
    /// Whether set-up has failed, or nothing could be run.
    is_broken: bool,
    failed_checks: Vec<String>,
}

/// Returns whether to go on and save, rather than change something first.
pub(super) async fn ask_after(answers: &mut Answers<'_>) -> Result<bool> {
    let outcome = run(answers).await?;
    let Outcome { is_broken, failed_checks } = &outcome;
    if !is_broken && failed_checks.is_empty() {
        return Ok(true);
    }
    let loses_tests =
        answers.findings.likely_verify.iter().any(|tests| failed_checks.contains(tests))
            || failed_checks.len() == answers.draft.verify.len();
    let without = if loses_tests {
        "Save it without those checks, though results then go untested"
    } else {
        "Save it without the checks that failed"
    };
    let mut choices = vec!["Go back, and change something or try again", "Save it all the same"];
    choices.extend((!is_broken).then_some(without));
    let choices = Vec::from_iter(choices.into_iter().map(String::from));
    let chosen = match Asked.choice("That would fail at night too. What now?", &choices) {
        Err(error) if error.is::<Escaped>() => 0,
        other => other?,
    };
    if chosen == 2 {
        answers.draft.verify.retain(|check| !failed_checks.contains(check));
    }
    Ok(chosen != 0)
}

/// Nothing stops the save. If the checks are Nightjar's own guess, those that fail are left out,
/// except for the tests, without which no result could be trusted.
pub(super) async fn unasked(answers: &mut Answers<'_>, are_guessed: bool) -> Result<()> {
    let Outcome { is_broken, failed_checks } = run(answers).await?;
    if is_broken {
        output::line("No ticket will be taken until that is mended.")?;
    }
    for check in failed_checks {
        if are_guessed && answers.findings.likely_verify.as_ref() != Some(&check) {
            output::line(cell(format_args!("`{check}` is left out of the checks.")))?;
            answers.draft.verify.retain(|it| *it != check);
        }
    }
    Ok(())
}

async fn run(answers: &Answers<'_>) -> Result<Outcome> {
    let Answers { home, draft, tokens, .. } = answers;
    let mut outcome = Outcome::default();
    let has_commands = !(draft.setup.is_empty() && draft.verify.is_empty());
    if !has_commands || answers.lacks_sandbox() || answers.findings.default_branch.is_none() {
        return Ok(outcome);
    }
    output::heading("Trying the set-up and the checks once")?;
    let mut signals = StopSignals::listen()?;
    let cancel = CancellationToken::new();
    let spinner = Spinner::start("Fetching the repository");
    let mut running = (CommandRole::Setup, String::new(), Instant::now());
    let show = |event| match event {
        TrialEvent::Began { role, command } => {
            spinner.show(cell(&command));
            running = (role, command, Instant::now());
        }
        TrialEvent::Printed { text } => {
            spinner.show(format!("{}  {}", cell(&running.1), style(cell(text)).dim()))
        }
        TrialEvent::Ended { failure } => {
            let (role, command, began) = &running;
            match role {
                CommandRole::Setup => outcome.is_broken = failure.is_some(),
                CommandRole::Check => {
                    outcome.failed_checks.extend(failure.is_some().then(|| command.clone()))
                }
            }
            let (command, took) =
                (cell(command), style(format!("{} s", began.elapsed().as_secs())).dim());
            spinner.print(&match failure {
                None => format!("  {} {command}  {took}", style('✓').green()),
                Some(it) => format!(
                    "  {} {command}  {}{}",
                    style('✗').red(),
                    cell(it.reason),
                    last_lines(&it.output)
                ),
            });
        }
        TrialEvent::Broke { reason } => {
            outcome.is_broken = true;
            spinner.print(&format!("  {} {}", style('✗').red(), cell(reason)));
        }
        TrialEvent::Finished => {}
    };
    let trying = workspace::trying_on_same_disk(home, async |setup| {
        setup.trial(draft, tokens.clone(), &answers.all_edits())?.run(&cancel, show).await;
        Ok(())
    });
    // The trial clears its files away when it is cancelled.
    let listening = async {
        signals.next().await;
        cancel.cancel();
        std::future::pending().await
    };
    tokio::select! {
        tried = trying => tried?,
        () = listening => {}
    }
    if cancel.is_cancelled() {
        bail!("cancelled. Nothing was saved. With --no-trial, the wizard leaves this step out");
    }
    Ok(outcome)
}

fn last_lines(output: &str) -> String {
    let lines = Vec::from_iter(output.lines());
    let last = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
    last.iter().map(|line| format!("\n      {}", style(printable(line)).dim())).collect()
}
