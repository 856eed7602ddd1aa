//! Who did and who reviewed what, for the pull request.

use nightjar_model::{
    run::{ReviewVerdict, Run},
    team::TeamMember,
    text::{clip, code_span, counted},
};
use nightjar_store::{Store, StoreError};

/// A line for each piece of work that was accepted. None for a run with no team.
pub(in crate::run) fn credits(store: &Store, run: &Run) -> Result<Vec<String>, StoreError> {
    let all = store.subtree(run.id)?;
    let mut lines = Vec::new();
    let mut accepted = vec![run.id];
    for member in &all {
        let is_accepted = member.work_item_id.is_some()
            && member.has_result()
            && member.parent.is_some_and(|it| accepted.contains(&it));
        if is_accepted || member.id == run.id {
            accepted.push(member.id);
            let what =
                if is_accepted { code_span(&clip(&member.title, 150)) } else { "The whole".into() };
            lines.push(format!("- {what}: {}{}", who(member), reviews(member, &all)));
        }
    }
    Ok(lines)
}

fn who(member: &TeamMember) -> String {
    match (&member.employee, &member.agent) {
        _ if member.terms.workflow.is_some() => member.name(),
        (Some(name), Some(agent)) => {
            format!("{} on {}", code_span(name.as_str()), code_span(agent))
        }
        _ => code_span(&member.name()),
    }
}

fn reviews(member: &TeamMember, all: &[TeamMember]) -> String {
    let mut reviewers: Vec<_> =
        all.iter().filter(|it| it.is_reviewer() && it.parent == Some(member.id)).collect();
    let last: Vec<_> =
        reviewers.split_off(reviewers.len().saturating_sub(2)).into_iter().map(who).collect();
    let rejections =
        reviewers.iter().filter(|it| it.verdict == Some(ReviewVerdict::Reject)).count();
    match rejections {
        _ if last.is_empty() && member.parent.is_none() => String::new(),
        _ if last.is_empty() => ", with no reviewer".into(),
        0 => format!(", approved by {}", last.join(" and ")),
        _ => format!(
            ", approved by {} after {}",
            last.join(" and "),
            counted(rejections, "rejection")
        ),
    }
}
