//! Keeping a container's files and this machine's in step.
//!
//! The worktree here is the one that counts. It is sent before each command, and brought home at
//! intervals and after each. So all of Nightjar's own git runs here, and a container can be lost at
//! any moment.

use std::{fmt::Display, fs, path::PathBuf};

use nightjar_files::replace_file;
use nightjar_git::{Snapshot, Transfer};
use nightjar_model::{config::Megabytes, ids::Name, runner::RunnerError};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncWriteExt},
};

use crate::{
    engine::Place,
    files::{Copied, Sent},
    helper::ROOT,
    link::Link,
    paths::Places,
};

/// The most that comes home at once.
const MAX_TRANSFER: Megabytes = Megabytes(2048);
/// A larger file outside the worktree stays in the container.
const MAX_FILE: Megabytes = Megabytes(256);
/// Enough for notes, an outcome file and a login.
const MAX_SMALL_FILE_BYTES: u64 = 256 * 1024;

pub(crate) struct Copies {
    transfer: Transfer,
    pub record: Record,
    /// Whether the container's worktree is known to be as `record.agreed` says.
    is_in_step: bool,
    sent: Sent,
}

/// What a later worker needs to bring the work home. It is on the disk while a command runs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub runner: Name,
    pub container: String,
    pub place: Place,
    pub places: Places,
    /// The worktree as both sides last had it.
    pub agreed: Option<Snapshot>,
    pub files: Vec<Copied>,
}

impl Record {
    pub(crate) fn left_for(transfer: &Transfer) -> Option<Self> {
        serde_json::from_slice(&fs::read(path_of_record(transfer)).ok()?).ok()
    }
}

impl Copies {
    pub(crate) fn new(transfer: Transfer, record: Record) -> Self {
        Self { transfer, record, is_in_step: false, sent: Sent::default() }
    }

    pub(crate) async fn send_worktree(&mut self, link: &Link) -> Result<(), RunnerError> {
        let Self { transfer, record, .. } = self;
        let snapshot = transfer.snapshot().await.map_err(failed)?;
        if !self.is_in_step || record.agreed.as_ref() != Some(&snapshot) {
            self.is_in_step = false;
            let bundle =
                transfer.bundle(&snapshot, record.agreed.as_ref()).await.map_err(failed)?;
            let start = [
                "receive_worktree".into(),
                transfer.branch.to_string(),
                transfer.shallow_commits(),
            ];
            let words = [&start[..], &snapshot.unmerged].concat();
            let folder = &record.places.worktree_inside;
            link.run_task(folder, words, File::from_std(bundle), tokio::io::sink()).await?;
            record.agreed = Some(snapshot);
            self.is_in_step = true;
        }
        Ok(())
    }

    /// Gives the container `record.files`, and takes away those of the last command.
    pub(crate) async fn send_files(&mut self, link: &Link) -> Result<(), RunnerError> {
        self.send_changed_files(link, false).await
    }

    /// From now on the container may have work that this machine has not.
    pub(crate) fn store_record(&self) -> Result<(), RunnerError> {
        let text = serde_json::to_string(&self.record).map_err(failed)?;
        replace_file(&path_of_record(&self.transfer), &text).map_err(failed)
    }

    pub(crate) fn remove_record(&self) {
        fs::remove_file(path_of_record(&self.transfer)).ok();
    }

    /// Brings notes and spending home, and passes on a login that either side has renewed.
    pub(crate) async fn exchange_small_files(&mut self, link: &Link) -> Result<(), RunnerError> {
        self.fetch_files(link, MAX_SMALL_FILE_BYTES).await?;
        self.send_changed_files(link, true).await
    }

    pub(crate) async fn bring_files_home(&mut self, link: &Link) -> Result<(), RunnerError> {
        self.fetch_files(link, MAX_FILE.bytes()).await
    }

    pub(crate) async fn bring_worktree_home(&mut self, link: &Link) -> Result<(), RunnerError> {
        let Self { transfer, record: Record { places, agreed, .. }, .. } = &*self;
        let Some(known) = agreed else { return Ok(()) };
        let excludes = places.inside(&transfer.paths.excludes());
        let start = ["send_worktree".into(), transfer.branch.to_string(), excludes];
        let words = start.into_iter().chain(known.object_ids().map(str::to_owned)).collect();
        let bundle = self.download(link, &places.worktree_inside, words).await?;
        self.record.agreed = Some(transfer.apply(bundle.path(), known).await.map_err(failed)?);
        Ok(())
    }

    async fn send_changed_files(
        &mut self,
        link: &Link,
        only_shared: bool,
    ) -> Result<(), RunnerError> {
        let Record { files, places, .. } = &self.record;
        let changes = self.sent.changes(files, only_shared, places).map_err(failed)?;
        let Some(records) = changes.map(File::from_std) else { return Ok(()) };
        link.run_task(ROOT, vec!["receive_files".into()], records, tokio::io::sink()).await
    }

    async fn fetch_files(&mut self, link: &Link, max_bytes: u64) -> Result<(), RunnerError> {
        let folders = self.record.files.iter().filter(|it| it.is_shared());
        let start = ["send_files".into(), max_bytes.to_string()];
        let words = start.into_iter().chain(folders.map(|it| it.inside.clone())).collect();
        let records = self.download(link, ROOT, words).await?;
        self.sent.receive(records.reopen().map_err(failed)?, &self.record.files).map_err(failed)
    }

    /// A file with what a task prints.
    async fn download(
        &self,
        link: &Link,
        folder: &str,
        words: Vec<String>,
    ) -> Result<NamedTempFile, RunnerError> {
        let file = NamedTempFile::new_in(&self.record.places.meta_dir).map_err(failed)?;
        let mut output = File::from_std(file.reopen().map_err(failed)?);
        let (reader, writer) = tokio::io::duplex(32 * 1024);
        let saving = async {
            let size = tokio::io::copy(&mut reader.take(MAX_TRANSFER.bytes()), &mut output).await?;
            output.flush().await.map(|()| size)
        };
        let (ran, size) =
            tokio::join!(link.run_task(folder, words, tokio::io::empty(), writer), saving);
        if size.map_err(failed)? == MAX_TRANSFER.bytes() {
            return Err(failed(format!(
                "more than {MAX_TRANSFER} has changed. Have git ignore what is built"
            )));
        }
        ran.map(|()| file)
    }
}

fn path_of_record(transfer: &Transfer) -> PathBuf {
    transfer.paths.meta_dir.join("container.json")
}

fn failed(cause: impl Display) -> RunnerError {
    RunnerError::Transfer(cause.to_string())
}
