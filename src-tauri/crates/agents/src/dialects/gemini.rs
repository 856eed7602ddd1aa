//! Gemini CLI, with `stream-json` output.

use std::{
    ffi::OsString,
    fs, io, mem,
    path::{Path, PathBuf},
    process::ExitStatus,
    time::Duration,
};

use async_trait::async_trait;
use nightjar_exec::Environment;
use nightjar_model::{
    config::Agent,
    run::Billing,
    transcript::{Event, EventKind, Usage},
};
use serde_json::{Value, json};

use super::{Dialect, Files, Variables, call, json_in, resuming, text, words};
use crate::{AgentError, Session, background::Task, heard::Heard, login::Asker, version::Version};

const KEY: &str = "GEMINI_API_KEY";
const KEYS: [&str; 2] = [KEY, "GOOGLE_API_KEY"];
/// A Code Assist licence is used through a Google Cloud project, which one of these names.
const PROJECT: [&str; 2] = ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"];
const GOOGLE_LOGIN: &str = "oauth-personal";
const RETIRED_LOGIN: &str = "Google no longer serves free, Pro or Ultra accounts in Gemini CLI. \
    Set GEMINI_API_KEY, or for a Code Assist licence GOOGLE_CLOUD_PROJECT, and name it in the agent's pass_env";
/// The statuses that tell of the account or the service, and not of the request.
const TELLING_STATUSES: [u16; 7] = [401, 403, 429, 500, 502, 503, 504];
const HOME: &str = "GEMINI_CLI_HOME";
const MAX_MESSAGE_BYTES: usize = 64 * 1024;
const EXIT_NO_LOGIN: i32 = 41;

pub(super) struct Gemini;

#[async_trait]
impl Dialect for Gemini {
    fn arguments(&self, session: &Session<'_>) -> Vec<OsString> {
        let mut arguments =
            words("-o stream-json --approval-mode yolo --skip-trust", &session.login.agent);
        arguments.extend(resuming(session, "--resume"));
        arguments.extend(["--include-directories".into(), session.scratch.into()]);
        arguments
    }

    /// For `--skip-trust`.
    fn least_version(&self) -> Option<Version> {
        Some(Version(0, 39, 1))
    }

    /// It takes a server or a way to log in from no flag, and from no other file unless root owns
    /// that. So where one is needed it gets a home of links to the user's files, with the change.
    fn prepare(&self, session: &Session<'_>, home: &Path) -> io::Result<Variables> {
        let environment = &session.login.environment;
        let tools = session.tools.filter(|tools| tools.employee.is_some());
        let needs_key = self.has_retired_login(environment) && is_set(KEY, environment);
        if tools.is_none() && !needs_key {
            return Ok(Variables::new());
        }
        let (theirs, ours) = (folder(environment), home.join(".gemini"));
        // Conversations are kept there, and must outlast this home.
        fs::create_dir_all(theirs.join("tmp"))?;
        fs::create_dir_all(ours.join("extensions"))?;
        if needs_key {
            let mut settings = settings(environment);
            settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
            fs::write(ours.join("settings.json"), settings.to_string())?;
        }
        if let Some(tools) = tools {
            let server = json!({"httpUrl": tools.url, "headers": {"Authorization": format!("Bearer {}", tools.token)}});
            let manifest =
                json!({"name": "nightjar", "version": "1", "mcpServers": {"nightjar": server}});
            let extension = ours.join("extensions/nightjar");
            fs::create_dir(&extension)?;
            fs::write(extension.join("gemini-extension.json"), manifest.to_string())?;
        }
        for part in ["", "extensions"] {
            for entry in fs::read_dir(theirs.join(part)).into_iter().flatten().flatten() {
                let link = ours.join(part).join(entry.file_name());
                if entry.path().exists() && !link.exists() {
                    symlink::symlink_auto(entry.path(), link)?;
                }
            }
        }
        Ok(vec![(HOME, home.into())])
    }

    fn read(&self, event: &Value, heard: &mut Heard) -> Vec<Event> {
        let next = match event["type"].as_str().unwrap_or_default() {
            "message" if event["role"] == "assistant" => {
                heard.unfinished += &text(&event["content"]);
                if heard.unfinished.len() < MAX_MESSAGE_BYTES {
                    return Vec::new();
                }
                None
            }
            "init" => {
                heard.conversation = event["session_id"].as_str().map(str::to_owned);
                None
            }
            "tool_use" => {
                note_background_command(event, heard);
                Some(EventKind::Tool.saying(call(&event["tool_name"], &event["parameters"])))
            }
            "tool_result" => Some(EventKind::Output.saying(text(&event["output"]))),
            "error" => Some(EventKind::Warning.saying(text(&event["message"]))),
            "result" => {
                result(event, heard);
                None
            }
            _ => None,
        };
        let message = Some(mem::take(&mut heard.unfinished)).filter(|it| !it.is_empty());
        heard.last_words = message.clone().or(heard.last_words.take());
        message.map(|it| EventKind::Message.saying(it)).into_iter().chain(next).collect()
    }

    /// Only Google knows whether an account is served, and its refusal comes before any event.
    fn read_complaint(&self, line: &str, heard: &mut Heard) {
        if heard.conversation.is_none() && line.contains("IneligibleTierError") {
            heard.give_up(AgentError::LoggedOut(RETIRED_LOGIN.into()), Duration::ZERO);
        }
    }

    /// It exits with the HTTP status of an error, of which a byte is left.
    fn conclude(&self, status: ExitStatus, _: &Environment, heard: &mut Heard) {
        let http = TELLING_STATUSES
            .into_iter()
            .find(|http| status.code().map(|code| code % 256) == Some(i32::from(*http % 256)));
        heard.result = match heard.result.take() {
            // Google answers a wrong key with 400.
            Some(Err(AgentError::Reported(said))) if said.contains("API key not valid") => {
                Some(Err(AgentError::LoggedOut(said)))
            }
            Some(Err(AgentError::Reported(said))) if said.contains("fetch failed") => {
                Some(Err(AgentError::Outage(said)))
            }
            Some(Err(AgentError::Reported(said))) => {
                Some(Err(AgentError::from_vendor(http.map(u64::from), said)))
            }
            None if status.code() == Some(EXIT_NO_LOGIN) => {
                Some(Err(AgentError::LoggedOut("it has no login and no key".into())))
            }
            other => other,
        };
    }

    fn variables(&self, _: &Agent) -> (String, String) {
        (
            "GEMINI_* GOOGLE_API_KEY GOOGLE_GEMINI_* GOOGLE_GENAI_* GOOGLE_CLOUD_*".into(),
            KEYS.join(" "),
        )
    }

    fn files(&self, environment: &Environment) -> Files {
        let folder = folder(environment);
        Files {
            settings: ["settings.json", "GEMINI.md", "extensions", "commands"]
                .map(|name| folder.join(name))
                .into(),
            login: Some(folder.join("oauth_creds.json")),
            own: vec![folder],
        }
    }

    /// It has no command that tells, so its settings are read.
    async fn billing(&self, asker: &Asker<'_>) -> Option<Billing> {
        let environment = asker.environment;
        match settings(environment)["security"]["auth"]["selectedType"].as_str() {
            _ if self.has_retired_login(environment) => {
                is_set(KEY, environment).then_some(Billing::Metered)
            }
            Some(GOOGLE_LOGIN) => Some(Billing::Subscription),
            Some("vertex-ai") => Some(Billing::Metered),
            _ => KEYS.iter().find_map(|key| environment.get(key)).map(|_| Billing::Metered),
        }
    }

    /// Since 18 June 2026 a Google login is served only with a Code Assist licence.
    fn has_retired_login(&self, environment: &Environment) -> bool {
        settings(environment)["security"]["auth"]["selectedType"] == GOOGLE_LOGIN
            && !PROJECT.iter().any(|name| is_set(name, environment))
    }

    fn login_trouble(&self, environment: &Environment) -> Option<&'static str> {
        (self.has_retired_login(environment) && !is_set(KEY, environment)).then_some(RETIRED_LOGIN)
    }
}

fn settings(environment: &Environment) -> Value {
    json_in(&folder(environment).join("settings.json"))
}

/// Whether the variable is in the environment, or in a `.env` file of the user's that it loads.
fn is_set(name: &str, environment: &Environment) -> bool {
    let is_in = |folder: PathBuf| {
        let file = fs::read_to_string(folder.join(".env")).unwrap_or_default();
        let mut pairs = file.lines().filter_map(|line| line.split_once('='));
        pairs.any(|(it, _)| it.trim().trim_start_matches("export ") == name)
    };
    environment.get(name).is_some_and(|value| !value.is_empty())
        || [folder(environment), environment.folder(HOME, "~")].into_iter().any(is_in)
}

/// It ends such a command when it exits, and no event tells whether that was still running. So it
/// is reminded once, and is then taken at its word.
fn note_background_command(event: &Value, heard: &mut Heard) {
    let parameters = &event["parameters"];
    if parameters["is_background"] == true && !heard.is_reminded {
        let (id, description) = (text(&event["tool_id"]), text(&parameters["command"]));
        heard.background.push(Task { id, description, may_be_server: true });
    }
}

fn folder(environment: &Environment) -> PathBuf {
    environment.folder(HOME, "~").join(".gemini")
}

fn result(event: &Value, heard: &mut Heard) {
    heard.usage = Usage {
        input_tokens: event["stats"]["input_tokens"].as_u64(),
        output_tokens: event["stats"]["output_tokens"].as_u64(),
        ..Usage::default()
    };
    if event["status"] == "success" {
        heard.end_turn();
    } else {
        heard.result = Some(Err(AgentError::Reported(text(&event["error"]["message"]))));
    }
}
