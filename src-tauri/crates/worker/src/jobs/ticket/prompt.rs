//! What the agent is told about a ticket.

use nightjar_model::{
    branch::BranchName,
    retry::{LastRun, Place},
    text::{clip, code_span, fenced},
    transcript::EventKind,
    visible::without_unseen,
};

use crate::{
    repo::OpenRepo,
    run::prompt::HOW_TO_ASK,
    tickets::{Brief, ReadyTicket},
    transcript::Page,
};

/// The whole prompt, but for the attachments, which are added once they are fetched.
pub(super) fn for_ticket(
    repo: &OpenRepo,
    ready: &ReadyTicket,
    branch: &BranchName,
    base: &BranchName,
) -> String {
    let key = code_span(&ready.ticket.key.label());
    let checks = crate::run::prompt::checks(&repo.settings.verify);
    let earlier =
        ready.last.as_ref().filter(|last| last.is_unfinished() && last.place != Place::Unused);
    let history = earlier.map(|last| last_attempt(repo, last, branch)).unwrap_or_default();
    let stack = ready.stack.as_ref().map(|stack| {
        let blocker = code_span(&stack.blocker.key.label());
        format!(" That branch has the work on {blocker}, which this task depends on and which is not merged yet.")
    });
    let stack = stack.unwrap_or_default();
    let (own_file, context) = match &ready.brief {
        Brief::Task(brief) => (
            "- Leave the task's own file in backlog/ as it is, and use no backlog verbs. Nightjar keeps its log and\n  moves it. A log at its foot tells what earlier attempts have done.\n",
            brief.context.as_str(),
        ),
        Brief::Issue(..) => ("", ""),
    };
    format!(
        "\
You are doing the task {key} while its owner is away. The current folder is a git worktree on {branch},
made from {base}.{stack}

- Follow the repository's own guidance, such as AGENTS.md, CLAUDE.md or CONTRIBUTING.md.
- Do this task and nothing else. {checks}
- Leave your changes in the worktree. Nightjar commits and pushes them, and opens the pull request.
  Do not push, switch branches or rewrite history.
{own_file}- Stop any server or watcher that you start.
- At each real checkpoint, add one line to the file that NIGHTJAR_PROGRESS names: what is settled, so
  that whoever comes after you can skip it.
- End with a short summary for the reviewer: what changed, and how you checked it.

If you cannot do all of it, say so in JSON, in the file that the environment variable
NIGHTJAR_OUTCOME names:

- Nothing worth reviewing: {{\"outcome\": \"failed\", \"reason\": \"what stood in the way\"}}
- It rests on something untrue: the same, with a reason that starts \"premise needs revision: \".
- A useful part: {{\"outcome\": \"sliced\", \"followUp\": {{\"title\": \"…\", \"body\": \"what is left\"}}}}

Only if the task itself asks for a draft, or for no pull request, put \"pullRequest\": \"draft\" or \"none\" there.

{HOW_TO_ASK}
{context}{history}
# The task

{}",
        text_of(repo, &ready.brief),
    )
}

fn last_attempt(repo: &OpenRepo, last: &LastRun, branch: &BranchName) -> String {
    let place = match &last.attempt {
        earlier if earlier.branch.is_for_reading() => "was only to read the task".into(),
        earlier if earlier.is_withheld => "was thrown out, so do it anew".into(),
        earlier if earlier.branch == *branch => "is on this branch".into(),
        earlier => format!("is on the branch {}", earlier.branch),
    };
    if let Some(question) = &last.attempt.question {
        // On this machine, the question follows further down with its answer.
        let asked =
            if last.run().is_some() { String::new() } else { format!("\n{}\n", fenced(question)) };
        return format!(
            "\n# The last attempt\n\nIts work {place}. It ended with a question.\n{asked}{}",
            last_notes(repo, last)
        );
    }
    let reason = fenced(if last.is_abandoned() {
        "its machine stopped answering"
    } else {
        &last.attempt.result
    });
    format!(
        "\n# The last attempt\n\nIts work {place}. It ended with:\n\n{reason}\n{}{}",
        last_notes(repo, last),
        last_output(repo, last)
    )
}

/// A backlog's task has them in its log.
fn last_notes(repo: &OpenRepo, last: &LastRun) -> String {
    let notes = last
        .run()
        .filter(|_| repo.source.is_some())
        .and_then(|run| repo.context.store.notes(run).ok());
    let notes: String = notes.iter().flatten().map(|(_, note)| format!("- {note}\n")).collect();
    if notes.is_empty() { notes } else { format!("\nIts notes:\n\n{notes}") }
}

/// What a check that failed had printed, since an agent cannot read Nightjar's logs.
fn last_output(repo: &OpenRepo, last: &LastRun) -> String {
    const LINES: usize = 60;
    let page = last
        .run()
        .and_then(|run| Page::read(&repo.context.home, run, None, None).ok())
        .unwrap_or_default();
    let printed = page
        .entries
        .iter()
        .rev()
        .map(|entry| &entry.event)
        .skip_while(|it| it.kind == EventKind::Note);
    let mut lines: Vec<_> = printed
        .take_while(|it| it.kind == EventKind::Output)
        .take(LINES)
        .map(|it| clip(&it.text, 400))
        .collect();
    lines.reverse();
    if lines.is_empty() {
        String::new()
    } else {
        format!("\nThe end of its output:\n\n{}\n", fenced(&lines.join("\n")))
    }
}

/// The ticket as its readers see it, with the comments of trusted people.
pub(in crate::jobs) fn text_of(repo: &OpenRepo, brief: &Brief) -> String {
    match brief {
        Brief::Task(brief) => brief.logged.readable_text().to_owned(),
        Brief::Issue(issue, comments) => {
            let people = comments.iter().filter(|comment| !comment.is_ours());
            let said = people.map(|it| {
                format!("\n\n## Comment by {}\n\n{}", it.author.name, repo.as_seen(&it.body))
            });
            format!(
                "## {}\n\n{}{}\n",
                without_unseen(&issue.title),
                repo.as_seen(&issue.description),
                said.collect::<String>()
            )
        }
    }
}
