//! The claims as commits. Each has an empty tree, and the claim as JSON in its message.

use std::collections::HashMap;

use nightjar_model::{
    branch::{ClaimName, CommitId},
    claim::Claim,
    ids::TicketKey,
};

use crate::{GitError, ManagedClone, Signing};

/// Where the clone keeps its copy of the remote's claims.
pub(crate) const MIRROR: &str = "refs/remotes/claims/";

#[derive(Clone)]
pub struct ClaimRef {
    pub tip: CommitId,
    /// `None` if something else has written the ref.
    pub claim: Option<Claim>,
}

pub type Claims = HashMap<ClaimName, ClaimRef>;

impl ManagedClone {
    /// As of the last fetch or push. Every ticket that was ever run has a claim, so of those with
    /// an outcome and no open pull request only the wanted ones are kept.
    pub async fn claims(&self, is_wanted: impl Fn(&TicketKey) -> bool) -> Result<Claims, GitError> {
        self.claims_matching(MIRROR, is_wanted).await
    }

    pub async fn claim(&self, name: &ClaimName) -> Result<Option<ClaimRef>, GitError> {
        let claims = self.claims_matching(&format!("{MIRROR}{}", name.0), |_| true).await?;
        Ok(claims.into_values().next())
    }

    async fn claims_matching(
        &self,
        pattern: &str,
        is_wanted: impl Fn(&TicketKey) -> bool,
    ) -> Result<Claims, GitError> {
        let read = |line: &str| {
            let mut fields = line.strip_prefix(MIRROR)?.splitn(3, ' ');
            let name = ClaimName(fields.next()?.into());
            let tip = CommitId::new(fields.next()?);
            let claim: Option<Claim> = fields.next().and_then(|it| serde_json::from_str(it).ok());
            let is_live = |it: &Claim| it.until.is_some() || it.attempt.open_pull().is_some();
            let matters = claim.as_ref().is_none_or(|it| is_live(it) || is_wanted(&it.key));
            matters.then_some((name, ClaimRef { tip, claim }))
        };
        let format = "--format=%(refname) %(objectname) %(contents:body)";
        let mut claims = Claims::new();
        let list = self.git.call("for-each-ref", [format, pattern]);
        list.lines(|line| claims.extend(read(line))).await?;
        Ok(claims)
    }

    /// It is not signed: a lease has to be renewed even when the key is locked.
    pub async fn commit_claim(
        &self,
        claim: &Claim,
        parent: Option<&CommitId>,
    ) -> Result<CommitId, GitError> {
        let tree = self.git.call("mktree", [""; 0]).text().await?;
        let message = format!("chore: {}\n\n{}", claim.attempt.status, serde_json::json!(claim));
        self.commit_tree(&tree, parent.as_slice(), &message, Signing::Never).await
    }
}
