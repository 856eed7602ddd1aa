//! The part of a prompt that says how to hand the work over, in the repository's own style.

use nightjar_model::{
    conventions::Conventions,
    ids::TicketKey,
    run::jobs::{Destination, Policy},
    text::fenced,
};

const EXPLANATIONS: &str = "\
- \"explanations\": [{\"path\": \"…\", \"why\": \"…\"}], one for each existing test that you had to change because
  the task asks for other behaviour. Nightjar also runs the tests and their settings as they were, and work
  that passes only because it removed, skipped or weakened a check becomes a draft.
";

/// For a run that may commit.
pub(crate) fn prompt(policy: Policy, key: &TicketKey, conventions: &Conventions) -> String {
    let style = conventions.commits.describe(key);
    let keys = match policy.destination {
        Destination::NewPull => format!(
            "- \"title\", for the pull request, and \"commitMessage\". Write them for the change that you made. {style}\n\
             - \"description\": what changed and why, in Markdown that a reviewer reads in a minute.\n"
        ),
        Destination::OpenPull => format!(
            "- \"commitMessage\", for what you changed now, and a new \"title\" for the pull request if a reviewer asks for \
             one or the old one no longer fits. {style}\n\
             - \"description\", only if the old one no longer fits: what the whole pull request changes, and why.\n"
        ),
        Destination::Parent | Destination::Tracker => String::new(),
    };
    let mut prompt = format!(
        "\n\n# Handing your work over\n\nWhen you have finished, write these keys as JSON to the file that \
         NIGHTJAR_OUTCOME names, beside any others:\n{keys}{EXPLANATIONS}"
    );
    if keys.is_empty() {
        return prompt;
    }
    prompt += "\nIf the change can be seen, put screenshots of it in the folder that NIGHTJAR_PICTURES names.\n";
    if let Some(template) = &conventions.template {
        prompt += &format!(
            "\nA description follows this template. Keep its headings, and tick only what you have done:\n\n{}\n",
            fenced(&template.text)
        );
    }
    prompt
}
