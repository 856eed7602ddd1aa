//! The UI's types are these types. `UPDATE_TYPES=1 ./dev test typescript` writes them again.

use std::{collections::BTreeMap, env, fs};

use nightjar_model::queue::Queue;
use nightjar_worker::{ChangedFile, TokenStatus, setup::*, transcript::Page};
use ts_rs::{Config, TS, TypeVisitor};

use crate::{
    Event,
    error::ApiError,
    routes::{
        alerts, automations, backlog, control, hours, machine, report, reviews, runs, sandbox,
        settings, setup, team,
    },
};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/api/types.ts");

struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some()
            && self.1.insert(T::ident(&self.0), T::decl(&self.0)).is_none()
        {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_uis_types_are_up_to_date() {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    macro_rules! declare {
        ($($root:ty),+) => { $(all.visit::<$root>();)+ };
    }
    declare!(
        ApiError,
        Event,
        Queue,
        Page,
        ChangedFile,
        TokenStatus,
        Findings,
        AgentFinding,
        FirstTask,
        TrialEvent,
        Section
    );
    declare!(
        backlog::Addition,
        nightjar_worker::Proposal,
        nightjar_model::backlog::BacklogBoard,
        control::PreviewOf,
        nightjar_worker::Preview,
        control::RunNow,
        control::Pause,
        control::AnswerText,
        control::Asked,
        nightjar_worker::Retried,
        report::Report,
        report::QueueReading,
        report::NightChoice,
        nightjar_model::tonight::Tonight,
        runs::RunList,
        runs::RunDetail
    );
    declare!(
        settings::Settings,
        settings::Change,
        hours::HoursChoices,
        hours::HoursQuestion,
        hours::HoursPreview
    );
    declare!(
        team::Organisation,
        team::Message,
        team::Decision,
        team::WorkflowStart,
        nightjar_model::config::Employee,
        nightjar_model::config::Workflow
    );
    declare!(
        nightjar_worker::Review,
        nightjar_model::diff::FileDiff,
        nightjar_model::review::ChangeRequest,
        nightjar_model::outcomes::Outcomes,
        reviews::SeenCommit,
        reviews::CloseReason,
        reviews::MergeRequest
    );
    declare!(alerts::NewChannel, alerts::ChannelEdit, nightjar_worker::ChannelStatus);
    declare!(crate::manual::ManualPage, crate::manual::HelpEntry);
    declare!(sandbox::NewHost, nightjar_worker::RepoSandbox);
    declare!(automations::Pairing, nightjar_worker::ScheduledJobStatus);
    declare!(machine::NewToken, machine::StartAtLogin, setup::Source, setup::Plan, setup::TaskIdea);
    let declarations: String = all.1.values().map(|it| format!("\nexport {it}\n")).collect();
    let text = format!(
        "// Generated from the Rust types by the api crate's typescript.rs.\n{declarations}"
    );
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(
        fs::read_to_string(FILE).unwrap() == text,
        "run `UPDATE_TYPES=1 ./dev test typescript`"
    );
}
