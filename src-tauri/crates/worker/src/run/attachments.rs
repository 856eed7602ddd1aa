//! A ticket's files, put beside the worktree for the agent to read.

use std::{
    fs,
    path::{Path, PathBuf},
};

use nightjar_files::AtPath;
use nightjar_git::WorktreePaths;
use nightjar_model::text::{clip, code_span};
use nightjar_services::trackers::Attachment;

use crate::{error::RepoError, repo::OpenRepo, transcript::Transcript};

const MAX_FILES: usize = 20;
const MAX_BYTES: usize = 25 << 20;

/// Fetches `files`, and returns the section of the prompt that says where they are. One that cannot
/// be had does not stop the run.
pub(super) async fn fetch(
    repo: &OpenRepo,
    files: &[Attachment],
    paths: &WorktreePaths,
    transcript: &mut Transcript,
) -> Result<String, RepoError> {
    if files.is_empty() {
        return Ok(String::new());
    }
    let Some(tracker) = repo.tracker().await? else { return Ok(String::new()) };
    let mut lines = Vec::new();
    for (file, path) in planned(files, paths) {
        let saving = async {
            let content = tracker.download(file, MAX_BYTES).await?;
            Ok::<_, RepoError>(fs::write(&path, content).at(&path)?)
        };
        lines.push(match saving.await {
            Ok(()) => line(file, &path),
            Err(error) => {
                transcript.note(format!("The attachment {} was not fetched: {error}", file.name));
                format!("{} could not be fetched", code_span(&file.name))
            }
        });
    }
    lines.extend(left_out(files).inspect(|line| transcript.note(line)));
    Ok(section(lines))
}

/// The same section, with nothing fetched.
pub(crate) fn foresee(files: &[Attachment], paths: &WorktreePaths) -> String {
    section(planned(files, paths).map(|(file, path)| line(file, &path)).chain(left_out(files)))
}

fn section(lines: impl IntoIterator<Item = String>) -> String {
    let list: String = lines.into_iter().map(|line| format!("- {line}\n")).collect();
    if list.is_empty() { list } else { format!("\n## Attachments\n\n{list}") }
}

fn left_out(files: &[Attachment]) -> Option<String> {
    let total = files.len();
    (total > MAX_FILES)
        .then(|| format!("Only the first {MAX_FILES} of its {total} files are fetched"))
}

fn planned<'a>(
    files: &'a [Attachment],
    paths: &'a WorktreePaths,
) -> impl Iterator<Item = (&'a Attachment, PathBuf)> {
    files.iter().take(MAX_FILES).zip(1..).map(|(file, number)| {
        let plain =
            file.name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
        // The end has the extension.
        (
            file,
            paths
                .scratch()
                .join(format!("attachment-{number}-{}", &plain[plain.len().saturating_sub(80)..])),
        )
    })
}

fn line(file: &Attachment, path: &Path) -> String {
    format!("{} is at {}", code_span(&clip(&file.name, 200)), code_span(&path.to_string_lossy()))
}
