//! A ticket's claim, which is how machines that share a queue keep out of each other's way.
//! Taking it, renewing it and giving it up are each a fast-forward of one ref on the remote.

use chrono::TimeDelta;
use nightjar_exec::Environment;
use nightjar_model::{
    Timestamp,
    branch::CommitId,
    claim::{Attempt, Claim, ClaimName},
    config::Board,
    retry::LastRun,
    run::{Run, RunKind, RunStatus},
    ticket::TicketKey,
};
use nightjar_services::trackers::Source;

use crate::{
    StoreError,
    errands::Subject,
    error::WorkError,
    git::{ClaimRef, GitError},
    project::Project,
    store::NewRun,
};

/// Who claims a ticket, as the backlog format has it too.
pub fn user_at_host(environment: &Environment) -> String {
    let user = ["USER", "LOGNAME", "USERNAME"].iter().find_map(|name| environment.get(name));
    format!(
        "{}@{}",
        user.map_or("nightjar".into(), |user| user.to_string_lossy()),
        gethostname::gethostname().to_string_lossy()
    )
}

impl Project {
    pub(crate) fn claim_name(&self, key: &TicketKey) -> ClaimName {
        Source::claim_name(self.source.as_ref(), key)
    }

    /// On whichever machine.
    pub(crate) fn last_run(
        &self,
        key: &TicketKey,
        claim: Option<&ClaimRef>,
    ) -> Result<Option<LastRun>, StoreError> {
        self.last_run_on(&self.board, key, claim)
    }

    pub(crate) fn last_run_on(
        &self,
        board: &Board,
        key: &TicketKey,
        claim: Option<&ClaimRef>,
    ) -> Result<Option<LastRun>, StoreError> {
        let (context, claim) = (&self.context, claim.and_then(|it| it.claim.as_ref()));
        Ok(LastRun::latest(
            context.store.last_run(board, key)?,
            claim,
            &context.machine,
            context.clock.now(),
        ))
    }

    /// Pushes the claim, and a ticket's branch. It is refused if the claim has moved on from `judged`.
    pub(crate) async fn stake(
        &self,
        new: &NewRun,
        name: &ClaimName,
        judged: Option<&CommitId>,
    ) -> Result<(), WorkError> {
        let claim = self.claim_of(&new.key, new.attempt.clone(), Some(self.lease_end()));
        let tip = self.clone.commit_claim(&claim, judged).await?;
        let branch = (new.kind == RunKind::Ticket).then_some(&new.attempt.branch);
        Ok(self.origin().await?.push_claim(&self.clone, &self.repo, name, &tip, branch).await?)
    }

    /// Makes sure that the ticket is still the run's. It asks the remote only once a quarter of
    /// the lease is gone, and a lease that has run out unnoticed is simply renewed.
    pub(crate) async fn hold(&self, run: &Run) -> Result<(), WorkError> {
        let end = self.lease_end();
        let is_fresh =
            |claim: &Claim| claim.until.is_some_and(|until| end - until < self.lease() / 4);
        self.advance(run, is_fresh, self.claim_of(&run.task_key, Attempt::of(run), Some(end))).await
    }

    /// Ends the lease, and leaves the outcome for every machine to see.
    pub(crate) async fn release(&self, run: &Run, status: RunStatus) -> Result<(), WorkError> {
        let ended_at =
            run.ended_at.or(Some(run.started_at).filter(|_| run.kind == RunKind::Automation));
        let reason = run.reason.clone().filter(|_| status == run.status);
        let outcome = self.claim_of(
            &run.task_key,
            Attempt::of(&Run { status, reason, ended_at, ..run.clone() }),
            None,
        );
        match self.advance(run, |claim| *claim == outcome, outcome.clone()).await {
            Err(WorkError::ClaimLost(_)) => Ok(()),
            other => other,
        }
    }

    async fn advance(
        &self,
        run: &Run,
        will_do: impl Fn(&Claim) -> bool,
        next: Claim,
    ) -> Result<(), WorkError> {
        let name = match Subject::of(self, run) {
            Some(subject) => subject.claim,
            // With another tracker, the ticket's claim can no longer be named.
            None if self.board != run.board => return Ok(()),
            None => self.claim_name(&run.task_key),
        };
        let attempt = async || {
            let (parent, claim) =
                self.clone.claim(&name).await?.map(|it| (it.tip, it.claim)).unzip();
            match claim.flatten() {
                Some(other) if !other.attempt.is(&next.attempt) => {
                    Err(WorkError::ClaimLost(other.holder))
                }
                Some(own) if will_do(&own) => Ok(()),
                _ => self.push_claim(&name, &next, parent.as_ref()).await,
            }
        };
        match attempt().await {
            Err(WorkError::ClaimLost(_) | WorkError::Git(GitError::PushRefused(_))) => {
                self.fetch().await.map(drop)?
            }
            other => return other,
        }
        attempt().await
    }

    async fn push_claim(
        &self,
        name: &ClaimName,
        claim: &Claim,
        parent: Option<&CommitId>,
    ) -> Result<(), WorkError> {
        let tip = self.clone.commit_claim(claim, parent).await?;
        Ok(self.origin().await?.push_claim(&self.clone, &self.repo, name, &tip, None).await?)
    }

    fn claim_of(&self, key: &TicketKey, attempt: Attempt, until: Option<Timestamp>) -> Claim {
        Claim {
            key: key.clone(),
            machine: self.context.machine.clone(),
            holder: self.holder(),
            until,
            attempt,
        }
    }

    pub(crate) fn holder(&self) -> String {
        user_at_host(&self.user)
    }

    fn lease(&self) -> TimeDelta {
        TimeDelta::from_std(self.config.worker.claim_lease).unwrap_or_default()
    }

    fn lease_end(&self) -> Timestamp {
        self.context.clock.now() + self.lease()
    }
}
