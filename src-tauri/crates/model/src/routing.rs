//! Which repository a ticket is for, when several see it.

use crate::{
    config::{Repo, Route},
    ids::Name,
    issue::Issue,
    queue::WaitReason,
    text::caseless,
};

impl Route {
    fn matches(&self, issue: &Issue) -> bool {
        let parts = [
            (&self.project, &issue.projects),
            (&self.label, &issue.labels),
            (&self.component, &issue.components),
        ];
        parts.iter().all(|(wanted, had)| {
            wanted.iter().all(|wanted| had.iter().any(|it| caseless(it) == caseless(wanted)))
        })
    }

    fn describe(&self) -> String {
        let parts =
            [("project", &self.project), ("label", &self.label), ("component", &self.component)];
        let parts =
            parts.iter().filter_map(|(name, wanted)| Some(format!("{name} {}", wanted.as_ref()?)));
        parts.collect::<Vec<_>>().join(" and ")
    }
}

/// The one of `siblings` that gets `issue`. Those with no rules get what no rule matches.
pub fn destination<'a>(issue: &Issue, siblings: &[&'a Repo]) -> Result<&'a Repo, WaitReason> {
    let mut found: Vec<_> =
        siblings.iter().filter(|repo| rule_for(issue, repo).is_some()).collect();
    if found.is_empty() {
        found = siblings.iter().filter(|repo| repo.routes.is_empty()).collect();
    }
    match found[..] {
        [only] => Ok(only),
        [] => Err(WaitReason::NoRoute),
        _ => Err(WaitReason::SeveralRoutes(
            found.iter().map(|repo| repo.name.as_str()).collect::<Vec<_>>().join(", "),
        )),
    }
}

/// In words, the first of the repository's rules that matches.
pub fn rule_for(issue: &Issue, repo: &Repo) -> Option<String> {
    repo.routes.iter().find(|route| route.matches(issue)).map(Route::describe)
}

/// That of the first rule that matches and names one.
pub fn employee_for<'a>(issue: &Issue, repo: &'a Repo) -> Option<&'a Name> {
    repo.routes
        .iter()
        .filter(|route| route.matches(issue))
        .find_map(|route| route.employee.as_ref())
}
