//! What a ticket is told about a run.

use nightjar_model::{
    evidence::Finding,
    quotation::quote,
    run::{FollowUp, Run, RunStatus, TicketComment},
    text::{clip, code_span, fenced, one_line, printable},
};
use nightjar_store::Excerpts;

const MAX_FOLLOW_UP_CHARS: usize = 20_000;
const MAX_OUTPUT_CHARS: usize = 8000;
const MAX_GIST_CHARS: usize = 300;
const HOW_TO_RETRY: &str = "It is not tried again until someone edits the description, comments \
                            here, deletes this comment, or presses Retry in Nightjar.";

pub(super) fn compose(
    run: &Run,
    comment: &TicketComment,
    has_work: bool,
    excerpts: &Excerpts,
) -> String {
    let pull = run.pr_url.as_deref().unwrap_or_default();
    let result = if pull.is_empty() {
        format!("pushed the branch {}", code_span(run.branch.as_str()))
    } else {
        format!("opened a pull request: {pull}")
    };
    let mut parts = match comment {
        TicketComment::Opened { left: None } => vec![format!("Nightjar {result}")],
        TicketComment::Opened { left: Some(FollowUp { title, body }) } => vec![
            format!("For part of this, Nightjar {result}"),
            match &run.follow_up {
                Some(ticket) => format!("The rest is {ticket}, which is not marked as ready."),
                None => format!(
                    "The rest could not be filed:\n\n{}",
                    quoted(&format!("{title}\n\n{body}"))
                ),
            },
        ],
        TicketComment::Declined => {
            vec![format!("{pull} was closed without merging."), HOW_TO_RETRY.into()]
        }
        TicketComment::Stranded(branch) => vec![
            format!(
                "**This work has not landed.** {pull} was merged, and its work is in {}, whose own pull \
                 request has ended without it. Open a pull request from that branch to bring it over.",
                code_span(branch.as_str())
            ),
            HOW_TO_RETRY.into(),
        ],
        TicketComment::NoResult if let Some(question) = &run.question => vec![
            "**Nightjar has a question.**".into(),
            quoted(question),
            format!(
                "{}Answer in a comment here, and the work goes on in its working hours.",
                if has_work { place_of_work(run, has_work) + " " } else { String::new() }
            ),
        ],
        TicketComment::Answer(answer) => {
            vec!["The question has been answered in Nightjar:".into(), quoted(answer)]
        }
        TicketComment::NoResult => has_no_result(run, has_work, excerpts),
    };
    let blocking = run.blocking_findings();
    if matches!(comment, TicketComment::Opened { .. }) && !blocking.is_empty() {
        parts.push("It is not ready to merge.".into());
        parts.extend(Finding::markdown(&blocking));
    }
    parts.push(format!("*Nightjar run {}, attempt {}*", run.id, run.attempt));
    parts.join("\n\n")
}

pub(super) fn quoted(agents_text: &str) -> String {
    quote(&clip(printable(agents_text).trim(), MAX_FOLLOW_UP_CHARS))
}

fn has_no_result(run: &Run, has_work: bool, excerpts: &Excerpts) -> Vec<String> {
    let (ending, next) = match run.status {
        RunStatus::Deferred => ("was put off", "It goes on by itself, and this is no failure."),
        RunStatus::Cancelled => ("was cancelled", HOW_TO_RETRY),
        _ => ("failed", HOW_TO_RETRY),
    };
    let place = place_of_work(run, has_work);
    let lead = match &run.pr_url {
        Some(pull) => format!("After it had opened {pull}, Nightjar's run {ending}:"),
        None => format!("**No pull request was opened.** Nightjar's run {ending}:"),
    };
    vec![lead, explanation(run, excerpts), format!("{place} {next}")]
}

fn place_of_work(run: &Run, has_work: bool) -> String {
    match &run.kept_on {
        Some(local) => format!(
            "The work was not pushed. It is on {}, on the machine that ran it.",
            code_span(local.as_str())
        ),
        None if has_work => format!("The work so far is on {}.", code_span(run.branch.as_str())),
        None => format!("No work was added to {}.", code_span(run.branch.as_str())),
    }
}

/// Why the run has no result, for someone who cannot read its transcript.
pub(super) fn explanation(run: &Run, excerpts: &Excerpts) -> String {
    let mut parts = vec![fenced(&run.result())];
    if run.status == RunStatus::Failed {
        let output = excerpts.failed_output.iter().filter(|it| !it.trim().is_empty());
        parts.extend(
            output.map(|it| format!("It printed:\n\n{}", fenced(&ending_of(it, MAX_OUTPUT_CHARS)))),
        );
        let words = excerpts.last_words.iter().filter(|it| !run.result().contains(&one_line(it)));
        parts.extend(words.map(|it| format!("The agent said last:\n\n{}", quoted(it))));
    }
    parts.join("\n\n")
}

/// The same in one line, for a task's log.
pub(crate) fn with_gist(reason: &str, excerpts: &Excerpts) -> String {
    let output = excerpts
        .failed_output
        .iter()
        .map(|it| ("It printed", ending_of(&one_line(it), MAX_GIST_CHARS)));
    let words = excerpts
        .last_words
        .iter()
        .map(|it| ("The agent said last", clip(&one_line(it), MAX_GIST_CHARS)));
    let parts = output.chain(words).filter(|(_, text)| !reason.contains(text));
    parts.fold(reason.to_owned(), |all, (lead, text)| {
        format!("{}. {lead}: {text}", all.trim_end_matches('.'))
    })
}

/// Test runners sum their failures up at the end.
fn ending_of(text: &str, limit: usize) -> String {
    match text.char_indices().nth_back(limit) {
        Some((start, _)) => format!("…{}", &text[start..]),
        None => text.to_owned(),
    }
}
