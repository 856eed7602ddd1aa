//! The message of a run's own commit.

use nightjar_model::{
    conventions::CommitStyle,
    ids::TicketKey,
    run::{AgentReport, Run},
    text::{clip, one_line},
};

use crate::repo::push::{self, TASK_TRAILER};

const MAX_MESSAGE_CHARS: usize = 5000;

/// The agent's own, or else the title of the work.
pub(super) fn wished(run: &Run, report: &AgentReport) -> String {
    let fallback = match run.works_on_open_pull() {
        // The rest of a round's title is the pull request's.
        true => run.title.split(": ").next().unwrap_or_default(),
        false => report.title.as_ref().unwrap_or(&run.title),
    };
    let own = push::without_sign_off(report.commit_message.as_deref().unwrap_or_default());
    let own = clip(own.trim(), MAX_MESSAGE_CHARS);
    if own.is_empty() { one_line(fallback) } else { own }
}

/// The messages to offer a hook, in order: `wish` in the repository's style, and then plainer ones.
pub(super) fn candidates(style: &CommitStyle, wish: &str, key: &TicketKey) -> Vec<String> {
    let wish = wish.split(TASK_TRAILER).next().unwrap_or_default();
    let subject = wish.lines().next().unwrap_or_default();
    let all = [
        style.message(wish, key),
        CommitStyle::conventional().subject(&style.subject(subject, key), key),
        "chore: work on a task".into(),
    ];
    let mut all = all.map(|message| format!("{message}{TASK_TRAILER}{}\n", key.label())).to_vec();
    all.dedup();
    all
}
