//! What the repository's branches, commits and pull requests are to have.

use anyhow::Result;
use nightjar_model::branch::BranchPattern;

use super::{answers::Answers, questions::Questions::Asked};
use crate::output;

pub(super) fn choose(Answers { draft, findings, .. }: &mut Answers<'_>) -> Result<()> {
    draft.branch = Some(branch(draft.branch.as_deref().unwrap_or_default())?);
    if findings.forge.is_some() {
        draft.labels = Asked.list("Labels for each pull request", &draft.labels)?;
        draft.reviewers = Asked.list("Who is asked to review", &draft.reviewers)?;
    }
    // It is the user's own statement, so nothing in the repository can suggest a yes.
    draft.sign_off =
        Asked.agrees("Sign off each commit in your name (Signed-off-by)?", draft.sign_off)?;
    Ok(())
}

fn branch(suggestion: &str) -> Result<String> {
    loop {
        let typed = Asked.text("What branches are called", suggestion)?;
        match BranchPattern::try_from(typed.clone()) {
            Err(advice) if !typed.trim().is_empty() => {
                output::line(format_args!("That will not do: {advice}."))?
            }
            _ => return Ok(typed),
        }
    }
}
