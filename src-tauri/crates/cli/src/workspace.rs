//! Opening the home for a command.

use std::sync::Arc;

use anyhow::Result;
use nightjar_exec::Environment;
use nightjar_worker::{Context, Control, History, Home, SettingsError, SystemClock, setup::Setup};

/// Settings that do not load are no obstacle: pausing must always work. A home that nobody has
/// used is one, because a mistyped path should not become a new, empty home.
pub(crate) fn open(home: &Home) -> Result<Arc<Context>> {
    if !home.exists() {
        return Err(SettingsError::Missing(home.config_file().to_owned()).into());
    }
    create(home)
}

pub(crate) fn create(home: &Home) -> Result<Arc<Context>> {
    Ok(Context::open(home.clone(), Environment::inherited(), Arc::new(SystemClock))?)
}

pub(crate) fn open_to_work(home: &Home) -> Result<Arc<Context>> {
    Ok(Context::open_to_work(home.clone(), Environment::inherited(), Arc::new(SystemClock))?)
}

pub(crate) fn control(home: &Home) -> Result<Control> {
    open(home).map(Control::new)
}

pub(crate) fn history(home: &Home) -> Result<History> {
    open(home).map(History::new)
}

pub(crate) async fn trying<T>(
    home: &Home,
    check: impl AsyncFnOnce(Setup) -> Result<T>,
) -> Result<T> {
    glancing(home, async |context| check(Setup::new(context)).await).await
}

/// Like `trying`, for a whole build, which the folder for temporary files may have no room for.
pub(crate) async fn trying_on_same_disk<T>(
    home: &Home,
    check: impl AsyncFnOnce(Setup) -> Result<T>,
) -> Result<T> {
    if home.exists() {
        return trying(home, check).await;
    }
    let parent = home.root().ancestors().find(|folder| folder.is_dir()).unwrap_or(home.root());
    let scratch = tempfile::TempDir::with_prefix_in(".nightjar-trial-", parent)?;
    check(Setup::new(create(&Home::at(scratch.path().to_owned()))?)).await
}

/// Looks without making a home that the user may yet decide against.
pub(crate) async fn glancing<T>(
    home: &Home,
    look: impl AsyncFnOnce(Arc<Context>) -> Result<T>,
) -> Result<T> {
    let scratch = tempfile::tempdir()?;
    let home = if home.exists() { home.clone() } else { Home::at(scratch.path().to_owned()) };
    look(create(&home)?).await
}
