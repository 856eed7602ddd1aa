//! Deciding about the lessons that agents have proposed, and offering them to the repository.

use std::sync::Arc;

use nightjar_model::{
    config::{Config, edit::Edit},
    ids::{RepoName, RunId},
    lesson::{MAX_LESSONS, OfferedLesson},
};
use nightjar_store::StoreError;

use crate::{
    context::Context,
    home::{SaveError, SettingsError, SettingsFile},
    repo::{OpenRepo, guidance, problems, proposals::Proposal},
};

#[derive(Debug, thiserror::Error)]
pub enum LessonError {
    #[error("run {0} has no lesson that waits for you. `nightjar lessons` lists those that do")]
    NotOffered(RunId),
    #[error("{0} is not in workspace.toml")]
    NoSuchRepo(RepoName),
    #[error(
        "{0} has {MAX_LESSONS} lessons already. Remove one in Settings, or move some to its AGENTS.md"
    )]
    Full(RepoName),
    #[error("{0} has no lessons yet")]
    None(RepoName),
    #[error("{0}")]
    Repo(String),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Clone)]
pub struct Lessons(Arc<Context>);

impl Lessons {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// Those that wait for a decision. No prompt has them yet.
    pub fn offered(&self, config: &Config) -> Result<Vec<OfferedLesson>, StoreError> {
        let mut offered = self.0.store.offered_lessons()?;
        offered.retain(|it| {
            config.repo(&it.repo).is_some_and(|repo| !it.text.is_among(&repo.lessons))
        });
        Ok(offered)
    }

    /// Adds it to its repository's `lessons`.
    pub fn accept(&self, round: RunId) -> Result<(), LessonError> {
        let OfferedLesson { repo, text, .. } = self.find(round)?;
        let file = SettingsFile::read(&self.0.home)?;
        let config = file.config()?;
        let place = config.repos.iter().position(|it| it.name == repo);
        let place = place.ok_or_else(|| LessonError::NoSuchRepo(repo.clone()))?;
        let known = &config.repos[place].lessons;
        if !text.is_among(known) {
            if known.len() >= MAX_LESSONS {
                return Err(LessonError::Full(repo));
            }
            let lessons = Vec::from_iter(known.iter().chain([&text]));
            file.save(&[Edit::new(&format!("repos.{place}.lessons"), lessons)])?;
        }
        self.note_decided(round)
    }

    /// The same words are not offered again.
    pub fn decline(&self, round: RunId) -> Result<(), LessonError> {
        self.note_decided(self.find(round)?.run)
    }

    /// Pushes a branch that adds the repository's lessons to its `AGENTS.md`, and opens its pull request.
    pub async fn propose(
        &self,
        config: &Arc<Config>,
        name: &RepoName,
    ) -> Result<Proposal, LessonError> {
        match config.repo(name) {
            None => return Err(LessonError::NoSuchRepo(name.clone())),
            Some(repo) if repo.lessons.is_empty() => return Err(LessonError::None(name.clone())),
            Some(_) => {}
        }
        let proposing = async {
            guidance::propose_lessons(&OpenRepo::open(&self.0, config, name).await?).await
        };
        proposing.await.map_err(|error| LessonError::Repo(problems::report(&self.0, name, &error)))
    }

    fn note_decided(&self, round: RunId) -> Result<(), LessonError> {
        self.0.store.note_lesson_decided(round)?;
        Ok(self.0.wake_worker().map_err(StoreError::from)?)
    }

    fn find(&self, round: RunId) -> Result<OfferedLesson, LessonError> {
        let offered = self.0.store.offered_lessons()?;
        offered.into_iter().find(|it| it.run == round).ok_or(LessonError::NotOffered(round))
    }
}
