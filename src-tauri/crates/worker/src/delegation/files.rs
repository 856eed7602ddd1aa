//! The files that sessions hand each other. They last as long as their tree.

use std::{
    fs,
    path::{Path, PathBuf},
};

use nightjar_files::{AtPath, PathError};
use nightjar_model::{ids::RunId, run::Run, team::TeamMember, text::code_span};
use nightjar_store::StoreError;
use serde::Serialize;
use uuid::Uuid;

use crate::{context::Context, error::RepoError};

/// It is kept as `<session>+<id>+<name>`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ManagedFile {
    pub id: String,
    pub name: String,
    pub session_id: RunId,
    #[serde(skip)]
    path: PathBuf,
}

pub(super) fn all(context: &Context, run: &Run) -> Vec<ManagedFile> {
    let read = |entry: fs::DirEntry| {
        let whole = entry.file_name().into_string().ok()?;
        let [session, id, name] = whole.splitn(3, '+').collect::<Vec<_>>()[..] else { return None };
        Some(ManagedFile {
            id: id.into(),
            name: name.into(),
            session_id: session.parse().ok()?,
            path: entry.path(),
        })
    };
    let mut files: Vec<_> = fs::read_dir(context.home.files_of(run.root_id()))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

/// Its own, those of the sessions below it, and those that it was given.
pub(super) fn in_reach(
    context: &Context,
    run: &Run,
    member: &TeamMember,
) -> Result<Vec<ManagedFile>, StoreError> {
    let mut files = all(context, run);
    let below = context.store.subtree(member.id)?;
    files.retain(|file| {
        member.terms.attachments.contains(&file.id)
            || below.iter().any(|it| it.id == file.session_id)
    });
    Ok(files)
}

pub(super) fn add(
    context: &Context,
    run: &Run,
    name: &str,
    content: &[u8],
) -> Result<ManagedFile, PathError> {
    let plain: String = name
        .chars()
        .rev()
        .take(40)
        .map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' })
        .collect();
    let id = format!("file-{:.12}", Uuid::new_v4().simple().to_string());
    let name = plain.chars().rev().collect::<String>();
    let folder = context.home.files_of(run.root_id());
    let path = folder.join(format!("{}+{id}+{name}", run.id));
    fs::create_dir_all(&folder).and_then(|()| fs::write(&path, content)).at(&path)?;
    Ok(ManagedFile { id, name, session_id: run.id, path })
}

/// Copies others' files to where the agent can read them, and returns a line about each.
pub(crate) fn lay_out(
    context: &Context,
    run: &Run,
    member: &TeamMember,
    scratch: &Path,
) -> Result<Vec<String>, RepoError> {
    let mut files = in_reach(context, run, member)?;
    files.retain(|file| file.session_id != run.id);
    if files.is_empty() {
        return Ok(Vec::new());
    }
    // A new folder, in which no earlier turn can have left a link.
    let folder = tempfile::Builder::new().prefix("files").tempdir_in(scratch).at(scratch)?.keep();
    let copy = |file: &ManagedFile| {
        let path = folder.join(format!("{}-{}", file.id, file.name));
        fs::copy(&file.path, &path).at(&path)?;
        Ok(format!(
            "The file {} of session {} is at {}.",
            file.id,
            file.session_id,
            code_span(&path.to_string_lossy())
        ))
    };
    files.iter().map(copy).collect()
}
