//! One configured repository, opened: its clone, its remote and its forge.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use nightjar_exec::{Environment, ExecutorChoice, Local};
use nightjar_model::{
    branch::{BranchName, CommitId},
    closing::{OwnTicket, without_closing},
    config::{Board, Config, Host, Remote, Repo, RepoName, Routine},
    run::{Run, RunKind},
    visible::{visible, without_unseen},
};
use nightjar_services::{
    Token,
    forges::{self, Forge, ForgeError, ForgeKind},
    http::{Http, HttpError},
    trackers::{self, Source, Tracker, TrackerError},
};
use tempfile::TempDir;
use tokio::sync::OnceCell;
use url::Url;

use crate::{
    Context, CredentialError, credentials,
    error::{AtPath, WorkError},
    git::{self, Depth, GitError, ManagedClone, Origin, RemoteState},
};

/// It keeps the settings that it was opened with, so a reload does not change a run half-way.
pub(crate) struct Project {
    pub context: Arc<Context>,
    pub config: Arc<Config>,
    pub repo: Repo,
    pub clone: ManagedClone,
    pub board: Board,
    /// `None` if the tickets are its own backlog.
    pub source: Option<Source>,
    /// The user's own, less the variables that `[tokens]` reads.
    pub user: Environment,
    address: String,
    executor: OnceCell<ExecutorChoice>,
    trial: Option<Trial>,
}

/// Tokens to try in place of the stored ones.
pub(crate) type Offered = BTreeMap<Host, Token>;

/// For a check that must leave nothing behind.
struct Trial {
    folder: TempDir,
    tokens: Offered,
}

impl Project {
    pub(crate) async fn open(
        context: &Arc<Context>,
        config: &Arc<Config>,
        name: &RepoName,
    ) -> Result<Self, WorkError> {
        Self::open_for(None, context, config, name).await
    }

    pub(crate) async fn for_routine(
        context: &Arc<Context>,
        config: &Arc<Config>,
        routine: &Routine,
    ) -> Result<Self, WorkError> {
        let repo = config.repo_for(routine).ok_or(WorkError::NoRepository)?;
        let project = Self::open(context, config, &repo.name).await?;
        Ok(Self { source: Source::of(config, &repo), repo, ..project })
    }

    pub(crate) async fn on_trial(
        context: &Arc<Context>,
        config: &Arc<Config>,
        name: &RepoName,
        tokens: Offered,
    ) -> Result<Self, WorkError> {
        // Beside the real clones, so that git's `includeIf` settings apply alike.
        let trials = context.home.trials();
        let folder = tempfile::tempdir_in(&trials).at(&trials)?;
        Self::open_for(Some(Trial { folder, tokens }), context, config, name).await
    }

    async fn open_for(
        trial: Option<Trial>,
        context: &Arc<Context>,
        config: &Arc<Config>,
        name: &RepoName,
    ) -> Result<Self, WorkError> {
        let repo =
            config.repo(name).cloned().ok_or_else(|| WorkError::RepoRemoved(name.clone()))?;
        let mut environment =
            git::unattended(credentials::without_tokens(context.environment(), config));
        if trial.is_some() {
            environment = environment.with("GIT_LFS_SKIP_SMUDGE", "1");
        }
        let address = match &repo.remote {
            Remote::Path(path) => {
                environment.resolve(path, context.home.root()).display().to_string()
            }
            other => other.to_string(),
        };
        let path = trial
            .as_ref()
            .map_or_else(|| context.home.clone_of(name), |it| it.folder.path().join("clone.git"));
        let commit_timeout = config.worker.commit_timeout;
        let host = Local::with_reapers(context.home.reapers_lock()).workspace(environment);
        let clone = ManagedClone::open(path, &address, host, commit_timeout).await?;
        Ok(Self {
            context: context.clone(),
            config: config.clone(),
            board: trackers::board(config, &repo),
            source: Source::of(config, &repo),
            user: context.environment().without(config.token_variables()),
            repo,
            clone,
            address,
            executor: OnceCell::new(),
            trial,
        })
    }

    /// Where its worktrees' commands run. It is chosen once, so that no run loses its sandbox half-way.
    pub(crate) async fn executor(&self) -> &ExecutorChoice {
        self.executor.get_or_init(|| self.context.choose_executor(&self.config)).await
    }

    /// A ticket's text, less what its tracker does not show.
    pub(crate) fn as_seen(&self, text: &str) -> String {
        if self.source.iter().all(|it| it.kind.renders_html) {
            visible(text)
        } else {
            without_unseen(text).into()
        }
    }

    /// The one ticket that merging the run's work may close.
    pub(crate) fn own_ticket(&self, run: &Run) -> OwnTicket {
        let Some(source) = &self.source else { return OwnTicket::default() };
        // A bare number means an issue of the repository itself.
        let is_here = run.kind == RunKind::Ticket && source.is_part_of(&self.repo);
        let number = is_here.then(|| run.task_key.label());
        OwnTicket {
            names: number.into_iter().chain(run.ticket_url.clone()).collect(),
            key: source.kind.forge.is_none().then(|| run.task_key.to_string()),
        }
    }

    /// Rewords each of the run's unpushed commits whose message would close another ticket.
    pub(crate) async fn reword_commits(&self, run: &Run) -> Result<(), GitError> {
        let own = self.own_ticket(run);
        let unpushed = self.clone.unpushed(&run.branch, &run.claim);
        unpushed.reword(|message| without_closing(message, &own)).await
    }

    pub(crate) fn worktrees(&self) -> PathBuf {
        let own = || self.context.home.worktrees_of(&self.repo.name);
        self.trial.as_ref().map_or_else(own, |trial| trial.folder.path().join("worktrees"))
    }

    pub(crate) async fn fetch_large_files(&self, commit: &CommitId) -> Result<(), WorkError> {
        if self.clone.settings.get("filter.lfs.smudge").is_some() {
            self.origin().await?.fetch_large_files(commit).await?;
        }
        Ok(())
    }

    pub(crate) async fn fetch(&self) -> Result<RemoteState, WorkError> {
        let depth = if self.trial.is_some() { Depth::TipsOnly } else { Depth::Whole };
        Ok(self.origin().await?.fetch(&self.clone, &self.repo, depth).await?)
    }

    pub(crate) async fn rehearse_push(
        &self,
        commit: &CommitId,
        branch: &BranchName,
    ) -> Result<(), WorkError> {
        Ok(self.origin().await?.rehearse_push(commit, branch).await?)
    }

    pub(crate) async fn push(&self, branch: &BranchName) -> Result<(), WorkError> {
        Ok(self.origin().await?.push(&self.clone, branch).await?)
    }

    /// Pushes a branch that is already ours, keeping what a person has pushed to it meanwhile.
    pub(crate) async fn push_result(&self, run: &Run) -> Result<(), WorkError> {
        let branch = &run.branch;
        // Where a person has taken commits back, even a plain push would bring them again.
        if run.kind.is_round() {
            let theirs = self
                .fetch()
                .await?
                .branches
                .remove(branch)
                .ok_or_else(|| WorkError::BranchGone(branch.clone()))?;
            self.require_ancestor(run, &theirs).await?;
        }
        let pushed = self.push(branch).await;
        if let Err(WorkError::Git(GitError::PushRefused(_))) = pushed
            && let Some(theirs) = self.fetch().await?.branches.get(branch)
            && !self.clone.is_ancestor(theirs, &self.clone.tip(branch).await?).await?
        {
            if run.kind.is_round() {
                self.require_ancestor(run, theirs).await?;
            }
            self.context.store.outdate_checks(run.id)?;
            self.clone
                .merge_into(branch, theirs, &format!("Merge what was pushed to {branch} meanwhile"))
                .await?;
            return self.push(branch).await;
        }
        pushed
    }

    async fn require_ancestor(&self, run: &Run, theirs: &CommitId) -> Result<(), WorkError> {
        let is_whole = self.clone.is_ancestor(&run.claim, theirs).await?;
        is_whole.then_some(()).ok_or_else(|| GitError::Diverged(run.branch.clone()).into())
    }

    pub(crate) async fn origin(&self) -> Result<Origin, WorkError> {
        let origin = match self.repo.remote.http_url().and_then(|url| Some((url, Host::of(url)?))) {
            Some((url, host)) => {
                let token = self.token(&host).await;
                let url = if token.is_ok() { self.unredirected(url).await } else { url.clone() };
                Origin::over_http(&self.clone, &url, &host, token)
            }
            None => Origin::direct(&self.clone, self.address.clone(), &self.repo.remote),
        };
        self.clone.restore_settings()?;
        Ok(origin)
    }

    /// GitLab redirects an address that lacks `.git`, and git follows no redirect with a token.
    async fn unredirected(&self, remote: &Url) -> Url {
        let (mut url, path) = (remote.clone(), remote.path().trim_end_matches('/'));
        if !path.ends_with(".git")
            && matches!(self.flavour().await, Ok(Some(kind)) if kind.needs_git_suffix)
        {
            url.set_path(&format!("{path}.git"));
        }
        url
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    pub(crate) fn offered_hosts(&self) -> impl Iterator<Item = &Host> {
        self.trial.iter().flat_map(|trial| trial.tokens.keys())
    }

    async fn token(&self, host: &Host) -> Result<Token, CredentialError> {
        match self.trial.as_ref().and_then(|trial| trial.tokens.get(host)) {
            Some(token) => Ok(token.clone()),
            None => self.context.credentials.token(&self.config, host).await,
        }
    }

    pub(crate) async fn flavour(&self) -> Result<Option<&'static ForgeKind>, HttpError> {
        match (forges::configured(&self.repo), self.repo.site()) {
            (None, Some(site)) => self.context.forges.flavour_of(&self.repo, site).await,
            (named, _) => Ok(named),
        }
    }

    /// `None` if the result of a run here is a pushed branch.
    pub(crate) async fn forge(&self) -> Result<Option<Box<dyn Forge>>, WorkError> {
        let Some((site, project)) = self.repo.site().zip(self.repo.project()) else {
            return Ok(None);
        };
        let Some(host) = Host::of(&site) else { return Ok(None) };
        let forges = &self.context.forges;
        match (self.flavour().await, self.token(&host).await) {
            (Ok(Some(flavour)), token) => {
                let http = forges.http().map_err(ForgeError::from)?;
                let (site, project) = flavour.locate(&self.repo).unwrap_or((site, project));
                Ok(Some(forges::connect(flavour, http, &site, host, project, token?)))
            }
            // No sign of a forge, and nobody has acted as if there were one: a plain git server.
            (_, Err(no_token)) if no_token.means_none() && !self.repo.names_a_forge() => Ok(None),
            (Ok(None), _) => Err(WorkError::UnknownForge {
                site,
                cause: "it answers as none of GitHub, GitLab and Gitea".into(),
            }),
            (Err(error), _) => Err(WorkError::UnknownForge { site, cause: error.to_string() }),
        }
    }

    /// `None` if the tickets are the repository's own backlog.
    pub(crate) async fn tracker(&self) -> Result<Option<Box<dyn Tracker>>, WorkError> {
        let Some(source) = self.source.clone() else { return Ok(None) };
        let (http, token) = (
            self.context.forges.http().map_err(TrackerError::from)?,
            self.token(&source.host).await?,
        );
        Ok(Some((source.kind.connect)(http, source, token)))
    }
}

/// The HTTP client, made on first use, and what it has found out about hosts.
#[derive(Default)]
pub(crate) struct Forges {
    http: OnceLock<Http>,
    flavours: Mutex<HashMap<Url, &'static ForgeKind>>,
}

impl Forges {
    pub(crate) fn http(&self) -> Result<Http, HttpError> {
        let http = self.http.get().cloned().map_or_else(Http::new, Ok)?;
        Ok(self.http.get_or_init(|| http).clone())
    }

    async fn flavour_of(
        &self,
        repo: &Repo,
        site: Url,
    ) -> Result<Option<&'static ForgeKind>, HttpError> {
        if let Some(known) = self.flavours.lock().ok().and_then(|known| known.get(&site).copied()) {
            return Ok(Some(known));
        }
        let found = forges::detect(&self.http()?, repo).await?;
        if let (Some(flavour), Ok(mut known)) = (found, self.flavours.lock()) {
            known.insert(site, flavour);
        }
        Ok(found)
    }
}
