//! What the sessions of a tree are told.

use nightjar_model::{
    branch::CommitId,
    config::Config,
    ids::{Name, RunId},
    run::{
        AgentReport, ReviewVerdict, Run, RunKind,
        jobs::{Destination, Policy},
    },
    team::{Mail, TaskTerms, TeamMember},
    text::{clip, code_span, fenced, one_line},
};
use nightjar_store::{Store, StoreError, StoredMail};

use super::merge::Conflict;
use crate::{repo::OpenRepo, run::prompt::checks};

const REPLY_CHARS: usize = 4000;
const EARLIER_MESSAGES: usize = 40;

const PROTOCOL: &str = "\
The tools of the MCP server `nightjar` let you hand work to others. Do small things yourself.

1. Choose by role. `list_employees` and `get_employee` say who does what. Go through a manager who should split and check the work.
2. Brief fully. Whoever gets `delegate_task` sees none of your conversation: give the outcome, the files, the limits, what counts as \
done and when to stop. It starts from your last commit, so commit what it needs first. Keep one `idempotencyKey` for one delegation. `spawn_session` is for a question.
3. Say what you delegated, and to whom. Then end your turn. Never poll or sleep: a reply wakes you, with its accepted work merged into your branch.
4. Check what comes back. `send_to_session` gives feedback, and rounds of it are capped.
5. Your work is finished when you end a turn with nothing outstanding.

Ask with `request_approval`, and end your turn, before anything that costs money, cannot be undone, is public, or is a legal or security \
decision. Being told to \"finish\" adds no authority.";

/// Who an employee is, and how to delegate. Empty for any other hand.
pub(crate) fn introduction(config: &Config, terms: &TaskTerms, kind: RunKind) -> String {
    let named = terms.assignee.employee().filter(|_| terms.workflow.is_none());
    let Some((name, own)) = named.and_then(|name| config.org.employees.get_key_value(name)) else {
        return String::new();
    };
    let manager = own.reports_to.as_ref().map_or("the operator", Name::as_str);
    let report = |name: &Name| {
        format!("\n- {name}: {}", clip(&one_line(&config.org.employees[name].persona), 200))
    };
    let reports: String = config.org.reports_of(name).into_iter().map(report).collect();
    let reports = if reports.is_empty() {
        "Nobody reports to you.".into()
    } else {
        format!("These report to you:\n{reports}")
    };
    let protocol = if kind.policy().is_review {
        String::new()
    } else {
        format!("# Your team\n\n{PROTOCOL}\n\n")
    };
    format!(
        "# Who you are\n\nYou are {name}, of rank {}.\n\n{}\n\nYour manager is {manager}. {reports}\n\n{protocol}",
        own.rank, own.persona
    )
}

/// All that a member of a team is told of its task.
pub(in crate::run) fn whole(
    repo: &OpenRepo,
    run: &Run,
    member: &TeamMember,
    brief: &str,
) -> String {
    let manner = match run.is_read_only {
        true => "You may only read: any change is thrown away.".to_owned(),
        false => format!(
            "Commit your changes, or leave them in the worktree. Do not push, switch branches or rewrite history. {}",
            checks(&repo.settings.verify)
        ),
    };
    let task = match run.policy() {
        _ if member.terms.workflow.is_some() => format!(
            "The steps of {} have left their work in the current folder. Mend only what is named below. {manner}",
            code_span(&run.title)
        ),
        Policy { destination: Destination::Parent, is_review: false, .. } => format!(
            "This is part of the work on {}. The current folder is a git worktree of your own. {manner} Follow the repository's own \
             guidance, and stop any server that you start. Your last message is your reply: say briefly what you did and how you checked it. \
             If you cannot do it, write {{\"outcome\": \"failed\", \"reason\": \"…\"}} to the file that NIGHTJAR_OUTCOME names.\n\n# Your brief: {}\n\n{brief}",
            code_span(&run.task_key.label()),
            run.title
        ),
        _ => brief.to_owned(),
    };
    format!("{}{task}\n", introduction(&repo.config, &member.terms, run.kind))
}

/// The brief of a reviewer, who is to look at all that has changed since `base`.
pub(in crate::run) fn for_reviewer(base: &CommitId, brief: &str, work: &AgentReport) -> String {
    format!(
        "Review another session's work. You may only read: any change is thrown away. `git diff {} HEAD` shows it. Judge it by its brief \
         and by the code, not by its author's word.\n\n\
         Write your verdict in JSON, to the file that the environment variable NIGHTJAR_OUTCOME names. With none, the work is not approved.\n\n\
         {{\"verdict\": \"approve\", \"summary\": \"what you checked\"}} or {{\"verdict\": \"reject\", \"summary\": \"what must change\"}}\n\n\
         # Its brief\n\nThis was addressed to its author, and not to you.\n\n{}\n\n# Its author's report\n\n{}",
        base.as_str(),
        fenced(brief),
        fenced(&clip(work.summary.as_deref().unwrap_or("None."), 20_000))
    )
}

/// `files` has a line about each that was laid out for it.
pub(super) fn news(
    store: &Store,
    unread: &[StoredMail],
    conflict: Option<&Conflict>,
    files: &[String],
) -> Result<String, StoreError> {
    let conflict = conflict.map(|Conflict { session, .. }| {
        format!("The work of session {session} conflicts with yours. Its merge is under way in the worktree: resolve what `git status` lists, and do not abort it.")
    });
    let parts: Vec<_> =
        tell(store, unread)?.into_iter().chain(conflict).chain(files.iter().cloned()).collect();
    Ok(section("What is new", &parts))
}

/// For an agent that has no conversation to go on with.
pub(in crate::run) fn earlier(store: &Store, read: &[StoredMail]) -> Result<String, StoreError> {
    let mut parts = tell(store, &read[read.len().saturating_sub(EARLIER_MESSAGES)..])?;
    parts.extend(
        (!read.is_empty())
            .then(|| "You have had a turn already, and its work is in the worktree.".into()),
    );
    Ok(section("Earlier", &parts))
}

fn section(title: &str, parts: &[String]) -> String {
    if parts.is_empty() {
        String::new()
    } else {
        format!("\n# {title}\n\n{}\n", parts.join("\n\n"))
    }
}

fn tell(store: &Store, stored: &[StoredMail]) -> Result<Vec<String>, StoreError> {
    let who = |session: Option<RunId>| match session {
        Some(id) => store.existing_member(id).map(|it| format!("Session {id} ({})", it.name())),
        None => Ok("The operator".to_owned()),
    };
    let mut parts = Vec::new();
    for StoredMail { mail, .. } in stored {
        parts.push(match mail {
            Mail::Start | Mail::Unmerged { .. } => continue,
            Mail::Message { from, text } => format!("{} writes:\n\n{text}", who(*from)?),
            Mail::Reply { session, status, text, tip } => {
                let TeamMember { title, terms, stop_request, .. } = store.existing_member(*session)?;
                let is_over = terms.workflow.is_some() || (terms.deadline.is_some() && stop_request.is_some_and(|it| it.is_failure));
                let ending = match tip {
                    _ if status.has_no_result() && is_over => format!("has no result ({status}), and cannot be resumed. What it has done is on the branch `local/session-{session}`"),
                    _ if status.has_no_result() => format!("has no result ({status}), and nothing of it is merged. `send_to_session` resumes it"),
                    Some(_) => "is done, and its work comes to your branch".into(),
                    None => "is done, and changed nothing".into(),
                };
                let title = code_span(&title);
                format!("{}, on {title}, {ending}:\n\n{}", who(Some(*session))?, fenced(&clip(text, REPLY_CHARS)))
            }
            Mail::Verdict { session, verdict, text } => {
                let verdict = match verdict {
                    Some(ReviewVerdict::Approve) => "approves your work",
                    Some(ReviewVerdict::Reject) => "rejects your work. Mend what it names",
                    None => "gave no verdict",
                };
                format!("{}, a reviewer, {verdict}:\n\n{}", who(Some(*session))?, fenced(text))
            }
            Mail::Question { approval, session, text } => format!(
                "{} asks this. Use `answer_approval` or `escalate`, with approvalId {}:\n\n{}", who(Some(*session))?, approval.0, fenced(text)),
            Mail::Decision { question, is_approved, by, note } => {
                let decision = if *is_approved { "approved" } else { "denied" };
                format!("{} has {decision} this:\n\n{}\n\n{note}", who(*by)?, fenced(question))
            }
            Mail::Interrupted => "Nightjar was stopped during your last turn. Look at what that left, and at `list_sessions`, before you go on.".into(),
            Mail::Note { text } => text.clone(),
        });
    }
    Ok(parts)
}
