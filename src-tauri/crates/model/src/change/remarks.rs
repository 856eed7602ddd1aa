//! What a reviewer should notice in a diff. None of it blocks.

use std::sync::LazyLock;

use regex::Regex;

use super::{Change, Content, FileChange, Role, debris, manifests, paths};
use crate::{
    evidence::{Finding, FindingKind},
    text::{clip, code_span, counted, listed, pattern},
};

/// Past either of these, few people read every line. Lock files do not count.
const LARGE_DIFF_LINES: u64 = 1000;
const LARGE_DIFF_FILES: usize = 50;

static SILENCER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \#\ *(?:noqa|nosec|type:\ *ignore|pylint:\ *disable|pyright:\ *ignore|ruff:\ *noqa|pragma:\ *no\ cover|shellcheck\ disable|rubocop:disable)
        | (?://|/\*)\ *(?:eslint-disable|@ts-(?:ignore|nocheck|expect-error)|biome-ignore|(?i:nolint)|(?:istanbul|c8)\ ignore)
        | ^\s*\#!?\[(?:allow|expect)\( | @Suppress",
    )
});

impl Change {
    pub fn remarks(&self) -> Vec<Finding> {
        let files = || self.files.iter().map(|(file, _)| file);
        let mut remarks: Vec<_> = self.files.iter().filter_map(silenced_lint).collect();
        remarks.extend(files().filter_map(new_dependencies));
        remarks.extend(files().filter_map(|file| self.lock_file_alone(file)));

        let is_stray = |file: &&FileChange| file.is_new() && debris::may_be_debris(&file.path);
        remarks.extend(files().filter(is_stray).map(|file| {
            let text = format!(
                "{} is new, and its name suggests a note or an experiment.",
                code_span(&file.path)
            );
            FindingKind::PossibleDebris.saying(text).at(&file.path)
        }));
        let binaries = files().filter(|file| file.lines.is_none() && file.new != Content::Absent);
        let binaries: Vec<_> = binaries.map(|file| file.path.as_str()).collect();
        remarks.extend(binaries.first().map(|first| {
            FindingKind::Binary
                .saying(format!("The diff cannot show what is in {}.", listed(&binaries)))
                .at(first)
        }));
        remarks.extend(self.size());
        remarks
    }

    fn lock_file_alone(&self, file: &FileChange) -> Option<Finding> {
        let manifest = manifests::manifest_of_lock(&file.path)?;
        // One lock file may serve the manifests in all the folders below it.
        let is_its_manifest = |other: &FileChange| {
            paths::name_of(&other.path) == manifest
                && other.path.starts_with(paths::folder_of(&file.path))
        };
        let text = format!("{} has changed, and no `{manifest}` has.", code_span(&file.path));
        (!self.files.iter().any(|(other, _)| is_its_manifest(other)))
            .then(|| FindingKind::LockFileAlone.saying(text).at(&file.path))
    }

    fn size(&self) -> Option<Finding> {
        let files =
            self.files.iter().filter(|(file, _)| manifests::manifest_of_lock(&file.path).is_none());
        let sizes: Vec<_> = files
            .map(|(file, _)| file.lines.map_or(0, |(added, removed)| added + removed))
            .collect();
        let lines: u64 = sizes.iter().sum();
        let text = format!(
            "It changes {} in {}.",
            counted(lines as usize, "line"),
            counted(sizes.len(), "file")
        );
        (lines > LARGE_DIFF_LINES || sizes.len() > LARGE_DIFF_FILES)
            .then(|| FindingKind::LargeDiff.saying(text))
    }
}

fn silenced_lint((file, role): &(FileChange, Role)) -> Option<Finding> {
    let lines = file.changed_lines();
    let silencers = |lines: &[&'_ str]| lines.iter().filter(|it| SILENCER.is_match(it)).count();
    let is_source = paths::is_source(&file.path) && *role != Role::Test;
    let line = lines.added.iter().find(|it| SILENCER.is_match(it))?;
    let text = format!("{} gains {}.", code_span(&file.path), code_span(&clip(line.trim(), 100)));
    (is_source && silencers(&lines.added) > silencers(&lines.removed))
        .then(|| FindingKind::LintSilenced.saying(text).at(&file.path))
}

fn new_dependencies(file: &FileChange) -> Option<Finding> {
    let names = |side: &Content| manifests::dependencies(&file.path, side.text());
    let new = Vec::from_iter(&names(&file.new) - &names(&file.old));
    let text = format!("{} now asks for {}.", code_span(&file.path), listed(&new));
    (!new.is_empty()).then(|| FindingKind::NewDependency.saying(text).at(&file.path))
}
