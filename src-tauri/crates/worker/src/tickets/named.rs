//! Finding the ticket that a person has asked for by name.

use std::sync::Arc;

use futures_util::future::join_all;
use nightjar_model::{
    backlog::TaskStage,
    config::Config,
    ids::TicketKey,
    issue::Issue,
    queue::WaitReason,
    routing,
    ticket::{Ticket, TicketName},
};

use crate::{
    backlog,
    context::Context,
    error::RepoError,
    repo::{OpenRepo, problems},
};

#[derive(Debug, thiserror::Error)]
pub enum NameError {
    #[error("no repository has an open ticket {0:?}. `nightjar queue` lists those that are ready")]
    Unknown(String),
    #[error("{0:?} could be {1}. Name one of them")]
    Ambiguous(String, String),
    #[error(
        "{0:?} cannot be looked for everywhere, because {1}. If it is in another repository, name it as REPO:KEY"
    )]
    Unreadable(String, String),
    #[error("{0} cannot be started: {1}")]
    Refused(String, String),
}

/// A repository that has a ticket of the name.
struct Candidate {
    repo: OpenRepo,
    key: TicketKey,
    title: String,
    /// `None` for a backlog's task.
    issue: Option<Issue>,
    is_wanted: bool,
}

/// The ticket, and in words how it came to its repository.
pub(crate) async fn find(
    context: &Arc<Context>,
    config: &Arc<Config>,
    name: &TicketName,
) -> Result<(Ticket, String), NameError> {
    let (chosen, key) = name.parts(config);
    let repos: Vec<_> =
        config.repos.iter().filter(|repo| chosen.is_none_or(|it| it.name == repo.name)).collect();
    let looks = repos
        .iter()
        .map(async |repo| look(OpenRepo::open(context, config, &repo.name).await?, &key).await);
    let mut seen = Vec::new();
    let mut trouble = NameError::Unknown(name.0.clone());
    for (repo, looked) in repos.iter().zip(join_all(looks).await) {
        match looked {
            Ok(sighting) => seen.extend(sighting),
            Err(error) => {
                trouble = NameError::Unreadable(
                    name.0.clone(),
                    format!(
                        "{} cannot be read: {}",
                        repo.name,
                        problems::report(context, &repo.name, &error)
                    ),
                );
                // Every forge has a ticket of each number, so this repository's may be meant.
                if key.as_str().parse::<u64>().is_ok() && name.may_mean(None) {
                    return Err(trouble);
                }
            }
        }
    }
    seen.retain(|it| name.may_mean(it.issue.as_ref().map(|issue| issue.url.as_str())));
    // It goes where the queue would send it, and only failing that wherever it can.
    let is_any_wanted = seen.iter().any(|it| it.is_wanted);
    seen.retain(|it| it.is_wanted || !is_any_wanted);
    let mut found = Vec::new();
    for sighting in &seen {
        match if chosen.is_some() { Ok(Some("it was named".into())) } else { sighting.route(&seen) }
        {
            Ok(route) => found.extend(route.map(|route| (sighting.ticket(), route))),
            Err(why) => trouble = NameError::Refused(key.label(), why.to_string()),
        }
    }
    if found.len() > 1 {
        let names: Vec<_> = found.iter().map(|(ticket, _)| TicketName::of(ticket).0).collect();
        return Err(NameError::Ambiguous(name.0.clone(), names.join(" or ")));
    }
    found.pop().ok_or(trouble)
}

async fn look(repo: OpenRepo, key: &TicketKey) -> Result<Option<Candidate>, RepoError> {
    let Some(tracker) = repo.tracker().await? else {
        let task = backlog::task_at(&repo.clone, &repo.fetch().await?.default_tip, key).await?;
        let task =
            task.filter(|(path, _)| path.stage == TaskStage::Todo || path.stage.is_in_flight());
        return Ok(task.map(|(path, task)| Candidate {
            title: task.map(|it| it.title(&path.key)).unwrap_or_default(),
            repo,
            key: path.key,
            issue: None,
            is_wanted: true,
        }));
    };
    let Some(issue) = tracker.issue(key).await?.filter(|issue| !issue.is_closed) else {
        return Ok(None);
    };
    Ok(Some(Candidate {
        repo,
        is_wanted: tracker.matches_query(&issue.key).await?,
        key: issue.key.clone(),
        title: issue.title.clone(),
        issue: Some(issue),
    }))
}

impl Candidate {
    /// `None` if it goes to another of `all`.
    fn route(&self, all: &[Self]) -> Result<Option<String>, WaitReason> {
        let Some(issue) = &self.issue else { return Ok(Some("it is in its backlog".into())) };
        let siblings: Vec<_> = all
            .iter()
            .filter(|it| it.repo.tracker_project == self.repo.tracker_project)
            .map(|it| &it.repo.settings)
            .collect();
        let destination = routing::destination(issue, &siblings)?;
        Ok((destination.name == self.repo.settings.name).then(|| {
            match routing::rule_for(issue, destination) {
                Some(rule) => format!("it matches the route {rule}"),
                None if siblings.len() == 1 => "no other repository asks for it".into(),
                None => "no other repository's routes match it".into(),
            }
        }))
    }

    fn ticket(&self) -> Ticket {
        Ticket {
            is_named: true,
            ..Ticket::new(&self.repo.settings.name, &self.key, self.title.clone())
        }
    }
}
