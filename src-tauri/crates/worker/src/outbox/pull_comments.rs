//! What a pull request is told about a round of work on it, and about a clash with another.

use super::comment::quoted;
use nightjar_model::{
    evidence::Finding,
    issue::Marker,
    pull::Thread,
    run::{Run, RunStatus},
    text::{code_span, fenced},
    together::{Clash, Trouble},
};

use super::comment::explanation;
use crate::{error::RepoError, pulls, repo::OpenRepo, tickets};

pub(super) async fn reply(
    repo: &OpenRepo,
    run: &Run,
    thread: Option<&Thread>,
    words: Option<&str>,
) -> Result<(), RepoError> {
    let result = match &run.delivered.tip {
        Some(tip) => format!("Nightjar pushed {:.10}.", tip.as_str()),
        None if run.is_read_only => {
            "Nightjar can only answer here: the branch is protected, or is a fork's.".into()
        }
        None => "Nightjar changed nothing.".into(),
    };
    // With no agent, the words are Nightjar's own.
    let words = words.map(|it| if run.agent.is_some() { quoted(it) } else { it.to_owned() });
    let blocking = run.blocking_findings();
    let parts: Vec<_> =
        words.into_iter().chain([result]).chain(Finding::markdown(&blocking)).collect();
    say(repo, run, thread, "reply", &parts.join("\n\n")).await
}

pub(super) async fn comment_failure(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    if tickets::is_withdrawn(repo, run).await? {
        return Ok(());
    }
    if let Some(question) = &run.question {
        let words = format!(
            "**Nightjar has a question**, and has pushed nothing.\n\n{}\n\nAnswer in a comment here.",
            quoted(question)
        );
        return say(repo, run, None, "ended", &words).await;
    }
    let ending = if run.status == RunStatus::Cancelled { "was cancelled" } else { "failed" };
    let words = format!(
        "**Nothing was pushed.** Nightjar's {} round {ending}:\n\n{}\n\nFor another, comment here or press Retry in Nightjar.",
        code_span(&run.kind.to_string()),
        explanation(run, &repo.context.store.excerpts(run.id)?)
    );
    say(repo, run, None, "ended", &words).await
}

/// One comment for each other pull request, however often the two are tried.
pub(super) async fn name_clash(repo: &OpenRepo, run: &Run, clash: &Clash) -> Result<(), RepoError> {
    let (Some(pull), Some(other), None) =
        (run.delivered.pr_number, &clash.url, run.delivered.pull_end)
    else {
        return Ok(());
    };
    let Trouble { cause, output } = &clash.trouble;
    let lead =
        format!("**This cannot be merged as well as {other}.** When both are merged, {cause}.");
    let advice = "Merge one of the two, and the other then needs a change.".to_owned();
    let parts =
        Vec::from_iter([lead].into_iter().chain(output.as_deref().map(fenced)).chain([advice]));
    pulls::say_once(repo, pull, None, &parts.join("\n\n"), &Marker::of(&format!("clash={other}")))
        .await
}

async fn say(
    repo: &OpenRepo,
    run: &Run,
    thread: Option<&Thread>,
    topic: &str,
    words: &str,
) -> Result<(), RepoError> {
    let Some(pull) = run.delivered.pr_number else { return Ok(()) };
    let marker = Marker::of(&format!(
        "{topic}={} {} {}",
        run.claim.name(),
        run.attempt,
        thread.map_or("", |it| &it.id)
    ));
    pulls::say_once(repo, pull, thread, words, &marker).await
}
