//! What the repository's branches, commits and pull requests are to have.

use anyhow::Result;
use nightjar_model::branch::BranchPattern;
use nightjar_worker::setup::{Findings, RepoDraft};

use super::questions::Questions;
use crate::{args::InitArgs, output};

pub(super) fn choose(
    draft: &mut RepoDraft,
    findings: &Findings,
    args: &InitArgs,
    questions: Questions,
) -> Result<()> {
    draft.branch = Some(match &args.branch {
        Some(given) => given.clone(),
        None => branch(&findings.likely_branch, questions)?,
    });
    let list = |given: &[String], question: &str, likely: String| {
        if !given.is_empty() || findings.forge.is_none() {
            return anyhow::Ok(given.to_vec());
        }
        Ok(questions.text(question, &likely)?.split(',').map(str::to_owned).collect())
    };
    draft.labels =
        list(&args.pr_label, "Labels for each pull request", findings.likely_labels.join(", "))?;
    draft.reviewers =
        list(&args.reviewer, "Who is asked to review", findings.likely_reviewers.join(", "))?;
    // It is the user's own statement, so nothing in the repository can suggest a yes.
    draft.sign_off = args.sign_off
        || questions.agrees("Sign off each commit in your name (Signed-off-by)?", false)?;
    Ok(())
}

fn branch(likely: &BranchPattern, questions: Questions) -> Result<String> {
    loop {
        let typed = questions.text("What branches are called", likely.as_str())?;
        match BranchPattern::try_from(typed.clone()) {
            Err(advice) if !typed.trim().is_empty() => {
                output::line(format_args!("That will not do: {advice}."))?
            }
            _ => return Ok(typed),
        }
    }
}
