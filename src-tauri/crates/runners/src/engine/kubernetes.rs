//! Kubernetes, where a container is a Job with one pod.

use std::time::Duration;

use async_trait::async_trait;
use nightjar_exec::process::Child;
use nightjar_model::{
    config::{ClusterSettings, Megabytes},
    runner::RunnerError,
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{
    Client, Engine, Launch, OWNER_LABEL, Owner, Place,
    pod::{self, Progress},
};
use crate::helper;

pub(super) const CONTAINER: &str = "run";
/// The NetworkPolicy in `packaging/containers/runner.yaml` selects the pods where this is `closed`.
const NETWORK_LABEL: &str = "nightjar-network";
/// A Job that has ended by itself goes after this long, with its pod and its Secret.
const KEPT_SECONDS: u32 = 60;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// After this long with no pod, the Job's events are read.
const TIME_FOR_A_POD: Duration = Duration::from_secs(5);

pub(super) struct Kubernetes {
    client: Client,
    cluster: ClusterSettings,
    memory: Megabytes,
}

impl Kubernetes {
    pub(super) fn new(mut client: Client, cluster: &ClusterSettings, memory: Megabytes) -> Self {
        client.options.extend(cluster.namespace.iter().map(|name| format!("--namespace={name}")));
        Self { client, cluster: cluster.clone(), memory }
    }

    /// Returns its uid.
    async fn create(&self, object: &Value) -> Result<String, RunnerError> {
        let arguments =
            ["create", "--validate=false", "--filename=-", "--output=jsonpath={.metadata.uid}"];
        self.client.run(&arguments, object.to_string().as_bytes()).await
    }

    async fn pod_of(&self, job: &str) -> Result<Option<Value>, RunnerError> {
        let selector = format!("--selector=job-name={job}");
        let list = self.client.run(&["get", "pods", &selector, "--output=json"], &[]).await?;
        let mut list: Value =
            serde_json::from_str(&list).map_err(|error| self.client.refusal(error.to_string()))?;
        Ok(list["items"].get_mut(0).map(Value::take))
    }

    /// Why the cluster has made no pod for the Job, as with a full quota or an unknown service account.
    async fn objection_to(&self, job: &str) -> Option<RunnerError> {
        let selector = format!("--field-selector=involvedObject.name={job},reason=FailedCreate");
        let arguments = ["get", "events", &selector, "--output=jsonpath={.items[-1:].message}"];
        let said = self.client.run(&arguments, &[]).await.ok().filter(|it| !it.is_empty())?;
        Some(self.client.refusal(said))
    }

    /// What may pass by itself, such as a full cluster, is an error only when the time is up.
    async fn wait_for_pod(&self, job: &str, launch: &Launch) -> Result<Place, RunnerError> {
        let (start, limit) = (Instant::now(), launch.settings.start_timeout);
        let mut pause = FIRST_PAUSE;
        loop {
            sleep(pause).await;
            let obstacle = match self.pod_of(job).await {
                Ok(Some(pod)) => match pod::progress(&pod, launch) {
                    Progress::Running(place) => return Ok(place),
                    Progress::Failed(why) => return Err(why),
                    Progress::Waiting(obstacle) => obstacle,
                },
                Ok(None) if start.elapsed() < TIME_FOR_A_POD.min(limit) => None,
                Ok(None) => match self.objection_to(job).await {
                    Some(why) if !why.to_string().contains("exceeded quota") => return Err(why),
                    obstacle => obstacle,
                },
                Err(why) => Some(why),
            };
            if start.elapsed() >= limit {
                return Err(obstacle.unwrap_or(RunnerError::SlowStart(limit)));
            }
            pause = pause.mul_f32(1.25).min(LONGEST_PAUSE);
        }
    }

    /// Without the cascade, a Job's pod would run on.
    async fn delete_jobs(&self, which: &str) -> Result<(), RunnerError> {
        let arguments =
            ["delete", "jobs", which, "--cascade=background", "--wait=false", "--ignore-not-found"];
        self.client.run(&arguments, &[]).await.map(drop)
    }
}

#[async_trait]
impl Engine for Kubernetes {
    async fn start(&self, name: &str, launch: &Launch) -> Result<Place, RunnerError> {
        let uid = self.create(&job(name, launch, &self.cluster)).await?;
        if !launch.keys.is_empty() {
            self.create(&secret(name, &uid, launch)).await?;
        }
        self.wait_for_pod(name, launch).await
    }

    async fn exec(&self, place: &Place, command: &[String]) -> Result<Child, RunnerError> {
        let start = ["exec", "--stdin", "--container", CONTAINER, &place.target, "--"];
        self.client.spawn(&[&start.map(str::to_owned), command].concat()).await
    }

    async fn why_gone(&self, name: &str) -> Option<RunnerError> {
        pod::why_gone(self.pod_of(name).await.ok()?.as_ref(), self.memory)
    }

    async fn remove(&self, name: &str) -> Result<(), RunnerError> {
        self.delete_jobs(name).await
    }

    async fn remove_all_of(&self, owner: &Owner) -> Result<(), RunnerError> {
        self.delete_jobs(&format!("--selector={}", owner.label())).await
    }
}

fn labels(launch: &Launch) -> Value {
    json!({
        "app.kubernetes.io/managed-by": "nightjar",
        OWNER_LABEL: launch.owner.0,
        NETWORK_LABEL: if launch.is_network_open { "open" } else { "closed" },
    })
}

/// It meets the `restricted` Pod Security Standard.
fn job(name: &str, launch: &Launch, cluster: &ClusterSettings) -> Value {
    let Launch { settings, image, .. } = launch;
    let resources = json!({
        "cpu": format!("{}m", (settings.cpus * 1000.0).round()),
        "memory": format!("{}Mi", settings.memory.0),
    });
    // Kubernetes would take `$(NAME)` for a variable.
    let arguments = helper::first_process(launch.deadline, launch.patience);
    let secret = (!launch.keys.is_empty())
        .then(|| json!({"prefix": helper::SECRET_PREFIX, "secretRef": {"name": name}}));
    let container = json!({
        "name": CONTAINER,
        "image": image,
        "command": ["perl"],
        "args": arguments.map(|it| it.replace('$', "$$")),
        "workingDir": "/",
        "envFrom": Vec::from_iter(secret),
        "resources": {"requests": resources, "limits": resources},
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "work", "mountPath": "/var/tmp"}],
    });
    let pod = json!({
        "containers": [container],
        "volumes": [{"name": "work", "emptyDir": {}}],
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 5,
        "nodeSelector": cluster.node_selector,
        "serviceAccountName": cluster.service_account,
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": settings.user,
            "runAsGroup": settings.user,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    });
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels(launch)},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": launch.deadline.as_secs(),
            "ttlSecondsAfterFinished": KEPT_SECONDS,
            "template": {"metadata": {"labels": labels(launch)}, "spec": pod},
        },
    })
}

/// It belongs to the Job, so the cluster removes it even if the worker never comes back.
fn secret(job: &str, uid: &str, launch: &Launch) -> Value {
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": uid});
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": job, "labels": labels(launch), "ownerReferences": [owner]},
        "immutable": true,
        "stringData": launch.keys,
    })
}
