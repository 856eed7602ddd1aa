//! Undoing changes of line ends and of modes that nobody asked for.

use nightjar_git::{Delta, Entry};
use nightjar_model::{
    change::line_ends,
    evidence::FindingKind,
    text::{code_span, listed},
};

use super::Tidying;
use crate::error::RepoError;

const MAX_FILE_BYTES: u64 = 1024 * 1024;
/// So many files are held in memory at once.
const BATCH: usize = 50;
const ABOUT_LINE_ENDS: [&str; 6] =
    ["line end", "line-end", "newline", "crlf", "dos2unix", "unix2dos"];
const ABOUT_MODES: [&str; 5] = ["executable", "chmod", "file mode", "permission", "exec bit"];

struct Modified<'a> {
    path: &'a str,
    old: &'a Entry,
    new: &'a Entry,
}

impl Tidying<'_> {
    /// Returns the paths that it has restored.
    pub(super) async fn undo_needless_changes(
        &self,
        deltas: &[Delta],
    ) -> Result<Vec<String>, RepoError> {
        let sides = deltas.iter().filter_map(|it| {
            Some(Modified { path: &it.path, old: it.old.as_ref()?, new: it.new.as_ref()? })
        });
        let modified: Vec<_> = sides.filter(|it| it.old.is_file() && it.new.is_file()).collect();
        let has_new_rules = deltas
            .iter()
            .any(|it| it.path.ends_with(".gitattributes") || it.path.ends_with(".editorconfig"));
        let restores_line_ends = !has_new_rules && !self.speaks_of(&ABOUT_LINE_ENDS);

        let mut restored = Vec::new();
        for batch in modified.chunks(BATCH) {
            let entries: Vec<_> = batch.iter().flat_map(|it| [it.old, it.new]).collect();
            let contents = self.repo.clone.read_entries(&entries, MAX_FILE_BYTES).await?;
            for (file, [old, new]) in batch.iter().zip(contents.as_chunks().0) {
                let [old, new] = [old, new].map(|it| it.as_deref().unwrap_or_default());
                let mut entry = file.new.clone();
                let has_become_a_script = new.starts_with(b"#!") && !old.starts_with(b"#!");
                if !has_become_a_script && !self.speaks_of(&ABOUT_MODES) {
                    entry.mode.clone_from(&file.old.mode);
                }
                if let Some(text) = line_ends::restored(old, new).filter(|_| restores_line_ends)
                    && !self.worktree.has_line_end_rule(file.path).await?
                {
                    entry.id = self.repo.clone.write_blob(&text).await?;
                }
                // If nothing else is done to the file, this may be the very fix. It is taken for that
                // if the ticket names the file, if it is all the work, or if the agent does it again.
                let is_meant = entry == *file.old
                    && (self.is_named(file.path)
                        || deltas.len() == 1
                        || self.was_restored(file.path));
                if entry != *file.new && !is_meant {
                    restored.push(Delta {
                        path: file.path.into(),
                        old: Some(entry),
                        new: Some(file.new.clone()),
                    });
                }
            }
        }
        let paths: Vec<_> = restored.iter().map(|delta| delta.path.as_str()).collect();
        if !paths.is_empty() {
            self.worktree.index().revert(&Vec::from_iter(&restored)).await?;
            self.worktree.write_staged(&paths).await?;
            self.remark_on(&restored)?;
        }
        Ok(restored.into_iter().map(|delta| delta.path).collect())
    }

    fn remark_on(&self, restored: &[Delta]) -> Result<(), RepoError> {
        let differing = |part: fn(&Entry) -> &String| {
            let files =
                restored.iter().filter(|it| it.old.as_ref().map(part) != it.new.as_ref().map(part));
            Vec::from_iter(files.map(|delta| &delta.path))
        };
        for (what, paths) in
            [("line ends", differing(|it| &it.id)), ("mode", differing(|it| &it.mode))]
        {
            if !paths.is_empty() {
                self.remark(
                    FindingKind::Restored
                        .saying(format!("Nightjar restored the {what} of {}.", listed(&paths))),
                )?;
            }
        }
        Ok(())
    }

    fn speaks_of(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.brief.contains(word))
    }

    fn was_restored(&self, path: &str) -> bool {
        self.state
            .remarks
            .iter()
            .any(|it| it.kind == FindingKind::Restored && it.text.contains(&code_span(path)))
    }
}
