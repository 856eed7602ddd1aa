//! Trying all that a run needs of one repository, in a shallow clone that is thrown away.

use std::sync::Arc;

use nightjar_model::{
    branch::BranchName,
    check::{self, Check, LikelyCommands, Subject, Verdict},
    config::{Config, Host, Repo, TrackerKind},
    queue::Queue,
    ticket::TicketKey,
};
use nightjar_services::{
    Token,
    forges::{ForgeError, ForgeKind},
    trackers::{Choices, KINDS, Kind, TrackerError},
};
use serde::Serialize;
use ts_rs::TS;

use super::{TokenNeed, tickets, unset_variables};
use crate::{
    Context,
    error::WorkError,
    git::RemoteState,
    hooks, pipeline,
    project::{Offered, Project},
};

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub default_branch: Option<BranchName>,
    pub forge: Option<&'static ForgeKind>,
    pub tracker: Option<TrackerKind>,
    /// `None` for a repository that has no use for a token.
    pub token: Option<TokenNeed>,
    /// For a tracker on another host than the repository.
    pub tracker_token: Option<TokenNeed>,
    pub trackers: Vec<&'static Kind>,
    pub choices: Choices,
    pub likely_setup: Vec<&'static str>,
    pub likely_verify: Option<&'static str>,
    /// A label that the settings name and the tracker lacks.
    pub missing_label: Option<String>,
    pub lacks_backlog: bool,
    pub checks: Vec<Check>,
    pub queue: Queue,
}

pub(super) async fn repository(
    context: &Arc<Context>,
    config: &Arc<Config>,
    repo: &Repo,
    offered: Offered,
) -> Findings {
    let mut findings = Findings {
        tracker: Some(config.tracker(repo).kind),
        trackers: KINDS.to_vec(),
        ..Findings::default()
    };
    let project = match Project::on_trial(context, config, &repo.name, offered).await {
        Ok(project) => project,
        Err(error) => {
            return Findings { checks: vec![Subject::Read.is(Verdict::Fail, error)], ..findings };
        }
    };
    let (remote, forge, flavour) =
        tokio::join!(project.fetch(), forge(&project), project.flavour());
    findings.forge = flavour.ok().flatten();
    findings.token = token_need(&project, findings.forge).await;
    findings.tracker_token = tickets::token_need(&project)
        .await
        .filter(|need| findings.token.as_ref().is_none_or(|it| it.host != need.host));
    let read =
        remote.as_ref().map(|remote| format!("the default branch is {}", remote.default_branch));
    findings
        .checks
        .extend([Subject::Read.judged(read.map_err(|error| worded(&project, error))), forge]);
    let Ok(remote) = remote else { return findings };

    findings.default_branch = Some(remote.default_branch.clone());
    let likely = likely_commands(&project, &remote).await.unwrap_or_default();
    (findings.likely_setup, findings.likely_verify) = (likely.setup, likely.verify);
    let branch = BranchName::existing(format!("nightjar-trial-{}", uuid::Uuid::new_v4().simple()));
    findings.checks.push(Subject::Commit.judged(commit(&project, &remote, &branch).await));
    let pushed = project.rehearse_push(&remote.default_tip, &branch).await;
    let pushed = pushed.map_err(|error| worded(&project, &error));
    findings
        .checks
        .push(Subject::Push.judged(pushed.map(|()| "git can push without asking for a password")));
    tickets::examine(&project, &mut findings).await;
    findings.checks.extend(hooks::check(&project).await);
    findings.checks.extend(
        unset_variables(&repo.pass_env, &project.user)
            .map(|it| Subject::Settings.is(Verdict::Warn, it)),
    );
    findings
}

pub(super) async fn token(
    context: &Arc<Context>,
    config: &Arc<Config>,
    repo: &Repo,
    host: &Host,
    offered: Token,
) -> Result<(), String> {
    let project = Project::on_trial(context, config, &repo.name, [(host.clone(), offered)].into())
        .await
        .map_err(|error| error.to_string())?;
    if repo.hosts().all(|own| own != *host) {
        return tickets::accepts_token(&project).await.map_err(|error| worded(&project, &error));
    }
    match forge(&project).await {
        Check { verdict: Verdict::Fail, detail, .. } => Err(detail),
        _ => Ok(()),
    }
}

async fn forge(project: &Project) -> Check {
    let place =
        project.flavour().await.ok().flatten().and_then(|forge| forge.locate(&project.repo));
    let name = place.map(|(_, name)| name).unwrap_or_default();
    match project.forge().await {
        Ok(Some(forge)) => match forge.check().await {
            Ok(()) => Subject::Forge.is(Verdict::Pass, format!("the token may open them in {name}")),
            Err(error) => Subject::Forge.is(Verdict::Fail, worded(project, &error.into())),
        },
        Ok(None) if project.repo.site().is_some() => Subject::Forge.is(
            Verdict::Warn,
            "no forge was found at that host, so results will be pushed branches. If there is one, give its front page (forge_url)",
        ),
        Ok(None) => Subject::Forge.is(Verdict::Pass, "there is no forge, so results will be pushed branches"),
        Err(error) => Subject::Forge.is(Verdict::Fail, error),
    }
}

/// The usual remedy for a bad token is to store another, which is no help to someone typing one.
pub(super) fn worded(project: &Project, error: &WorkError) -> String {
    match error {
        _ if project.offered_hosts().next().is_none() => error.to_string(),
        WorkError::Forge(ForgeError::BadToken(host))
        | WorkError::Tracker(TrackerError::BadToken(host)) => {
            format!("{host} rejects the token. Check that it was copied whole, and has not expired")
        }
        WorkError::Forge(ForgeError::Forbidden { project, cause, .. }) => {
            format!(
                "the token may not open pull requests in {project} ({cause}). Create one with write access"
            )
        }
        _ if error.is_dead_token() => {
            "the remote does not let git in with this token. Create one with write access".into()
        }
        _ => error.to_string(),
    }
}

pub(super) async fn token_need(
    project: &Project,
    forge: Option<&'static ForgeKind>,
) -> Option<TokenNeed> {
    let repo = &project.repo;
    let host =
        repo.hosts().next().filter(|_| forge.is_some() || repo.remote.http_url().is_some())?;
    let page = forge.and_then(|forge| Some((forge.token_page)(&forge.locate(repo)?.0).into()));
    Some(TokenNeed::of(project, host, page, forge.map(|forge| forge.token_scopes.into())).await)
}

async fn commit(
    project: &Project,
    remote: &RemoteState,
    branch: &BranchName,
) -> Result<String, WorkError> {
    let worktree = project.worktree(branch).await?;
    worktree.create_for_a_look(&remote.default_tip).await?;
    pipeline::rehearse_commit(project, branch, "Try a commit", &TicketKey::new("trial")).await?;
    project.copy_into(&worktree)?;
    let fallback = project.clone.identity_notice().await?;
    Ok(fallback.unwrap_or_else(|| {
        "your identity, hooks and signing work without asking for anything".into()
    }))
}

async fn likely_commands(
    project: &Project,
    remote: &RemoteState,
) -> Result<LikelyCommands, WorkError> {
    const MAX_BYTES: u64 = 1024 * 1024;
    let files = project.clone.files_below(&remote.default_tip, ".").await?;
    let is_telling = |path: &str, size| check::TELLING_FILES.contains(&path) && size < MAX_BYTES;
    let telling: Vec<_> = files.iter().filter(|file| is_telling(&file.path, file.size)).collect();
    let contents = project.clone.contents(&telling).await?;
    let text_of = |name: &str| {
        let place = telling.iter().position(|file| file.path == name);
        place
            .map(|place| String::from_utf8_lossy(&contents[place]).into_owned())
            .unwrap_or_default()
    };
    Ok(check::likely_commands(|name| files.iter().any(|file| file.path == name), text_of))
}
