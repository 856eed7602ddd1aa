//! `workspace.toml`, reloaded on save. A bad edit keeps the last good settings.

use std::{sync::Arc, time::Duration};

use nightjar_model::config::Config;
use tokio::sync::watch;

use crate::home::Home;

/// How long a changed file must stay as it is. Half a file can be valid, and lack its schedule.
const SETTLE: Duration = Duration::from_millis(100);

pub(super) struct Settings {
    pub good: watch::Sender<Arc<Config>>,
    /// Whether `good` ever came from the file, rather than being the defaults.
    pub has_loaded: bool,
    pub problem: Option<String>,
}

impl Settings {
    pub(super) fn load(home: &Home) -> Self {
        let read = read(home);
        let problem = read.as_ref().err().cloned();
        Self {
            has_loaded: problem.is_none(),
            problem,
            good: watch::Sender::new(Arc::new(read.unwrap_or_default())),
        }
    }

    pub(super) fn config(&self) -> Arc<Config> {
        self.good.borrow().clone()
    }

    /// Returns whether new settings have taken effect.
    pub(super) async fn reload(&mut self, home: &Home) -> bool {
        let mut seen = read(home);
        if seen == self.problem.clone().map_or_else(|| Ok((*self.config()).clone()), Err) {
            return false;
        }
        loop {
            tokio::time::sleep(SETTLE).await;
            let earlier = std::mem::replace(&mut seen, read(home));
            if earlier == seen {
                break;
            }
        }
        match seen {
            Ok(config) => {
                tracing::info!("Reloaded {}", home.config_file().display());
                self.has_loaded = true;
                self.problem = None;
                self.good.send_replace(Arc::new(config));
            }
            Err(problem) if self.has_loaded => {
                tracing::error!("{problem}. The last good settings stay in force");
                self.problem = Some(problem);
            }
            Err(problem) => {
                tracing::error!("{problem}");
                self.problem = Some(problem);
            }
        }
        self.problem.is_none()
    }
}

fn read(home: &Home) -> Result<Config, String> {
    home.read_config().map_err(|error| error.to_string())
}
