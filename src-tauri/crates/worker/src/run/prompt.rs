//! The parts of a prompt that every job has.

use nightjar_model::{
    config::{Config, NetworkSetting, Repo, Sandbox},
    evidence::Finding,
    lesson,
    run::FailedCommand,
    text::{code_span, fenced},
};

const MAX_TESTS_NAMED: usize = 50;

/// Follows a prompt whose work was begun in an earlier turn.
pub(super) const WAS_STOPPED: &str =
    "\n\nAnother agent began this and had to stop. Look at what it left.\n";

/// Ends the prompt of a turn that a person's words have caused.
pub(super) const STEERED: &str = "\nThe work so far is in this worktree. When you have dealt with what was said, write \
the file that NIGHTJAR_OUTCOME names anew, for the whole change.\n";

pub(super) const QUESTION_HELD_BACK: &str = "\nThat was said before your question, which nobody has seen. If it is still open, ask it again.\n";

/// Tells an agent that may ask how to.
pub(crate) const HOW_TO_ASK: &str = "\
If you cannot go on without a guess that the owner might well reject, and the repository does not settle it,
stop and ask. Write {\"outcome\": \"question\", \"question\": \"…\"} to the file that NIGHTJAR_OUTCOME names, with
all of your questions and the choices that you see. Your work is kept, and you go on when the answer has come.
That takes hours, so decide small things yourself, and say what you decided.";

const IN_SANDBOX: &str = "

You work in a sandbox. It has this worktree and the user's toolchains, and none of their other files. Its
proxy admits only the hosts that this repository is known to need, and answers 403 for any other. Do not
try to get around that. If the work needs such a host, name it in your summary: the user can allow it.
";

/// Ends every prompt. It has the repository's lessons, and tells an agent whose network is a list of
/// hosts what a refusal means.
pub(crate) fn ending(config: &Config, repo: &Repo) -> String {
    let is_confined = config.worker.sandbox != Sandbox::Off || repo.runner.is_some();
    let has_list = is_confined && config.network_for(repo) == NetworkSetting::Listed;
    lesson::for_prompt(&repo.lessons) + if has_list { IN_SANDBOX } else { "" }
}

/// Tells the agent what will be run on its work.
pub(crate) fn checks(verify: &[String]) -> String {
    match verify {
        [] => "Run the project's own tests for what you touch.".to_owned(),
        checks => {
            let commands: Vec<_> = checks.iter().map(|check| code_span(check)).collect();
            format!("These must pass, and are run again after you: {}.", commands.join(", "))
        }
    }
}

/// Asks for a failed check to be fixed. `ticket` is the prompt that the work was done on.
pub(super) fn for_fix(ticket: &str, failed: &FailedCommand) -> String {
    let names: Vec<_> = failed.tests.iter().take(MAX_TESTS_NAMED).map(String::as_str).collect();
    let tests = match &names[..] {
        [] => String::new(),
        _ => format!(
            "\nThese tests fail now, and did not before your work. Leave any others that fail as they are:\n\n{}\n",
            fenced(&names.join("\n"))
        ),
    };
    format!(
        "\
{ticket}

# What is left to do

Work on this task is already committed here, but the check {} ended with {}. Mend the cause, without
weakening the check. The end of its output:

{}
{tests}",
        code_span(&failed.line),
        failed.status,
        fenced(&failed.tail),
    )
}

/// Asks about work that passes only because it changed its checks.
pub(super) fn for_changed_checks(ticket: &str, findings: &[Finding]) -> String {
    let findings: String = findings
        .iter()
        .take(MAX_TESTS_NAMED)
        .map(|it| format!("- {}\n", it.in_one_line()))
        .collect();
    format!(
        "\
{ticket}

# What is left to do

Work on this task is already committed here, but it has weakened the checks that it has to pass:

{findings}
Put those checks back as they were, and make the code pass them. If the task itself asks for behaviour that
a test forbids, keep that change and say why in \"explanations\". You may give up, and that is better than
hiding a failure: write {{\"outcome\": \"failed\", \"reason\": \"what stands in the way\"}}. If you leave it
as it is, the pull request is a draft that starts with these findings.
"
    )
}
