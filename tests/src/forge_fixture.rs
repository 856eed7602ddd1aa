//! Lets a test act as a person on a pull request, whichever forge has it.

use serde_json::{Value, json};

use crate::{gitea::Gitea, http::Method, repository::DEFAULT_BRANCH};

/// The token's own account.
pub const OWN: &str = "bot";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Approve,
    RequestChanges,
    /// Not submitted.
    Draft,
}

pub trait ForgeFixture {
    fn open_pull(&self, head: &str, base: &str);
    fn describe_pull(&self, pull: usize, title: &str, description: &str);
    fn comment_on(&self, pull: usize, by: &'static str, text: &str);
    /// Each of `inline` is a file, and a comment on its first line.
    fn review(
        &self,
        pull: usize,
        by: &'static str,
        verdict: Verdict,
        text: &str,
        inline: &[(&str, &str)],
    );
    /// What Nightjar has said, each with the file whose thread it is in.
    fn answers(&self, pull: usize) -> Vec<(String, String)>;
    fn reactions(&self, pull: usize) -> usize;
    fn set_check(&self, commit: &str, name: &str, passes: bool, log: &str);
    /// It runs until `set_check` ends it.
    fn start_check(&self, commit: &str, name: &str);
    fn protect(&self, branch: &str);
    /// Has the default branch take only what another person has approved. The token's account is an administrator.
    fn require_approval(&self);
    fn allow_only_squash(&self);
    /// By squashing.
    fn merge_pull(&self, pull: usize);
    fn hooks(&self) -> usize;
}

impl Gitea {
    fn as_person(&self, login: &str, path: &str, body: Value) {
        if login != OWN {
            self.admit(login, if login == "guest" { "read" } else { "write" });
        }
        self.call(Method::POST, &format!("{path}?sudo={login}"), body);
    }

    fn list(&self, path: &str) -> Vec<Value> {
        self.call(Method::GET, path, json!({})).as_array().cloned().unwrap_or_default()
    }
}

impl ForgeFixture for Gitea {
    fn open_pull(&self, head: &str, base: &str) {
        crate::wait_until("Gitea to see the branch", || {
            self.list("/branches").iter().any(|it| it["name"] == head)
        });
        self.call(
            Method::POST,
            "/pulls",
            json!({"title": "A person's change", "head": head, "base": base}),
        );
    }

    fn describe_pull(&self, pull: usize, title: &str, description: &str) {
        self.call(
            Method::PATCH,
            &format!("/pulls/{pull}"),
            json!({"title": title, "body": description}),
        );
    }

    fn comment_on(&self, pull: usize, by: &'static str, text: &str) {
        self.as_person(by, &format!("/issues/{pull}/comments"), json!({"body": text}));
    }

    fn review(
        &self,
        pull: usize,
        by: &'static str,
        verdict: Verdict,
        text: &str,
        inline: &[(&str, &str)],
    ) {
        let event = ["APPROVED", "REQUEST_CHANGES", "PENDING"][verdict as usize];
        let comments: Vec<_> = inline
            .iter()
            .map(|(path, body)| json!({"path": path, "new_position": 1, "body": body}))
            .collect();
        self.as_person(
            by,
            &format!("/pulls/{pull}/reviews"),
            json!({"event": event, "body": text, "comments": comments}),
        );
    }

    fn answers(&self, pull: usize) -> Vec<(String, String)> {
        let reviews = self.list(&format!("/pulls/{pull}/reviews?limit=50"));
        let inline = reviews.iter().flat_map(|review| {
            self.list(&format!("/pulls/{pull}/reviews/{}/comments", review["id"]))
        });
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let all = inline
            .chain(self.list(&format!("/issues/{pull}/comments")))
            .map(|it| (text(&it["path"]), text(&it["body"])));
        all.filter(|(_, body)| body.contains("<!-- nightjar:")).collect()
    }

    fn reactions(&self, pull: usize) -> usize {
        self.list(&format!("/issues/{pull}/comments"))
            .iter()
            .map(|it| self.list(&format!("/issues/comments/{}/reactions", it["id"])).len())
            .sum()
    }

    /// With no runner here, a status's description is all the log that there is.
    fn set_check(&self, commit: &str, name: &str, passes: bool, log: &str) {
        let state = if passes { "success" } else { "failure" };
        self.call(
            Method::POST,
            &format!("/statuses/{commit}"),
            json!({"state": state, "context": name, "description": log}),
        );
    }

    fn start_check(&self, commit: &str, name: &str) {
        self.call(
            Method::POST,
            &format!("/statuses/{commit}"),
            json!({"state": "pending", "context": name}),
        );
    }

    fn require_approval(&self) {
        let rule =
            json!({"rule_name": DEFAULT_BRANCH, "enable_push": true, "required_approvals": 1});
        self.call(Method::POST, "/branch_protections", rule);
    }

    fn allow_only_squash(&self) {
        let styles = json!({
            "has_pull_requests": true,
            "allow_merge_commits": false,
            "allow_rebase": false,
            "allow_rebase_explicit": false,
            "allow_fast_forward_only_merge": false,
            "default_merge_style": "squash",
        });
        self.call(Method::PATCH, "", styles);
    }

    fn protect(&self, branch: &str) {
        self.call(
            Method::POST,
            "/branch_protections",
            json!({"rule_name": branch, "enable_push": true}),
        );
    }

    fn merge_pull(&self, pull: usize) {
        crate::wait_until("Gitea to allow the merge", || {
            self.try_call(Method::POST, &format!("/pulls/{pull}/merge"), json!({"Do": "squash"}))
                < 300
        });
        assert_eq!(
            self.call(Method::GET, &format!("/pulls/{pull}"), json!({}))["base"]["ref"],
            DEFAULT_BRANCH
        );
    }

    fn hooks(&self) -> usize {
        self.list("/hooks").len()
    }
}
