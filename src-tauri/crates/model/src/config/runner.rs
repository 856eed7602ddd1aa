//! `[runners.NAME]`: the container engines to which a repository's commands can be sent.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{Image, Megabytes, NetworkSetting, RunnerKind, schema::DurationText, values};

const USER: NonZeroU32 = NonZeroU32::new(1000).expect("it is not zero");
const MAX_PROCESSES: NonZeroU32 = NonZeroU32::new(4096).expect("it is not zero");
const MIN_MEMORY: Megabytes = Megabytes(64);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct RunnerSettings {
    pub engine: EngineSettings,
    /// `None` is the one that the repository's `devcontainer.json` names.
    pub image: Option<Image>,
    pub context: Option<String>,
    /// It cannot be root.
    pub user: NonZeroU32,
    pub cpus: f64,
    pub memory: Megabytes,
    /// `None` is `worker.network`.
    pub network: Option<NetworkSetting>,
    pub start_timeout: Duration,
    pub save_interval: Duration,
}

#[derive(Debug, Clone, PartialEq)]
pub enum EngineSettings {
    Docker { max_processes: NonZeroU32 },
    Podman { max_processes: NonZeroU32 },
    Kubernetes(ClusterSettings),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ClusterSettings {
    pub namespace: Option<String>,
    pub service_account: Option<String>,
    pub node_selector: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Runner")]
pub(super) struct Written {
    /// The engine that runs the containers.
    #[serde(deserialize_with = "values::keyword")]
    kind: RunnerKind,
    /// The image. Left out, it is the one that the repository's devcontainer.json names.
    #[serde(default, deserialize_with = "values::unless_blank")]
    #[schemars(with = "Option<String>")]
    image: Option<Image>,
    /// The context of docker or kubectl, or the connection of podman. Left out, it is the current one.
    #[serde(default, deserialize_with = "values::unless_blank")]
    #[schemars(with = "Option<String>")]
    context: Option<String>,
    /// The number of the user that commands run as. It cannot be 0.
    user: Option<NonZeroU32>,
    /// How many processors a run may keep busy.
    cpus: Option<f64>,
    /// The memory that a run may use.
    memory_mb: Option<Megabytes>,
    /// For Docker and Podman, how many processes and threads a run may have.
    max_processes: Option<NonZeroU32>,
    /// With "open", runs reach any host. Left out, it is worker.network.
    #[serde(default, deserialize_with = "values::optional_keyword")]
    network: Option<NetworkSetting>,
    /// The time for pulling the image and finding room for the container.
    #[serde(default, deserialize_with = "optional_duration")]
    #[schemars(with = "Option<DurationText>")]
    start_timeout: Option<Duration>,
    /// How often the work of a command that is still running is brought home.
    #[serde(default, deserialize_with = "optional_duration")]
    #[schemars(with = "Option<DurationText>")]
    save_interval: Option<Duration>,
    /// For Kubernetes, the namespace of the Jobs. Left out, it is the context's.
    #[serde(default, deserialize_with = "values::unless_blank")]
    #[schemars(with = "Option<String>")]
    namespace: Option<String>,
    /// For Kubernetes, the service account of the pods. Its token is not mounted.
    #[serde(default, deserialize_with = "values::unless_blank")]
    #[schemars(with = "Option<String>")]
    service_account: Option<String>,
    /// For Kubernetes, the labels that a node must have.
    #[serde(default)]
    node_selector: BTreeMap<String, String>,
}

impl RunnerSettings {
    pub fn kind(&self) -> RunnerKind {
        match self.engine {
            EngineSettings::Docker { .. } => RunnerKind::Docker,
            EngineSettings::Podman { .. } => RunnerKind::Podman,
            EngineSettings::Kubernetes(_) => RunnerKind::Kubernetes,
        }
    }
}

impl TryFrom<Written> for RunnerSettings {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let Written { namespace, service_account, node_selector, .. } = written;
        let cluster = ClusterSettings { namespace, service_account, node_selector };
        let max_processes = written.max_processes.unwrap_or(MAX_PROCESSES);
        let engine = match written.kind {
            RunnerKind::Kubernetes if written.max_processes.is_some() => {
                return Err(
                    "Kubernetes limits processes for each node, with the kubelet's podPidsLimit. Remove max_processes",
                );
            }
            RunnerKind::Kubernetes => EngineSettings::Kubernetes(cluster),
            _ if cluster != ClusterSettings::default() => {
                return Err(
                    "namespace, service_account and node_selector are for Kubernetes. Remove them",
                );
            }
            RunnerKind::Docker => EngineSettings::Docker { max_processes },
            RunnerKind::Podman => EngineSettings::Podman { max_processes },
        };
        // A cluster reserves them, and its nodes may have only two.
        let cpus =
            written.cpus.unwrap_or(if written.kind == RunnerKind::Kubernetes { 1.0 } else { 2.0 });
        if !(0.01..=1024.0).contains(&cpus) {
            return Err("write cpus as a number from 0.01 to 1024, such as 2 or 0.5");
        }
        let memory = written.memory_mb.unwrap_or(Megabytes(4096));
        if memory < MIN_MEMORY {
            return Err("memory_mb is in MiB, and a run needs at least 64. Write 4096 for 4 GiB");
        }
        Ok(Self {
            engine,
            image: written.image,
            context: written.context,
            user: written.user.unwrap_or(USER),
            cpus,
            memory,
            network: written.network,
            start_timeout: written.start_timeout.unwrap_or(Duration::from_mins(5)),
            save_interval: written.save_interval.unwrap_or(Duration::from_mins(1)),
        })
    }
}

fn optional_duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    values::duration(from).map(Some)
}
