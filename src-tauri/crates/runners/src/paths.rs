//! Where this machine's paths are in a container. The two may not even be the same kind of system.

use std::{
    cmp::Reverse,
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::helper::ROOT;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Places {
    pub worktree: PathBuf,
    /// The same for every run of a repository, since agents file their conversations under it.
    pub worktree_inside: String,
    /// The folder beside the worktree, with the scratch folder.
    pub meta_dir: PathBuf,
    pub home: PathBuf,
}

impl Places {
    pub(crate) fn new(worktree: &Path, repository: &str, meta_dir: &Path, home: PathBuf) -> Self {
        let worktree_inside = format!("{ROOT}/work/{repository}");
        Self { worktree: worktree.into(), worktree_inside, meta_dir: meta_dir.into(), home }
    }

    pub(crate) fn inside(&self, path: &Path) -> String {
        let beside = self.meta_dir.parent().filter(|_| path.starts_with(&self.meta_dir));
        let folders = [
            (Some(&*self.worktree), self.worktree_inside.clone()),
            (beside, format!("{ROOT}/work")),
            (Some(&*self.home), format!("{ROOT}/home")),
        ];
        let (start, rest) = (folders.into_iter())
            .find_map(|(folder, start)| Some((start, path.strip_prefix(folder?).ok()?)))
            .unwrap_or((format!("{ROOT}/files"), path));
        let parts = rest.components().filter(|it| matches!(it, Component::Normal(_)));
        parts.fold(start, |all, part| all + "/" + &part.as_os_str().to_string_lossy())
    }

    /// `text` with each path at or below the worktree, its `meta_dir` or one of `copied` rewritten.
    pub(crate) fn translate(&self, text: &str, copied: &[&Path]) -> String {
        let paths = [&*self.worktree, &self.meta_dir].into_iter().chain(copied.iter().copied());
        let mut spellings: Vec<_> = paths
            .flat_map(|path| {
                let (native, inside) = (path.to_string_lossy(), self.inside(path));
                // Git's settings and JSON double each backslash.
                [native.replace('\\', r"\\"), native.replace('\\', "/"), native.into()]
                    .map(|spelling| (spelling, inside.clone()))
            })
            .filter(|(spelling, _)| !spelling.is_empty() && text.contains(spelling))
            .collect();
        spellings.sort_by_key(|(spelling, _)| Reverse(spelling.len()));
        rewrite(text, &spellings)
    }
}

fn rewrite(text: &str, spellings: &[(String, String)]) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let (mut done, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let found =
            spellings.iter().filter(|_| !done.ends_with(is_in_name)).find_map(|(old, new)| {
                let after =
                    rest.strip_prefix(old.as_str()).filter(|it| !it.starts_with(is_in_name))?;
                Some((old, new, after))
            });
        let Some((old, new, after)) = found else {
            done.push(next);
            rest = &rest[next.len_utf8()..];
            continue;
        };
        let end = after.find(|c: char| c.is_whitespace() || "`\"'".contains(c));
        let below = if old.contains('\\') { &after[..end.unwrap_or(after.len())] } else { "" };
        done += new;
        done += &below.replace(r"\\", "/").replace('\\', "/");
        rest = &after[below.len()..];
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn only_whole_paths_that_the_container_has_are_rewritten() {
        let [worktree, meta_dir] =
            ["feature-a", ".feature-a"].map(|it| Path::new("/home/me/w").join(it));
        let places = Places::new(&worktree, "app", &meta_dir, "/home/me".into());
        let copied = [Path::new("/home/me/.claude"), Path::new("/etc/ca.pem")];
        for (text, expected) in [
            ("cd /home/me/w/feature-a/src", "cd /var/tmp/nightjar/work/app/src"),
            (
                "`/home/me/w/.feature-a/scratch/é.png`.",
                "`/var/tmp/nightjar/work/.feature-a/scratch/é.png`.",
            ),
            ("--dir=/home/me/.claude", "--dir=/var/tmp/nightjar/home/.claude"),
            ("cafile=/etc/ca.pem", "cafile=/var/tmp/nightjar/files/etc/ca.pem"),
            (
                "/home/me/w/feature-ab /usr/etc/ca.pem /home/me/notes",
                "/home/me/w/feature-ab /usr/etc/ca.pem /home/me/notes",
            ),
        ] {
            assert_eq!(places.translate(text, &copied), expected);
        }
    }

    #[test]
    fn a_path_of_windows_gets_slashes() {
        let spellings = [(r"C:\me\.a".to_owned(), "/work/.a".to_owned())];
        let text = r"See `C:\me\.a\scratch\plan.md` and a\b";
        assert_eq!(rewrite(text, &spellings), r"See `/work/.a/scratch/plan.md` and a\b");
    }
}
