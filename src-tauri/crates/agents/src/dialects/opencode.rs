//! opencode, through `opencode run --format json`.

use std::{ffi::OsString, io, path::Path, process::ExitStatus, time::Duration};

use async_trait::async_trait;
use nightjar_exec::Environment;
use nightjar_model::{
    config::Agent,
    run::Billing,
    transcript::{Event, EventKind, Usage},
};
use serde_json::{Map, Value, json};

use super::{Dialect, Files, Variables, call, json_in, resuming, text, words};
use crate::{AgentError, Session, heard::Heard, login::Asker, version::Version};

const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
/// For an agent whose settings name no model.
const USUAL_PROVIDERS: [&str; 4] = ["anthropic", "openai", "google", "openrouter"];
/// It sits out a short rate limit by itself. A longer one is a usage limit.
const SHORT_LIMIT: Duration = Duration::from_mins(2);

pub(super) struct OpenCode;

#[async_trait]
impl Dialect for OpenCode {
    fn arguments(&self, session: &Session<'_>) -> Vec<OsString> {
        [
            words("run --format json --auto --print-logs --log-level ERROR", &session.login.agent),
            resuming(session, "--session"),
            Vec::from_iter(session.effort.map(|effort| format!("--variant={effort}").into())),
        ]
        .concat()
    }

    /// For `--auto`.
    fn least_version(&self) -> Option<Version> {
        Some(Version(1, 18, 0))
    }

    fn prepare(&self, session: &Session<'_>, _: &Path) -> io::Result<Variables> {
        let Some(tools) = session.tools else { return Ok(Variables::new()) };
        let server = json!({"type": "remote", "url": tools.url, "oauth": false, "headers": {"Authorization": format!("Bearer {}", tools.token)}});
        let theirs = session.login.environment.get(SETTINGS).map(|it| it.as_encoded_bytes());
        let mut settings: Map<String, Value> = serde_json::from_slice(theirs.unwrap_or(b"{}"))?;
        let mut servers: Map<String, Value> =
            settings.remove("mcp").map(serde_json::from_value).transpose()?.unwrap_or_default();
        servers.insert("nightjar".into(), server);
        settings.insert("mcp".into(), servers.into());
        Ok(vec![(SETTINGS, Value::from(settings).to_string().into())])
    }

    fn read(&self, event: &Value, heard: &mut Heard) -> Vec<Event> {
        heard.conversation =
            event["sessionID"].as_str().map(str::to_owned).or(heard.conversation.take());
        let part = &event["part"];
        match event["type"].as_str().unwrap_or_default() {
            "step_start" => heard.go_on(),
            "text" => {
                heard.last_words = Some(text(&part["text"]));
                return vec![EventKind::Message.saying(text(&part["text"]))];
            }
            "tool_use" => {
                let state = &part["state"];
                // A subagent's steps are not among the events.
                heard.usage.cost_is_partial |= part["tool"] == "task";
                return vec![
                    EventKind::Tool.saying(call(&part["tool"], &state["input"])),
                    EventKind::Output.saying(text(&state["output"]) + &text(&state["error"])),
                ];
            }
            "step_finish" => step_finished(part, heard),
            "error" => {
                let (name, data) = (&event["error"]["name"], &event["error"]["data"]);
                let status =
                    data["statusCode"].as_u64().or((name == "ProviderAuthError").then_some(401));
                let said = text(if data["message"].is_string() { &data["message"] } else { name });
                let error = match status {
                    // A connection that failed has no HTTP status.
                    None if data["isRetryable"] == true => AgentError::Outage(said),
                    _ => AgentError::from_vendor(status, said),
                };
                (heard.result, heard.patience) = (Some(Err(error)), None);
            }
            _ => {}
        }
        Vec::new()
    }

    /// At a usage limit it waits for the reset and emits no event. Only its log has a record.
    fn read_complaint(&self, line: &str, heard: &mut Heard) {
        let is_main_model =
            line.contains(r#" message="stream error" "#) && line.contains(" small=false ");
        let Some((_, said)) = line.split_once(" error.error=").filter(|_| is_main_model) else {
            return;
        };
        let (said, lower) = (said.trim_matches('"').to_owned(), said.to_lowercase());
        let patience = if lower.contains("usage limit") { Duration::ZERO } else { SHORT_LIMIT };
        if ["usage limit", "rate limit", "quota"].iter().any(|sign| lower.contains(sign)) {
            heard.give_up(AgentError::Limited { said, until: None }, patience);
        }
    }

    /// It has no result event, and may go on after any step. Only its own exit says that it is done.
    fn conclude(&self, _: ExitStatus, _: &Environment, heard: &mut Heard) {
        let of_last_step = heard.last_step.take().map(|reason| match reason.as_str() {
            "length" | "content-filter" | "error" => {
                Err(AgentError::Reported(format!("the model's last answer was cut off ({reason})")))
            }
            _ => Ok(()),
        });
        heard.result = heard.result.take().or(of_last_step);
    }

    fn variables(&self, agent: &Agent) -> (String, String) {
        let names = |ending: &str| {
            let name = |provider: &&str| match *provider {
                "google" => format!("GEMINI_{ending} GOOGLE_GENERATIVE_AI_{ending}"),
                other => format!("{}_{ending}", other.to_uppercase().replace('-', "_")),
            };
            providers(agent).iter().map(name).collect::<Vec<_>>().join(" ")
        };
        (format!("OPENCODE_* {} {}", names("API_KEY"), names("BASE_URL")), names("API_KEY"))
    }

    fn files(&self, environment: &Environment) -> Files {
        let folder = |variable, usual| environment.folder(variable, usual).join("opencode");
        let (data, settings) =
            (folder("XDG_DATA_HOME", "~/.local/share"), folder("XDG_CONFIG_HOME", "~/.config"));
        Files {
            settings: ["opencode.json", "opencode.jsonc", "plugin", "plugins"]
                .map(|name| settings.join(name))
                .into(),
            login: Some(data.join("auth.json")),
            own: vec![data, settings, folder("XDG_STATE_HOME", "~/.local/state")],
        }
    }

    /// `auth list` succeeds with no login too, so the file behind it is read.
    async fn billing(&self, asker: &Asker<'_>) -> Option<Billing> {
        let logins = json_in(&self.files(asker.environment).login?);
        let is_used = |provider: &str| {
            asker.agent.model.is_none() || providers(asker.agent).contains(&provider)
        };
        let used = logins.as_object()?.iter().filter(|(provider, _)| is_used(provider));
        let are_plans = used.map(|(_, login)| login["type"] == "oauth").reduce(|a, b| a && b)?;
        Some(if are_plans { Billing::Subscription } else { Billing::Metered })
    }
}

fn providers(agent: &Agent) -> Vec<&str> {
    let named = agent.model.as_ref().and_then(|model| model.split_once('/'));
    named.map_or(USUAL_PROVIDERS.into(), |(provider, _)| vec![provider])
}

fn step_finished(part: &Value, heard: &mut Heard) {
    let tokens = &part["tokens"];
    let sum =
        |counts: &[&Value]| counts.iter().filter_map(|it| it.as_u64()).reduce(u64::saturating_add);
    heard.usage = heard.usage
        + Usage {
            input_tokens: sum(&[
                &tokens["input"],
                &tokens["cache"]["read"],
                &tokens["cache"]["write"],
            ]),
            output_tokens: sum(&[&tokens["output"], &tokens["reasoning"]]),
            cost_usd: part["cost"].as_f64(),
            cost_is_partial: false,
        };
    heard.go_on();
    heard.last_step = Some(text(&part["reason"])).filter(|reason| reason != "tool-calls");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_finished_only_when_it_exits_after_a_whole_answer() {
        for (reason, has_finished) in
            [("stop", Some(true)), ("length", Some(false)), ("tool-calls", None)]
        {
            let mut heard = Heard::default();
            OpenCode.read(&json!({"type": "step_finish", "part": {"reason": reason}}), &mut heard);
            assert!(heard.result.is_none(), "a step alone decides nothing");
            OpenCode.conclude(ExitStatus::default(), &Environment::default(), &mut heard);
            assert_eq!(heard.result.map(|result| result.is_ok()), has_finished, "{reason}");
        }
    }
}
