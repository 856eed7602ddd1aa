//! Reading a repository's conventions out of one of its commits.

use nightjar_git::{GitError, ManagedClone};
use nightjar_model::{
    branch::CommitId,
    conventions::{Conventions, FOLDERS, Hooks},
};

/// A habit shows in this many commits.
const SUBJECTS_READ: usize = 50;
const MAX_FILE_BYTES: u64 = 1024 * 1024;

pub(crate) async fn read(clone: &ManagedClone, commit: &CommitId) -> Result<Conventions, GitError> {
    let log = clone.log();
    let (files, subjects) = tokio::try_join!(
        clone.files_in(commit, &FOLDERS),
        log.recent_subjects(commit, SUBJECTS_READ)
    )?;
    let (read, named): (Vec<_>, Vec<_>) = files.iter().partition(|it| {
        Conventions::reads(&it.path) && !it.is_symlink && it.size <= MAX_FILE_BYTES
    });
    let contents = if read.is_empty() { Vec::new() } else { clone.contents(&read).await? };
    let texts = read
        .iter()
        .zip(&contents)
        .map(|(file, it)| (file.path.clone(), String::from_utf8_lossy(it).into_owned()));
    let files: Vec<_> =
        texts.chain(named.iter().map(|file| (file.path.clone(), String::new()))).collect();
    let found = Conventions::of(&files, &Vec::from_iter(subjects.lines()));
    // Hooks are run as commands of a POSIX shell.
    Ok(if cfg!(windows) { Conventions { hooks: Hooks::default(), ..found } } else { found })
}
