//! Changing a few files of a tree. Unlike an index, it costs the same in a repository of any size.

use std::collections::BTreeMap;

use futures_util::{FutureExt, future::BoxFuture};

use super::{Batch, Object, Plumbing, lost};
use crate::GitError;

const FOLDER: &str = "40000";
const SUBMODULE: &str = "160000";
const FILE: &str = "100644";

/// The mode and the id of each name.
type Entries = BTreeMap<Vec<u8>, (String, String)>;

impl<'a> Plumbing<'a> {
    /// The tree `name` with each path given its blob, or with `None` removed.
    pub(crate) async fn edited_tree(
        self,
        name: &str,
        edits: &[(&str, Option<String>)],
    ) -> Result<String, GitError> {
        let entries = self.edited(Some(name.to_owned()), edits.to_vec()).await?;
        self.write_tree(&entries).await
    }

    pub(crate) async fn empty_tree(self) -> Result<String, GitError> {
        self.write_tree(&Entries::new()).await
    }

    fn edited<'b>(
        self,
        tree: Option<String>,
        edits: Vec<(&'b str, Option<String>)>,
    ) -> BoxFuture<'b, Result<Entries, GitError>>
    where
        'a: 'b,
    {
        async move {
            let mut entries = match tree {
                Some(tree) => self
                    .object(&tree)
                    .await?
                    .and_then(|it| entries_of(&it))
                    .ok_or_else(|| lost(&tree))?,
                None => Entries::new(),
            };
            let mut by_folder = BTreeMap::<_, Vec<_>>::new();
            for (path, blob) in edits {
                match (path.split_once('/'), blob) {
                    (Some((folder, rest)), blob) => {
                        by_folder.entry(folder).or_default().push((rest, blob))
                    }
                    (None, Some(blob)) => drop(entries.insert(path.into(), (FILE.into(), blob))),
                    (None, None) => drop(entries.remove(path.as_bytes())),
                }
            }
            for (folder, edits) in by_folder {
                let before = entries.get(folder.as_bytes()).filter(|(mode, _)| mode == FOLDER);
                let before = before.map(|(_, id)| id.clone());
                let inner = self.edited(before.clone(), edits).await?;
                if !inner.is_empty() {
                    entries.insert(folder.into(), (FOLDER.into(), self.write_tree(&inner).await?));
                } else if before.is_some() {
                    entries.remove(folder.as_bytes());
                }
            }
            Ok(entries)
        }
        .boxed()
    }

    async fn write_tree(self, entries: &Entries) -> Result<String, GitError> {
        let mut request = Vec::new();
        for (name, (mode, id)) in entries {
            let kind = match mode.as_str() {
                FOLDER => "tree",
                SUBMODULE => "commit",
                _ => "blob",
            };
            request.extend([format!("{mode} {kind} {id}\t").as_bytes(), name, b"\0"].concat());
        }
        request.push(0);
        self.write(Batch::Trees, &request).await
    }
}

/// Each is a mode, a space, a name, a zero byte and the bytes of an id.
fn entries_of(tree: &Object) -> Option<Entries> {
    let (mut entries, mut rest) = (Entries::new(), &tree.content[..]);
    while !rest.is_empty() {
        let (start, after) = rest.split_at(rest.iter().position(|it| *it == 0)?);
        let (mode, name) = start.split_at(start.iter().position(|it| *it == b' ')?);
        let (id, after) = after[1..].split_at_checked(tree.id.len() / 2)?;
        // Some old tools wrote a folder's mode with a zero in front.
        let mode = str::from_utf8(mode).ok()?.trim_start_matches('0');
        entries.insert(name[1..].to_vec(), (mode.into(), hex::encode(id)));
        rest = after;
    }
    Some(entries)
}
