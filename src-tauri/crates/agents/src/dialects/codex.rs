//! Codex, through `codex exec --json`.

use std::{
    ffi::OsString,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    process::ExitStatus,
    time::Duration,
};

use async_trait::async_trait;
use nightjar_exec::Environment;
use nightjar_model::{
    Timestamp,
    config::Agent,
    run::Billing,
    transcript::{Event, EventKind, Usage},
};
use serde_json::Value;
use walkdir::WalkDir;

use super::{Dialect, Files, TOKEN_VARIABLE, resuming, text, words};
use crate::{AgentError, Session, background::Task, heard::Heard, login::Asker, version::Version};

/// What Codex says when the service is down or out of reach, and gives no HTTP status.
const OUTAGE_SIGNS: [&str; 7] = [
    "experiencing high demand",
    "is at capacity",
    "capacity is unavailable",
    "stream disconnected before completion",
    "Connection failed",
    "error sending request",
    "request timed out",
];
/// With no network it tries again for ever, and would use up the run's time.
const WAIT_FOR_NETWORK: Duration = Duration::from_mins(5);

pub(super) struct Codex;

#[async_trait]
impl Dialect for Codex {
    fn arguments(&self, session: &Session<'_>) -> Vec<OsString> {
        // Its own sandbox cannot start inside ours, and stays on where ours is missing.
        let sandbox = if session.login.environment.is_sandboxed() {
            "danger-full-access"
        } else {
            "workspace-write -c sandbox_workspace_write.network_access=true"
        };
        // A goal of its own would go on past the rounds that Nightjar counts.
        let mut arguments = words(
            &format!("exec --json -c approval_policy=never -c features.goals=false -s {sandbox}"),
            &session.login.agent,
        );
        arguments.extend(["--add-dir".into(), session.scratch.into()]);
        let effort = session.effort.map(|effort| format!("model_reasoning_effort={effort}"));
        let tools = session.tools.map(|tools| format!(
            "mcp_servers.nightjar={{url=\"{}\",bearer_token_env_var=\"{TOKEN_VARIABLE}\",default_tools_approval_mode=\"approve\",required=true}}", tools.url));
        arguments.extend(
            effort.into_iter().chain(tools).flat_map(|setting| ["-c".into(), setting.into()]),
        );
        arguments.extend(resuming(session, "resume"));
        arguments.push("-".into());
        arguments
    }

    /// For `default_tools_approval_mode`.
    fn least_version(&self) -> Option<Version> {
        Some(Version(0, 122, 0))
    }

    fn read(&self, event: &Value, heard: &mut Heard) -> Vec<Event> {
        // Only waiting for the network sets that, and any other event means that it is back.
        if heard.patience.is_some() && event["type"] != "error" {
            heard.go_on();
        }
        match text(&event["type"]).as_str() {
            "thread.started" => heard.conversation = event["thread_id"].as_str().map(str::to_owned),
            "item.started" => return started(&event["item"], heard).into_iter().collect(),
            "item.completed" => return completed(&event["item"], heard).into_iter().collect(),
            "turn.completed" => {
                // It exits now, and ends the commands that are still running.
                heard.end_turn();
                heard.usage = Usage {
                    input_tokens: gain(
                        event["usage"]["input_tokens"].as_u64(),
                        heard.total.input_tokens,
                    ),
                    output_tokens: gain(
                        event["usage"]["output_tokens"].as_u64(),
                        heard.total.output_tokens,
                    ),
                    ..Usage::default()
                };
            }
            "turn.failed" => heard.result = Some(Err(failure(text(&event["error"]["message"])))),
            // Retries are reported this way too, so it is no failure yet.
            "error" => {
                let said = text(&event["message"]);
                if said.contains("waiting for network") {
                    heard.give_up(AgentError::Outage(said.clone()), WAIT_FOR_NETWORK);
                }
                return vec![EventKind::Warning.saying(said)];
            }
            _ => {}
        }
        Vec::new()
    }

    fn conclude(&self, _: ExitStatus, environment: &Environment, heard: &mut Heard) {
        if let (Some(Err(AgentError::Limited { until, .. })), Some(thread)) =
            (&mut heard.result, &heard.conversation)
        {
            *until =
                reset_time(&environment.folder("CODEX_HOME", "~/.codex").join("sessions"), thread);
        }
    }

    fn variables(&self, _: &Agent) -> (String, String) {
        ("OPENAI_* CODEX_*".into(), "OPENAI_API_KEY CODEX_API_KEY".into())
    }

    fn files(&self, environment: &Environment) -> Files {
        let folder = environment.folder("CODEX_HOME", "~/.codex");
        Files {
            settings: ["config.toml", "hooks.json", "AGENTS.md", "rules"]
                .map(|name| folder.join(name))
                .into(),
            login: Some(folder.join("auth.json")),
            own: vec![folder],
        }
    }

    async fn billing(&self, asker: &Asker<'_>) -> Option<Billing> {
        if asker.environment.get("CODEX_API_KEY").is_some() {
            return Some(Billing::Metered);
        }
        let said = asker.ask(&["login", "status"]).await?.stderr;
        let is_plan = String::from_utf8_lossy(&said).contains("ChatGPT");
        Some(if is_plan { Billing::Subscription } else { Billing::Metered })
    }
}

/// The event has no field for the kind of error, so Codex's own fixed wording has to tell.
fn failure(said: String) -> AgentError {
    let status = ["status: ", "status "]
        .iter()
        .find_map(|start| said.split_once(start)?.1.get(..3)?.parse().ok());
    match status {
        None if said.contains("could not be refreshed") => AgentError::LoggedOut(said),
        // An answer that the model broke off is about the request.
        None if said.contains("Incomplete response") => AgentError::Reported(said),
        None if OUTAGE_SIGNS.iter().any(|sign| said.contains(sign)) => AgentError::Outage(said),
        _ => AgentError::from_vendor(status, said),
    }
}

/// What a running total has gained. One that is below `before` has started afresh.
fn gain(total: Option<u64>, before: Option<u64>) -> Option<u64> {
    total.map(|total| total.checked_sub(before.unwrap_or_default()).unwrap_or(total))
}

/// The event words the time for people. The session's file has it as a number.
fn reset_time(sessions: &Path, thread: &str) -> Option<Timestamp> {
    let name = format!("{thread}.jsonl");
    let mut files = WalkDir::new(sessions).into_iter().flatten();
    let file = files
        .find(|it| it.file_type().is_file() && it.file_name().to_string_lossy().ends_with(&name))?;
    let lines = BufReader::new(File::open(file.path()).ok()?).lines().map_while(Result::ok);
    let last: Value =
        serde_json::from_str(&lines.filter(|line| line.contains(r#""rate_limits":{"#)).last()?)
            .ok()?;
    let windows = ["primary", "secondary"].map(|name| &last["payload"]["rate_limits"][name]);
    let used_up =
        windows.into_iter().filter(|window| window["used_percent"].as_f64() >= Some(100.0));
    used_up.filter_map(|window| Timestamp::from_timestamp_secs(window["resets_at"].as_i64()?)).max()
}

fn started(item: &Value, heard: &mut Heard) -> Option<Event> {
    let call = match item["type"].as_str()? {
        "command_execution" => {
            let (id, description) = (text(&item["id"]), text(&item["command"]));
            let call = format!("Shell: {description}");
            heard.background.push(Task { id, description, may_be_server: true });
            call
        }
        "mcp_tool_call" => format!("{}: {}", text(&item["tool"]), item["arguments"]),
        _ => return None,
    };
    Some(EventKind::Tool.saying(call))
}

fn completed(item: &Value, heard: &mut Heard) -> Option<Event> {
    heard.background.retain(|task| item["id"] != *task.id);
    match item["type"].as_str()? {
        "agent_message" => {
            heard.last_words = Some(text(&item["text"]));
            Some(EventKind::Message.saying(text(&item["text"])))
        }
        "command_execution" => Some(EventKind::Output.saying(text(&item["aggregated_output"]))),
        "file_change" => {
            let paths: Vec<_> =
                item["changes"].as_array()?.iter().map(|it| text(&it["path"])).collect();
            Some(EventKind::Tool.saying(format!("Edit: {}", paths.join(", "))))
        }
        "error" => Some(EventKind::Warning.saying(text(&item["message"]))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn waiting_for_the_network_is_an_outage_unless_it_comes_back() {
        let mut heard = Heard::default();
        let said = "Reconnecting... waiting for network (Connection failed: error sending request)";
        Codex.read(&json!({"type": "error", "message": said}), &mut heard);
        assert!(matches!(heard.result, Some(Err(AgentError::Outage(_)))));
        assert_eq!(heard.patience, Some(WAIT_FOR_NETWORK));
        Codex.read(&json!({"type": "item.completed", "item": {"type": "reasoning"}}), &mut heard);
        assert!(heard.result.is_none());
    }

    #[test]
    fn the_vendors_troubles_are_told_from_a_refused_request() {
        for (said, meaning) in [
            ("Your workspace is out of credits. Add credits to continue.", "no credit left"),
            ("You hit your spend cap set in your workspace.", "no credit left"),
            ("Quota exceeded. Check your plan and billing details.", "no credit left"),
            (
                "You’ve hit your usage limit. Visit the page to purchase more credits",
                "its usage limit",
            ),
            ("exceeded retry limit, last status: 429 Too Many Requests", "its usage limit"),
            ("unexpected status 401 Unauthorized", "logged out"),
            ("unexpected status 503 Service Unavailable", "is down"),
            ("Selected model is at capacity. Please try a different model.", "is down"),
            ("stream disconnected before completion: error sending request", "is down"),
            ("unexpected status 400 Bad Request", "reported an error"),
            ("Codex ran out of room in the model's context window.", "reported an error"),
        ] {
            assert!(failure(said.into()).to_string().contains(meaning), "{said}");
        }
    }
}
