//! The parts of a prompt that every job has.

use nightjar_model::{
    run::FailedCommand,
    text::{code_span, fenced},
};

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
