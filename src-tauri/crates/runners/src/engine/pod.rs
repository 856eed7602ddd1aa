//! Reading a pod's status. Its Job says little: it just waits for a pod that can never start.

use nightjar_model::{
    config::{Megabytes, RunnerKind},
    runner::RunnerError,
    text::{clip, one_line},
};
use serde_json::Value;

use super::{Launch, Place, lacks_perl};

const NO_IMAGE: [&str; 4] =
    ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"];

pub(super) enum Progress {
    Running(Place),
    /// With what holds it up, if that is known.
    Waiting(Option<RunnerError>),
    Failed(RunnerError),
}

pub(super) fn progress(pod: &Value, Launch { image, settings, .. }: &Launch) -> Progress {
    let state = state_of(pod);
    let waiting = &state["waiting"];
    if NO_IMAGE.iter().any(|reason| waiting["reason"] == *reason) {
        let said = message(waiting);
        return Progress::Failed(RunnerError::MissingImage { image: image.clone(), said });
    }
    let gone = why_gone(Some(pod), settings.memory);
    if let Some(why) = lacks_perl(&message(&state["terminated"]), image).or(gone) {
        return Progress::Failed(why);
    }
    if state["running"].is_object() {
        let [name, node] = [&pod["metadata"]["name"], &pod["spec"]["nodeName"]].map(text);
        return Progress::Running(Place {
            description: format!("the pod {name} on {node}"),
            address: pod["status"]["podIP"].as_str().map(str::to_owned),
            target: name,
        });
    }
    let unscheduled = condition(pod, "PodScheduled").filter(|it| it["status"] == "False");
    let refusal = || RunnerError::Refused { kind: RunnerKind::Kubernetes, said: message(waiting) };
    let obstacle = unscheduled.map(|it| {
        // What follows tells only that no other pod can make room.
        let said = message(it);
        RunnerError::Unschedulable(said.split(". ").next().unwrap_or_default().into())
    });
    Progress::Waiting(obstacle.or_else(|| waiting["message"].is_string().then(refusal)))
}

/// `None` if it runs, or has yet to.
pub(super) fn why_gone(pod: Option<&Value>, memory: Megabytes) -> Option<RunnerError> {
    let deleted = || RunnerError::Removed("its pod was deleted".into());
    let Some(pod) = pod else { return Some(deleted()) };
    let ended = &state_of(pod)["terminated"];
    let disruption = condition(pod, "DisruptionTarget").filter(|it| it["status"] == "True");
    let eviction = disruption.or(Some(&pod["status"]).filter(|it| it["message"].is_string()));
    if ended["reason"] == "OOMKilled" {
        Some(RunnerError::OutOfMemory(memory))
    } else if let Some(eviction) = eviction {
        Some(RunnerError::Removed(format!("its pod was evicted ({})", message(eviction))))
    } else if pod["metadata"]["deletionTimestamp"].is_string() {
        Some(deleted())
    } else {
        let said =
            if ended["message"].is_string() { message(ended) } else { text(&ended["reason"]) };
        ended.is_object().then(|| RunnerError::Removed(format!("its pod has ended ({said})")))
    }
}

/// A cluster may add containers of its own.
fn state_of(pod: &Value) -> &Value {
    let mut all = pod["status"]["containerStatuses"].as_array().into_iter().flatten();
    all.find(|it| it["name"] == super::kubernetes::CONTAINER)
        .map_or(&Value::Null, |it| &it["state"])
}

fn condition<'a>(pod: &'a Value, kind: &str) -> Option<&'a Value> {
    pod["status"]["conditions"].as_array()?.iter().find(|it| it["type"] == kind)
}

fn message(status: &Value) -> String {
    clip(one_line(&text(&status["message"])).trim_end_matches('.'), 400)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_end_of_a_pod_has_its_own_reason() {
        let in_state = |state| json!({"containerStatuses": [{"name": "run", "state": state}]});
        let drained = json!({"type": "DisruptionTarget", "status": "True", "message": "Eviction API: evicting"});
        for (pod, expected) in [
            (json!({"status": in_state(json!({"running": {}}))}), None),
            (
                json!({"status": in_state(json!({"terminated": {"reason": "OOMKilled"}}))}),
                Some("out of memory"),
            ),
            (
                json!({"status": in_state(json!({"terminated": {"reason": "Completed"}}))}),
                Some("has ended (Completed)"),
            ),
            (
                json!({"status": {"reason": "Evicted", "message": "The node was low on resource: ephemeral-storage."}}),
                Some("evicted (The node was low"),
            ),
            (
                json!({"metadata": {"deletionTimestamp": "now"}, "status": {"conditions": [drained]}}),
                Some("evicted (Eviction API"),
            ),
            (json!({"metadata": {"deletionTimestamp": "now"}}), Some("was deleted")),
        ] {
            let why = why_gone(Some(&pod), Megabytes(512)).map(|it| it.to_string());
            assert_eq!(why.is_some(), expected.is_some(), "{pod}");
            assert!(why.unwrap_or_default().contains(expected.unwrap_or_default()), "{pod}");
        }
    }
}
