//! The support bundle. It is made only of what is known to be harmless: logs, transcripts and the
//! reasons of runs can all quote a ticket, and so are left out.

use std::{env::consts, path::Path};

use nightjar_model::{
    check::{Subject, Verdict},
    ids::Revision,
    run::Run,
    text::without_bom,
};
use nightjar_store::{RunFilter, StoreError};
use serde_json::{Value, json};

use super::{Section, Setup};
use crate::{home::Holder, start_conditions};

const RUNS: u32 = 100;
/// The settings whose text is one of Nightjar's own words, a time or a product's name.
const PLAIN_KEYS: [&str; 20] = [
    "active",
    "agent",
    "agent_timeout",
    "blocked",
    "claim_lease",
    "commit_timeout",
    "cron",
    "events",
    "forge",
    "interval",
    "kind",
    "model",
    "network",
    "poll_interval",
    "protocol",
    "review",
    "sandbox",
    "silence_timeout",
    "timezone",
    "tracker",
];
const REMOVED: &str = "(removed)";

impl Setup {
    /// `sections` are what `doctor` has found.
    pub async fn report(&self, sections: &[Section]) -> Result<Value, StoreError> {
        let context = &self.0;
        let home = &self.0.home;
        let (runs, total) =
            context.store.find_runs(&RunFilter { limit: Some(RUNS), ..RunFilter::default() })?;
        // In settings that are not valid, even a key may be a secret.
        let text = home.read_config().and_then(|_| home.read_settings_text()).unwrap_or_default();
        let user = context
            .environment()
            .resolve("~", Path::new(""))
            .components()
            .as_path()
            .display()
            .to_string();
        let checks = sections.iter().flat_map(|it| &it.checks).map(|check| {
            // These quote the settings, a ticket or a hook when they go wrong.
            let may_quote =
                matches!(check.subject, Subject::Settings | Subject::Tickets | Subject::Commit)
                    && check.verdict != Verdict::Pass
                    || check.subject == Subject::Runner;
            let detail = if may_quote {
                REMOVED.into()
            } else {
                context.credentials.mask(&check.detail).replace(&user, "~")
            };
            json!({"title": check.title, "verdict": check.verdict, "detail": detail})
        });
        let refusal = match self.config().ok() {
            Some(config) => start_conditions::refusal(context, &config).await.ok().flatten(),
            None => None,
        };
        Ok(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "system": system(),
            "git": nightjar_git::version(context.environment(), home.root()).await.ok(),
            "worker": Holder::of(home).map(|it| it.to_string()),
            "refusal": refusal.map(|why| why.gist()),
            "settings": toml::from_str(without_bom(&text)).ok().map(|settings| redact("", settings)),
            "checks": checks.collect::<Vec<_>>(),
            "runs": runs.iter().map(outline).collect::<Vec<_>>(),
            "totalRuns": total,
        }))
    }
}

/// For a home that does not open.
pub fn bare_report(problem: &str) -> Value {
    json!({"version": env!("CARGO_PKG_VERSION"), "system": system(), "problem": problem})
}

fn system() -> String {
    format!("{} {}", consts::OS, consts::ARCH)
}

fn redact(key: &str, value: Value) -> Value {
    match value {
        Value::String(_) if !PLAIN_KEYS.contains(&key) => REMOVED.into(),
        Value::Array(items) => items.into_iter().map(|it| redact(key, it)).collect(),
        Value::Object(table) => {
            table.into_iter().map(|(key, it)| (key.clone(), redact(&key, it))).collect()
        }
        other => other,
    }
}

fn outline(run: &Run) -> Value {
    json!({
        "id": run.id, "kind": run.kind, "tracker": run.tracker_project.tracker, "status": run.status, "step": run.step,
        "attempt": run.attempt, "agent": run.agent, "sandboxed": run.sandboxed, "runner": run.runner.as_ref().map(|it| it.kind), "costUsd": run.usage.cost_usd,
        "costIsPartial": run.usage.cost_is_partial, "costIsEstimate": run.usage.cost_is_estimate,
        "startedAt": run.started_at, "endedAt": run.ended_at,
        // It shows which runs failed alike.
        "reasonDigest": run.reason.as_deref().map(|it| Revision::of(it).short().to_string()),
    })
}
