//! The lines that a change takes out of a file and puts into it.

use std::collections::HashMap;

/// A line that has only moved, or is only indented anew, is in neither list.
#[derive(Debug, Clone, Default)]
pub(super) struct ChangedLines<'a> {
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
}

impl<'a> ChangedLines<'a> {
    pub(super) fn between(
        old: impl IntoIterator<Item = &'a str>,
        new: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (old, new) = (Vec::from_iter(old), Vec::from_iter(new));
        Self { removed: without(&old, &new), added: without(&new, &old) }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &'a str> {
        self.removed.iter().chain(&self.added).copied()
    }
}

/// `lines`, less one for each of `others`, and less those that are blank.
pub(super) fn without<'a>(lines: &[&'a str], others: &[&str]) -> Vec<&'a str> {
    let mut left = HashMap::<_, usize>::new();
    others.iter().for_each(|line| *left.entry(line.trim()).or_default() += 1);
    let is_unmatched = |line: &&str| match left.get_mut(line.trim()) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => !line.trim().is_empty(),
    };
    lines.iter().copied().filter(is_unmatched).collect()
}

pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("//")
        || line.starts_with("/*")
        || (line.starts_with('#') && !line.starts_with("#["))
}
