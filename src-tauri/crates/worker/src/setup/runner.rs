//! Trying a repository's runner with a real launch, and choosing one for a new repository.

use nightjar_model::{
    check::{Check, Subject, Verdict},
    config::{Config, EngineSettings, NetworkSetting, RunnerKind, RunnerSettings, edit::Edit},
    ids::Name,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::examine::failure;
use crate::repo::{OpenRepo, runner};

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunnerDraft {
    pub kind: RunnerKind,
    /// Blank is the one that `devcontainer.json` names.
    #[serde(default)]
    pub image: String,
    /// For Kubernetes. Blank is the context's.
    #[serde(default)]
    pub namespace: String,
    #[serde(default)]
    pub is_network_open: bool,
}

impl RunnerDraft {
    /// Returns the runner's name, and the edits that add it unless `config` has one like it.
    pub(super) fn edits(&self, config: &Config) -> (String, Vec<Edit>) {
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|it| !it.is_empty());
        let image = filled(&self.image);
        let namespace = filled(&self.namespace).filter(|_| self.kind == RunnerKind::Kubernetes);
        let network = self.is_network_open.then_some(NetworkSetting::Open);
        let is_alike = |other: &RunnerSettings| {
            let its_namespace = match &other.engine {
                EngineSettings::Kubernetes(cluster) => cluster.namespace.clone(),
                _ => None,
            };
            let its_image = other.image.as_ref().map(ToString::to_string);
            (other.kind(), &its_image, &its_namespace, other.network)
                == (self.kind, &image, &namespace, network)
        };
        if let Some((name, _)) = config.runners.iter().find(|(_, it)| is_alike(it)) {
            return (name.to_string(), Vec::new());
        }
        let name = Name::first_free(&self.kind.to_string(), config.runners.keys());
        let key = |key: &str| format!("runners.{name}.{key}");
        let edits = vec![
            Edit::new(&key("kind"), self.kind),
            Edit::new(&key("image"), image),
            Edit::new(&key("namespace"), namespace),
            Edit::new(&key("network"), network.map(|it| it.to_string())),
        ];
        (name.to_string(), edits)
    }
}

/// `None` if the repository has no runner.
pub(super) async fn check(repo: &OpenRepo) -> Option<Check> {
    let ran_on = match runner::try_out(repo).await {
        Ok(ran_on) => ran_on?,
        Err(error) => return Some(failure(Subject::Runner, repo, &error)),
    };
    let reach = match repo.config.network_for(&repo.settings) {
        NetworkSetting::Listed => "only the hosts that are allowed",
        NetworkSetting::Open => "any host",
    };
    let detail = format!("{ran_on} starts a container, which has git and reaches {reach}");
    Some(Subject::Runner.is(Verdict::Pass, detail))
}
