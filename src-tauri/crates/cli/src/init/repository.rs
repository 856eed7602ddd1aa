//! The repository, its token and its tickets.

use anyhow::{Context, Result};
use nightjar_model::check::{Subject, Verdict};
use nightjar_services::trackers::USUAL_LABEL;
use nightjar_worker::{
    Home,
    setup::{Findings, NewTokens, RepoDraft},
};

use super::{conventions, questions::Questions, token, tracker};
use crate::{args::InitArgs, doctor, listings, output, progress, workspace};

pub(super) struct Examined {
    pub draft: RepoDraft,
    pub tokens: NewTokens,
    pub findings: Findings,
}

/// Each answer is followed by another try of the repository.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ToAsk {
    Tracker,
    Query,
    Nothing,
}

pub(super) async fn choose(home: &Home, args: &InitArgs, questions: Questions) -> Result<Examined> {
    let mut draft = locate(home, args, questions).await?;
    draft.name = args.name.clone().unwrap_or(draft.name);
    draft.forge_url.clone_from(&args.forge_url);
    draft.tracker = args.tracker.clone().map(Into::into);
    draft.task_query = args.query.clone();
    draft.tracker_url = args.tracker_url.clone();
    draft.tracker_project = args.tracker_project.clone();
    draft.tracker_user = args.tracker_user.clone();
    let mut tokens = NewTokens { forge: token::from_flags(home, args).await?, tracker: None };
    let mut labels_tried = Vec::new();
    let mut to_ask = if questions == Questions::Asked && args.tracker.is_none() {
        ToAsk::Tracker
    } else {
        ToAsk::Nothing
    };
    let findings = loop {
        let examining = workspace::trying(home, async |setup| {
            Ok(setup.examine(&draft, tokens.clone()).await?)
        });
        let findings = progress::during("Trying the repository", examining).await?;
        output::heading(&output::cell(format_args!("{} · {}", draft.name, draft.remote)))?;
        doctor::print(&findings.checks)?;
        let fails = |subjects: &[Subject]| {
            questions == Questions::Asked
                && findings
                    .checks
                    .iter()
                    .any(|it| it.verdict == Verdict::Fail && subjects.contains(&it.subject))
        };
        if let Some(typed) = token::ask(
            home,
            findings
                .token
                .as_ref()
                .filter(|_| fails(&[Subject::Read, Subject::Push, Subject::Forge])),
            questions,
        )
        .await?
        {
            tokens.forge = Some(typed);
        } else if to_ask == ToAsk::Tracker && tracker::choose(&mut draft, &findings, questions)? {
            to_ask = ToAsk::Query;
        } else if let Some(typed) = token::ask(
            home,
            findings
                .tracker_token
                .as_ref()
                .filter(|_| fails(&[Subject::Tickets]) && findings.choices.statuses.is_empty()),
            questions,
        )
        .await?
        {
            tokens.tracker = Some(typed);
        } else if to_ask == ToAsk::Query {
            tracker::narrow(&mut draft, &findings, questions)?;
            to_ask = ToAsk::Nothing;
        } else if findings.missing_label.iter().all(|name| !labels_tried.contains(name))
            && let Some(name) = label_to_make(&findings, questions)?
        {
            labels_tried.push(name.to_owned());
            let making = workspace::trying(home, async |setup| {
                Ok(setup.create_label(&draft, tokens.clone(), name).await?)
            });
            output::line(output::cell(match making.await {
                Ok(()) => format!("Made the label {name:?}."),
                Err(error) => error.to_string(),
            }))?;
        } else {
            break findings;
        }
    };
    draft.setup = match &args.setup[..] {
        [] => (findings.likely_setup.iter())
            .map(|likely| questions.text("A command that installs dependencies", likely))
            .collect::<Result<_>>()?,
        given => given.to_vec(),
    };
    draft.verify =
        match &args.verify[..] {
            [] => vec![questions.text(
                "A command that must pass first",
                findings.likely_verify.unwrap_or_default(),
            )?],
            given => given.to_vec(),
        };
    draft.caches = findings.likely_caches.iter().map(ToString::to_string).collect();
    conventions::choose(&mut draft, &findings, args, questions)?;
    listings::print_queue(&findings.queue)?;
    Ok(Examined { draft, tokens, findings })
}

async fn locate(home: &Home, args: &InitArgs, questions: Questions) -> Result<RepoDraft> {
    loop {
        let source = match &args.repo {
            Some(source) => source.clone(),
            None => questions.text("The repository's folder or address", ".")?,
        };
        match workspace::trying(home, async |setup| Ok(setup.locate(&source).await?)).await {
            Err(error) if args.repo.is_none() && questions == Questions::Asked => {
                output::line(output::cell(error))?
            }
            located => return located.context("no repository was added"),
        }
    }
}

/// With nobody to ask, only Nightjar's own label is made, and only if nothing else is wrong.
fn label_to_make(findings: &Findings, questions: Questions) -> Result<Option<&str>> {
    let Some(name) = findings.missing_label.as_deref() else { return Ok(None) };
    let is_wanted = match questions {
        Questions::Asked => {
            let question = format!("Make the label {name:?} in the tracker now?");
            questions.agrees(&output::cell(question), true)?
        }
        Questions::Skipped => {
            let failures = findings.checks.iter().filter(|it| it.verdict == Verdict::Fail);
            name == USUAL_LABEL && failures.count() == 1
        }
    };
    Ok(is_wanted.then_some(name))
}
