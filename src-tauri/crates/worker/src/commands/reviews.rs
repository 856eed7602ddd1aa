//! Reading a result, and deciding about it short of a merge.

use std::sync::Arc;

use nightjar_model::{
    branch::CommitId,
    config::Config,
    diff::FileDiff,
    ids::{RepoName, RunId},
    review::ChangeRequest,
    run::Run,
    text::clip,
};

use super::{AnswerError, Control, ControlError, History};
use crate::{
    context::Context,
    error::RepoError,
    repo::{OpenRepo, problems},
    review::{self, Review, decisions, diffs},
};

const MAX_COMMENTS: usize = 100;

#[derive(Clone)]
pub struct Reviews {
    context: Arc<Context>,
    config: Arc<Config>,
}

impl Reviews {
    pub fn new(context: Arc<Context>, config: Arc<Config>) -> Self {
        Self { context, config }
    }

    pub async fn read(&self, id: RunId) -> Result<Review, ControlError> {
        let run = self.opener(id)?;
        let review =
            self.told(&run, async { review::read(&self.repo(&run).await?, &run).await }.await);
        // It may have noticed a push.
        self.context.wake_worker()?;
        review
    }

    /// Brings the verdicts in `repo` up to date, as a worker would.
    pub async fn refresh(&self, repo: &RepoName) -> Result<(), ControlError> {
        let reading = async {
            review::refresh_all(&OpenRepo::open(&self.context, &self.config, repo).await?).await
        };
        reading.await.map_err(|it| ControlError::Review(problems::describe(&self.context, &it)))
    }

    /// The diff from `base` to `commit`. With `since`, it has only what is new since that commit.
    pub async fn diff(
        &self,
        id: RunId,
        base: &CommitId,
        commit: &CommitId,
        since: Option<&CommitId>,
    ) -> Result<Vec<FileDiff>, ControlError> {
        [base, commit].into_iter().chain(since).try_for_each(require_commit)?;
        let run = self.history().run(id)?;
        let reading = async {
            let repo = self.repo(&run).await?;
            diffs::files(&repo, &run, &old_side(&repo, base, since).await?, commit).await
        };
        self.told(&run, reading.await)
    }

    /// The same as git's own patch.
    pub async fn patch(
        &self,
        id: RunId,
        base: &CommitId,
        commit: &CommitId,
        since: Option<&CommitId>,
    ) -> Result<String, ControlError> {
        let run = self.history().run(id)?;
        let reading = async {
            let repo = self.repo(&run).await?;
            Ok(repo.clone.whole_patch(&old_side(&repo, base, since).await?, commit, &[]).await?)
        };
        Ok(self.context.credentials.mask(&self.told(&run, reading.await)?))
    }

    /// The base and the tip of the work of a run that has no open result, as it left them.
    pub async fn work_of(&self, run: &Run) -> Result<(CommitId, CommitId), ControlError> {
        let reading = async {
            let (repo, base, tip) = self.history().branch_of(&self.config, run).await?;
            Ok((repo.clone.fork(&base, &tip).await?, tip))
        };
        reading.await.map_err(|error: RepoError| ControlError::NoDiff(error.to_string()))
    }

    /// Notes that the person has the diff of `commit` before them.
    pub fn note_seen(&self, id: RunId, commit: &CommitId) -> Result<(), ControlError> {
        require_commit(commit)?;
        if let Some(head) = self.opener(id)?.head {
            self.context.store.update_head(id, &head.latest, |it| it.note_seen(commit))?;
        }
        Ok(self.context.wake_worker()?)
    }

    /// Posts one review, which starts a round.
    pub async fn ask_for_changes(
        &self,
        id: RunId,
        mut request: ChangeRequest,
    ) -> Result<(), ControlError> {
        require_commit(&request.commit)?;
        if request.comments.len() > MAX_COMMENTS {
            return Err(AnswerError::TooManyComments(MAX_COMMENTS).into());
        }
        for comment in &mut request.comments {
            comment.text = self.checked(&comment.text)?;
        }
        request.text = match self.checked(&request.text) {
            Err(AnswerError::Empty) if !request.comments.is_empty() => String::new(),
            text => text?,
        };
        self.decide(id, async |repo, run| decisions::ask_for_changes(&repo, &run, request).await)
            .await
    }

    pub async fn approve(&self, id: RunId, commit: &CommitId) -> Result<(), ControlError> {
        require_commit(commit)?;
        self.decide(id, async |repo, run| decisions::approve(&repo, &run, commit).await).await
    }

    pub async fn mark_ready(&self, id: RunId) -> Result<(), ControlError> {
        self.decide(id, async |repo, run| decisions::mark_ready(&repo, &run).await).await
    }

    pub async fn close(&self, id: RunId, reason: &str) -> Result<(), ControlError> {
        let reason = self.checked(reason)?;
        self.decide(id, async |repo, run| decisions::close(&repo, &run, &reason).await).await
    }

    fn history(&self) -> History {
        History::new(self.context.clone())
    }

    fn checked(&self, text: &str) -> Result<String, AnswerError> {
        Control::new(self.context.clone()).checked(text)
    }

    fn opener(&self, id: RunId) -> Result<Run, ControlError> {
        Some(self.history().run(id)?)
            .filter(Run::has_open_result)
            .ok_or(ControlError::NoOpenResult(id))
    }

    async fn repo(&self, run: &Run) -> Result<OpenRepo, RepoError> {
        OpenRepo::open(&self.context, &self.config, &run.repo).await
    }

    fn told<T>(&self, run: &Run, outcome: Result<T, RepoError>) -> Result<T, ControlError> {
        outcome.map_err(|it| ControlError::Review(problems::report(&self.context, &run.repo, &it)))
    }

    /// Does `decision` to the open result of run `id`. The worker then looks at the pull request,
    /// which has changed or is not as it was thought to be.
    async fn decide(
        &self,
        id: RunId,
        decision: impl AsyncFnOnce(OpenRepo, Run) -> Result<(), RepoError>,
    ) -> Result<(), ControlError> {
        let run = self.opener(id)?;
        let outcome = async { decision(self.repo(&run).await?, run.clone()).await }.await;
        self.context.store.request_look()?;
        self.context.wake_worker()?;
        self.told(&run, outcome)
    }
}

async fn old_side(
    repo: &OpenRepo,
    base: &CommitId,
    since: Option<&CommitId>,
) -> Result<CommitId, RepoError> {
    match since {
        Some(seen) => diffs::on_todays_base(repo, seen, base).await,
        None => Ok(base.clone()),
    }
}

pub(super) fn require_commit(commit: &CommitId) -> Result<(), ControlError> {
    let wrong = || ControlError::NotACommit(clip(commit.as_str(), 80));
    commit.is_well_formed().then_some(()).ok_or_else(wrong)
}
