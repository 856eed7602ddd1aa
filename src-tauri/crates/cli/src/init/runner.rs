//! Where the repository's commands run: on this machine, or in containers.

use anyhow::Result;
use nightjar_model::config::RunnerKind;
use nightjar_worker::setup::RunnerDraft;
use strum::VariantArray;

use super::{agent, answers::Answers, questions::Questions::Asked};
use crate::args::InitArgs;

pub(super) fn from_flags(args: &InitArgs) -> Option<RunnerDraft> {
    args.runner.map(|kind| RunnerDraft {
        kind,
        image: args.image.clone().unwrap_or_default(),
        namespace: args.namespace.clone().unwrap_or_default(),
        is_network_open: args.open_network,
    })
}

/// The choice is tried with a real launch. One that the settings refuse changes nothing.
pub(super) async fn choose(answers: &mut Answers<'_>) -> Result<()> {
    let before = answers.draft.runner.clone();
    answers.draft.runner = ask(before.as_ref())?;
    if let Err(error) = answers.examine().await {
        answers.draft.runner = before;
        return Err(error);
    }
    agent::look_anew(answers).await
}

pub(super) fn describe(RunnerDraft { kind, image, is_network_open, .. }: &RunnerDraft) -> String {
    let image =
        Some(image.trim()).filter(|it| !it.is_empty()).unwrap_or("the devcontainer's image");
    let network = if *is_network_open { ", with an open network" } else { "" };
    format!("in containers of {}, from {image}{network}", kind.title())
}

fn ask(before: Option<&RunnerDraft>) -> Result<Option<RunnerDraft>> {
    let engines =
        RunnerKind::VARIANTS.iter().map(|kind| format!("In containers of {}", kind.title()));
    let places = Vec::from_iter(["On this machine".into()].into_iter().chain(engines));
    let Some(place) = Asked.choice("Where do its commands run?", &places)?.checked_sub(1) else {
        return Ok(None);
    };
    let kind = RunnerKind::VARIANTS[place];
    let question = "The image (empty for the one in devcontainer.json)";
    let image = Asked.text(question, before.map_or("", |it| &it.image))?;
    let mut draft = RunnerDraft { kind, image, namespace: String::new(), is_network_open: false };
    if kind == RunnerKind::Kubernetes {
        let question = "The namespace (empty for the context's)";
        draft.namespace = Asked.text(question, before.map_or("", |it| &it.namespace))?;
        let question =
            "Let runs reach any host? Say yes only if the cluster cannot close their network";
        draft.is_network_open =
            Asked.agrees(question, before.is_some_and(|it| it.is_network_open))?;
    }
    Ok(Some(draft))
}
