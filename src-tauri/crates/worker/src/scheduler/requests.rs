//! Serving a person's requests for tickets. The store says which wait, so a restart loses none.

use std::{collections::BTreeMap, fs, mem};

use nightjar_files::AtPath;
use nightjar_model::{
    Timestamp,
    request::{Request, RequestId, RequestKind, RequestOutcome},
    run::Run,
    ticket::{Ticket, TicketName},
};
use nightjar_services::trackers;
use nightjar_store::StoreError;

use super::{pickup::Pickup, tasks::BackgroundTasks, tick::Tick};
use crate::{context::Context, error::FatalError, tickets::NameError};

/// How far this worker has come with the requests that wait.
#[derive(Default)]
pub(super) struct Requests {
    /// The latest that it has seen.
    newest: Option<RequestId>,
    /// The one whose ticket is being looked for.
    finding: Option<Request>,
    found: BTreeMap<RequestId, Ticket>,
    claiming: Option<Request>,
}

impl Requests {
    /// How many tickets are found, and wait for a free place.
    pub(super) fn queued(&self) -> usize {
        self.found.len()
    }

    /// Turns the marker file into a request. Returns whether a person has asked for something new.
    pub(super) fn take_new(
        &mut self,
        context: &Context,
        pickup: &mut Pickup,
        now: Timestamp,
    ) -> Result<bool, FatalError> {
        let store = &context.store;
        let marker = context.home.run_now_marker();
        let is_marked = marker.is_file();
        if is_marked {
            let only = fs::read(&marker).ok().and_then(|json| serde_json::from_slice(&json).ok());
            match only {
                Some(TicketName(name)) => store.add_request(RequestKind::Ticket, &name, now)?,
                None => store.add_request(RequestKind::Queue, "", now)?,
            };
            fs::remove_file(&marker).at(&marker)?;
            pickup.restart_run_now();
        }
        let newest = store.waiting_requests()?.last().map(|it| it.id).max(self.newest);
        let is_new = mem::replace(&mut self.newest, newest) != newest;
        if is_marked || is_new {
            pickup.forget_answer();
        }
        Ok(is_marked || is_new)
    }

    /// Takes each ticket that was asked for by name one step further, in the order of asking.
    pub(super) fn serve(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
        pickup: &mut Pickup,
    ) -> Result<(), StoreError> {
        let mut waiting = tick.context.store.waiting_requests()?;
        waiting.retain(|it| it.kind == RequestKind::Ticket);
        self.found.retain(|id, _| waiting.iter().any(|it| it.id == *id));
        for request in waiting {
            pickup.count_as_first_poll(tick.now);
            if self.finding.iter().chain(&self.claiming).any(|it| it.id == request.id) {
                continue;
            }
            let ticket = self.found.get(&request.id).cloned();
            let latest = latest_run(tick, ticket.as_ref())?;
            if let Some(run) = latest.as_ref().filter(|run| serves(tick, run, &request)) {
                self.answer(tick, pickup, &request, Ok(run))?;
            } else if let Some(why) = why_not_now(tick, ticket.as_ref()) {
                self.answer(tick, pickup, &request, Err(&why))?;
            } else if let Some(ticket) = ticket {
                // A run shows as ended a moment before it has let go of its ticket.
                let is_still_held = latest.is_some_and(|run| tasks.has(run.id));
                if tasks.can_start(&tick.config) && !is_still_held {
                    tasks.claim(&tick.config, ticket);
                    self.found.remove(&request.id);
                    self.claiming = Some(request);
                }
            } else if self.finding.is_none() {
                tasks.find(&tick.config, TicketName(request.name.clone()));
                self.finding = Some(request);
            }
        }
        Ok(())
    }

    /// Takes the result of looking for a ticket. With `None` the worker is stopping, and the next
    /// one serves the request.
    pub(super) fn found(
        &mut self,
        tick: &Tick,
        pickup: &mut Pickup,
        found: Option<Result<Ticket, NameError>>,
    ) -> Result<(), StoreError> {
        match self.finding.take().zip(found) {
            Some((request, Ok(ticket))) => {
                let title = format!("{} ({})", ticket.key.label_in(&ticket.repo), ticket.title);
                tick.context.store.set_request_title(request.id, &title)?;
                self.found.insert(request.id, ticket);
                Ok(())
            }
            Some((request, Err(NameError::Refused(_, why)))) => {
                self.answer(tick, pickup, &request, Err(&why))
            }
            Some((request, Err(why))) => self.answer(tick, pickup, &request, Err(&why.to_string())),
            None => Ok(()),
        }
    }

    /// Answers the request that a claim was made for, if it was made for one.
    pub(super) fn claim_ended(
        &mut self,
        tick: &Tick,
        pickup: &mut Pickup,
        result: Result<&Run, &str>,
    ) -> Result<(), StoreError> {
        match self.claiming.take() {
            Some(request) => self.answer(tick, pickup, &request, result),
            None => Ok(()),
        }
    }

    /// Ends a request with its run, or with the reason that there is none.
    fn answer(
        &mut self,
        tick: &Tick,
        pickup: &mut Pickup,
        request: &Request,
        result: Result<&Run, &str>,
    ) -> Result<(), StoreError> {
        self.found.remove(&request.id);
        let outcome = result
            .map_or_else(RequestOutcome::refused, |run| RequestOutcome::Started { run: run.id });
        tick.context.store.answer_request(request.kind, &request.name, &outcome)?;
        if let Err(why) = result {
            pickup.show_answer(format!("{} cannot be started: {why}", request.title), tick.now);
        }
        Ok(())
    }
}

fn latest_run(
    Tick { context, config, .. }: &Tick,
    ticket: Option<&Ticket>,
) -> Result<Option<Run>, StoreError> {
    let Some((ticket, repo)) = ticket.and_then(|it| Some((it, config.repo(&it.repo)?))) else {
        return Ok(None);
    };
    context.store.latest_run(&trackers::project_of(config, repo), &ticket.key)
}

/// Whether `run` was at work when its ticket was asked for, or has begun since.
fn serves(tick: &Tick, run: &Run, request: &Request) -> bool {
    let since = request.asked_at..=tick.context.clock.now();
    let was_given_up = run.cancel_requested && run.started_at < request.asked_at;
    !was_given_up && run.ended_at.is_none_or(|end| end != request.asked_at && since.contains(&end))
}

fn why_not_now(tick: &Tick, ticket: Option<&Ticket>) -> Option<String> {
    let in_its_repo = || tick.refusals.by_repo.get(&ticket?.repo).map(ToString::to_string);
    tick.why_nothing_starts(true).or_else(in_its_repo)
}
