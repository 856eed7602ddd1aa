//! Waking the scheduler when one of its files changes.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use nightjar_model::config::Folder;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::context::Context;

/// Watches for as long as the result is kept.
pub(super) fn start(context: &Context) -> Option<RecommendedWatcher> {
    let warn = |error: &_| {
        tracing::warn!(
            "Files cannot be watched ({error}), so changes take up to 30 s to be noticed"
        )
    };
    watch(context).inspect_err(warn).ok()
}

fn watch(context: &Context) -> notify::Result<RecommendedWatcher> {
    let home = &context.home;
    let mut files: Vec<PathBuf> =
        vec![home.config_file().to_owned(), home.run_now_marker(), home.wake_file()];
    // The settings may be a link into someone's dotfiles.
    files.extend(home.config_file().canonicalize());

    let org = [Folder::Org, Folder::Workflows].map(|folder| home.folder(folder));
    files.extend(org.clone());
    let names: BTreeSet<_> =
        files.iter().filter_map(|file| Some(file.file_name()?.to_owned())).collect();
    let wake = Arc::clone(&context.wake);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let is_ours = |path: &PathBuf| {
            path.extension().is_some_and(|it| it == "toml")
                || path.file_name().is_some_and(|name| names.contains(name))
        };
        let is_change = |event: Event| {
            event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(is_ours))
        };
        if event.map_or(true, is_change) {
            wake.notify_one();
        }
    })?;
    // Folders rather than files, because editors save by replacing.
    let folders: BTreeSet<_> = files
        .iter()
        .filter_map(|file| file.parent())
        .chain(org.iter().map(PathBuf::as_path).filter(|it| it.is_dir()))
        .collect();
    folders
        .into_iter()
        .try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
