//! The claims as commits. Each has an empty tree, and the claim as JSON in its message.

use std::collections::HashMap;

use nightjar_model::{
    branch::CommitId,
    claim::{Claim, ClaimName},
};

use super::{GitError, ManagedClone, Signing};

/// Where the clone keeps its copy of the remote's claims.
pub(super) const MIRROR: &str = "refs/remotes/claims/";

#[derive(Clone)]
pub(crate) struct ClaimRef {
    pub tip: CommitId,
    /// `None` if something else has written the ref.
    pub claim: Option<Claim>,
}

pub(crate) type Claims = HashMap<ClaimName, ClaimRef>;

impl ManagedClone {
    /// As of the last fetch or push.
    pub(crate) async fn claims(&self) -> Result<Claims, GitError> {
        self.claims_matching(MIRROR).await
    }

    pub(crate) async fn claim(&self, name: &ClaimName) -> Result<Option<ClaimRef>, GitError> {
        Ok(self.claims_matching(&format!("{MIRROR}{}", name.0)).await?.into_values().next())
    }

    async fn claims_matching(&self, pattern: &str) -> Result<Claims, GitError> {
        let listing = self
            .git
            .call(
                "for-each-ref",
                ["--format=%(refname) %(objectname) %(contents:body)%00", pattern],
            )
            .text()
            .await?;
        let read = |record: &str| {
            let (name, rest) = record.trim_start().strip_prefix(MIRROR)?.split_once(' ')?;
            let (tip, json) = rest.split_once(' ')?;
            Some((
                ClaimName(name.into()),
                ClaimRef { tip: CommitId::new(tip), claim: serde_json::from_str(json).ok() },
            ))
        };
        Ok(listing.split('\0').filter_map(read).collect())
    }

    /// It is not signed: a lease has to be renewed even when the key is locked.
    pub(crate) async fn commit_claim(
        &self,
        claim: &Claim,
        parent: Option<&CommitId>,
    ) -> Result<CommitId, GitError> {
        let tree = self.git.call("mktree", [""; 0]).text().await?;
        let message = format!("chore: {}\n\n{}", claim.attempt.status, serde_json::json!(claim));
        self.commit_tree(&tree, parent.as_slice(), &message, Signing::Never).await
    }
}
