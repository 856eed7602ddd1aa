//! The parts of a prompt that every job has.

use nightjar_model::{
    config::{NetworkSetting, Sandbox, WorkerSettings},
    run::FailedCommand,
    text::{code_span, fenced},
};

/// Follows a prompt whose work was begun in an earlier turn.
pub(super) const WAS_STOPPED: &str =
    "\n\nAnother agent began this and had to stop. Look at what it left.\n";

const IN_SANDBOX: &str = "

You work in a sandbox. It has this worktree and the user's toolchains, and none of their other files. Its
proxy admits only the hosts that this repository is known to need, and answers 403 for any other. Do not
try to get around that. If the work needs such a host, name it in your summary: the user can allow it.
";

/// Ends every prompt. It tells an agent whose network is a list of hosts what a refusal means.
pub(crate) fn limits(settings: &WorkerSettings) -> &'static str {
    let has_list = settings.sandbox != Sandbox::Off && settings.network == NetworkSetting::Listed;
    if has_list { IN_SANDBOX } else { "" }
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
    format!(
        "\
{ticket}

# What is left to do

Work on this task is already committed here, but the check {} ended with {}. Mend the cause, without
weakening the check. The end of its output:

{}
",
        code_span(&failed.line),
        failed.status,
        fenced(&failed.tail),
    )
}
