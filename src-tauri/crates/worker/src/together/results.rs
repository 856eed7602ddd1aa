//! Finding the results that are to be tried together.

use nightjar_model::{
    branch::{BranchName, CommitId},
    ids::TicketKey,
    run::Run,
};

use crate::{
    error::RepoError,
    repo::{OpenRepo, open_results},
};

/// With more, the oldest are tried.
const MAX_RESULTS: usize = 50;

#[derive(Clone)]
pub(super) struct OpenResult {
    pub key: TicketKey,
    pub branch: BranchName,
    pub url: Option<String>,
    pub tip: CommitId,
    /// The one that it is stacked on.
    pub below: Option<usize>,
    /// How many findings it has, and then how many lines it changes.
    pub risk: (usize, u64),
}

pub(super) struct Results {
    /// The runs of this machine whose results are open, drafts too.
    pub own: Vec<Run>,
    /// The tip of the default branch, and the ready results of every machine. `None` if there is
    /// nothing to learn from them.
    pub to_try: Option<(CommitId, Vec<OpenResult>)>,
}

/// A result as its forge or its run describes it.
struct Listed {
    key: TicketKey,
    branch: BranchName,
    url: Option<String>,
    /// `None` with no forge.
    base: Option<BranchName>,
}

impl Results {
    pub(super) async fn read(repo: &OpenRepo) -> Result<Self, RepoError> {
        let has_forge = repo.forge().await?.is_some();
        let mut own = open_results::own_results(repo, has_forge)?;
        own.reverse();
        // One that is left of a pair may not agree with what has been merged.
        let had_trouble = |run: &Run| {
            run.together.as_ref().is_some_and(|it| it.place.is_none() || !it.clashes.is_empty())
        };
        let least = if own.iter().any(had_trouble) { 1 } else { 2 };
        if own.len() < least && (!has_forge || of_other_machines(repo, &own).await?.is_empty()) {
            return Ok(Self { own, to_try: None });
        }

        let remote = repo.fetch().await?;
        let mut results: Vec<OpenResult> = Vec::new();
        for Listed { key, branch, url, base } in listed(repo, &own).await? {
            let base = base.filter(|base| *base != remote.default_branch);
            let below = results.iter().position(|it| Some(&it.branch) == base.as_ref());
            // One that targets any other branch does not land with these.
            let Some(tip) =
                remote.branches.get(&branch).filter(|_| base.is_none() || below.is_some())
            else {
                continue;
            };
            let changes = repo
                .clone
                .changes(below.map_or(&remote.default_tip, |it| &results[it].tip), tip)
                .await?;
            let lines = changes
                .iter()
                .filter_map(|file| file.lines)
                .map(|(added, removed)| added + removed);
            let findings =
                own.iter().find(|run| run.branch == branch).map_or(0, |run| run.findings.len());
            if !changes.is_empty() {
                results.push(OpenResult {
                    key,
                    branch,
                    url,
                    tip: tip.clone(),
                    below,
                    risk: (findings, lines.sum()),
                });
            }
            if results.len() == MAX_RESULTS {
                break;
            }
        }
        Ok(Self { own, to_try: (results.len() >= least).then_some((remote.default_tip, results)) })
    }
}

/// The tickets and the numbers of their pull requests, as of the last fetch.
async fn of_other_machines(
    repo: &OpenRepo,
    own: &[Run],
) -> Result<Vec<(TicketKey, u32)>, RepoError> {
    let claims = repo.clone.claims(|_| false).await?;
    let claimed = open_results::claimed_pulls(repo, &claims).into_iter();
    let others = claimed
        .filter(|(_, number)| own.iter().all(|run| run.delivered.pr_number != Some(*number)));
    Ok(others.map(|(key, number)| (key.clone(), number)).collect())
}

/// Those that are no drafts, oldest first, so that each comes after the one that it is stacked on.
async fn listed(repo: &OpenRepo, own: &[Run]) -> Result<Vec<Listed>, RepoError> {
    repo.context.forges.forget_open_pulls();
    let Some(pulls) = open_results::open_pulls(repo).await? else {
        let ready = own.iter().filter(|run| run.blocking_findings().is_empty());
        let listed = |run: &Run| Listed {
            key: run.task_key.clone(),
            branch: run.branch.clone(),
            url: None,
            base: None,
        };
        return Ok(ready.map(listed).collect());
    };
    let mut numbered = of_other_machines(repo, own).await?;
    numbered.extend(
        own.iter().filter_map(|run| Some((run.task_key.clone(), run.delivered.pr_number?))),
    );
    numbered.sort_by_key(|(_, number)| *number);
    let listed = |(key, number)| {
        let pull = pulls.iter().find(|pull| pull.number == number && !pull.is_draft)?;
        Some(Listed {
            key,
            branch: pull.head.clone(),
            url: Some(pull.url.clone()),
            base: Some(pull.base.clone()),
        })
    };
    Ok(numbered.into_iter().filter_map(listed).collect())
}
