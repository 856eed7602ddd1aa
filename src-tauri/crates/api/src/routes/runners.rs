//! The settings of a runner, as the window edits them.

use nightjar_model::{
    config::{EngineSettings, Image, RunnerKind, RunnerSettings},
    ids::Name,
};
use serde::Serialize;
use ts_rs::TS;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunnerValues {
    name: Name,
    kind: RunnerKind,
    image: Option<Image>,
    context: Option<String>,
    namespace: Option<String>,
    service_account: Option<String>,
    cpus: f64,
    memory_mb: u32,
    /// `None` if it has the workspace's.
    network: Option<String>,
}

impl RunnerValues {
    pub(super) fn of((name, settings): (&Name, &RunnerSettings)) -> Self {
        let cluster = match &settings.engine {
            EngineSettings::Kubernetes(cluster) => cluster.clone(),
            EngineSettings::Docker { .. } | EngineSettings::Podman { .. } => Default::default(),
        };
        Self {
            name: name.clone(),
            kind: settings.kind(),
            image: settings.image.clone(),
            context: settings.context.clone(),
            namespace: cluster.namespace,
            service_account: cluster.service_account,
            cpus: settings.cpus,
            memory_mb: settings.memory.0,
            network: settings.network.map(|it| it.to_string()),
        }
    }
}
