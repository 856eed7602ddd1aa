//! Files that an agent leaves behind without meaning to.

use std::sync::LazyLock;

use regex::Regex;

use super::paths;
use crate::text::pattern;

static DEPENDENCY_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:.*?/)??(?:node_modules|bower_components|\.?venv|\.tox|\.nox|\.gradle|[^/]+\.egg-info)/",
    )
});
static CACHE_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:.*?/)??(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.nyc_output)/")
});
/// Bytecode, and what editors and file managers leave.
static ALWAYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\.py[co]|\.sw[op]|~)$|(?:^|/)(?:\.DS_Store|Thumbs\.db|nohup\.out|\.coverage|\.eslintcache)$",
    )
});
/// What merges, compilers and programs leave. A test may need such a file as its input.
static OUTSIDE_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\.(?:orig|rej|class|log)$|[._](?:BACKUP|BASE|LOCAL|REMOTE)[._][0-9]+(?:\.[^./]+)?$")
});
static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \.(?:bak|tmp|old|backup|patch|out|log) $
        | (?:^|/) (?:debug[_-]|tmp[_-]|temp[_-]|scratch|repro(?:duce|duction)?[._-]|untitled) [^/]* $
        | ^ (?:debug|tmp|temp|try|out|output|foo) \.[^./]+ $
        | ^ (?:[^./]+[_-])? (?:notes?|plan|todo|summary|findings|analysis|progress) \.(?:md|txt) $
        | ^ (?:tmp|temp|scratch) /",
    )
});

#[derive(Debug, PartialEq, Eq)]
pub enum Debris<'a> {
    /// A folder of installed packages, which the checks may need.
    Dependencies(&'a str),
    /// A file, or a folder with its last slash.
    Leftover(&'a str),
}

impl<'a> Debris<'a> {
    /// What a new file is part of, if it is plainly nobody's work.
    pub fn of(path: &'a str) -> Option<Self> {
        let folder = paths::folder_of(path);
        let is_test_data = folder.contains("fixtures/")
            || (paths::is_test(folder)
                && (path.ends_with(".log")
                    || folder.matches('/').count() > 1
                    || folder.contains("testdata/")));
        if let Some(folder) = CACHE_FOLDER.find(path).filter(|_| !DEPENDENCY_FOLDER.is_match(path))
        {
            Some(Self::Leftover(folder.as_str()))
        } else if let Some(folder) =
            DEPENDENCY_FOLDER.find(path).filter(|it| !paths::is_test(it.as_str()))
        {
            Some(Self::Dependencies(folder.as_str()))
        } else {
            (ALWAYS.is_match(path) || (OUTSIDE_TESTS.is_match(path) && !is_test_data))
                .then_some(Self::Leftover(path))
        }
    }

    pub fn path(&self) -> &'a str {
        let (Self::Dependencies(path) | Self::Leftover(path)) = self;
        path
    }

    /// Whether the repository keeps such files on purpose, as `tracked` shows.
    pub fn is_like(&self, tracked: &str) -> bool {
        let extension = |path: &'_ str| path.rsplit_once('.').map(|(_, it)| it.to_owned());
        match self.path() {
            folder if folder.ends_with('/') => tracked.starts_with(folder),
            file => {
                paths::folder_of(file) == paths::folder_of(tracked)
                    && extension(file) == extension(tracked)
            }
        }
    }
}

/// A file that the checks may read and git ignores, so that no reviewer and no CI would have it.
#[derive(Debug, PartialEq, Eq)]
pub enum Ignored {
    /// It can change what the checks do.
    Settings,
    /// It may have been generated, and may have been forgotten.
    Source,
}

impl Ignored {
    pub fn of(path: &str) -> Option<Self> {
        if paths::is_check_settings(path) || paths::name_of(path) == "conftest.py" {
            Some(Self::Settings)
        } else {
            paths::is_source(path).then_some(Self::Source)
        }
    }
}

/// Whether a file is below a folder of tests at the top, where their runner may come across it.
pub fn is_among_tests(path: &str) -> bool {
    path.split_inclusive('/').next().is_some_and(paths::is_test)
}

/// Whether a new file's name suggests a note or an experiment.
pub(super) fn may_be_debris(path: &str) -> bool {
    SUSPECT.is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_plainly_debris_is_left_out() {
        for (path, debris) in [
            ("web/node_modules/a/node_modules/b/i.js", Debris::Dependencies("web/node_modules/")),
            (".venv/lib/__pycache__/a.pyc", Debris::Dependencies(".venv/")),
            ("tests/__pycache__/a.pyc", Debris::Leftover("tests/__pycache__/")),
            ("src/a.rs.orig", Debris::Leftover("src/a.rs.orig")),
            ("tests/a.py.orig", Debris::Leftover("tests/a.py.orig")),
            ("a_BASE_123.py", Debris::Leftover("a_BASE_123.py")),
            ("npm-debug.log", Debris::Leftover("npm-debug.log")),
        ] {
            assert_eq!(Debris::of(path), Some(debris));
        }
        let work = "tests/data/a.log testdata/a.orig tests/app/node_modules/a.js src/log.rs catalog NOTES.md";
        assert_eq!(work.split(' ').find_map(Debris::of), None);
    }

    #[test]
    fn notes_and_experiments_are_pointed_out() {
        assert!(
            "debug_repro.py NOTES.md IMPLEMENTATION_PLAN.md src/a.rs.bak tmp/a"
                .split(' ')
                .all(may_be_debris)
        );
        assert!(
            !"src/debug.rs docs/notes.md template.html reprocess.py".split(' ').any(may_be_debris)
        );
    }
}
