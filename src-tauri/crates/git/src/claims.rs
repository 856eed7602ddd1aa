//! The claims as commits. Each has an empty tree, and the claim as JSON in its message.

use std::collections::HashMap;

use nightjar_model::{
    branch::{ClaimName, CommitId},
    claim::Claim,
    ids::TicketKey,
};

use crate::{GitError, ManagedClone, Signing, plumbing::MAX_ANSWER_BYTES};

/// Where the clone keeps its copy of the remote's claims.
pub(crate) const MIRROR: &str = "refs/remotes/claims/";
const FORMAT: &str = "--format=%(refname) %(objectname) %(contents:body)";

#[derive(Clone)]
pub struct ClaimRef {
    pub tip: CommitId,
    /// `None` if something else has written the ref.
    pub claim: Option<Claim>,
}

pub type Claims = HashMap<ClaimName, ClaimRef>;

impl ManagedClone {
    /// As of the last fetch or push. Of those with an outcome and no open pull request, only the
    /// wanted ones are kept.
    pub async fn claims(&self, is_wanted: impl Fn(&TicketKey) -> bool) -> Result<Claims, GitError> {
        let read = |line: &str| {
            let mut fields = line.strip_prefix(MIRROR)?.splitn(3, ' ');
            let name = ClaimName(fields.next()?.into());
            let tip = CommitId::new(fields.next()?);
            let claim: Option<Claim> = fields.next().and_then(|it| serde_json::from_str(it).ok());
            let is_live = |it: &Claim| it.until.is_some() || it.attempt.open_pull().is_some();
            let matters = claim.as_ref().is_none_or(|it| is_live(it) || is_wanted(&it.key));
            matters.then_some((name, ClaimRef { tip, claim }))
        };
        let (version, args) = (self.version_of_remote_refs(), [FORMAT, MIRROR]);
        if let Some(known) = self.plumbing().recall(&version, "for-each-ref", &args) {
            return Ok(String::from_utf8_lossy(&known).lines().filter_map(read).collect());
        }
        let (mut claims, mut start) = (Claims::new(), Vec::new());
        let on_line = |line: &str| {
            claims.extend(read(line));
            if start.len() <= MAX_ANSWER_BYTES {
                start.extend(line.bytes().chain(*b"\n"));
            }
        };
        self.git.call("for-each-ref", args).lines(on_line).await?;
        self.plumbing().remember(version, "for-each-ref", &args, &start.into());
        Ok(claims)
    }

    pub async fn claim(&self, name: &ClaimName) -> Result<Option<ClaimRef>, GitError> {
        let commit = self.plumbing().object(&format!("{MIRROR}{}", name.0)).await?;
        Ok(commit.map(|commit| {
            let text = String::from_utf8_lossy(&commit.content);
            // After the headers and the subject.
            let body = text.splitn(3, "\n\n").nth(2).and_then(|it| it.lines().next());
            let claim = body.and_then(|it| serde_json::from_str(it).ok());
            ClaimRef { tip: CommitId::new(&commit.id), claim }
        }))
    }

    /// It is not signed: a lease has to be renewed even when the key is locked.
    pub async fn commit_claim(
        &self,
        claim: &Claim,
        parent: Option<&CommitId>,
    ) -> Result<CommitId, GitError> {
        let tree = self.plumbing().empty_tree().await?;
        let message = format!("chore: {}\n\n{}", claim.attempt.status, serde_json::json!(claim));
        self.commit_tree(&tree, parent.as_slice(), &message, Signing::Never).await
    }
}
