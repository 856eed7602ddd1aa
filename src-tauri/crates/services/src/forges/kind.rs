//! What a forge registers about itself: its names, its pages and how to connect to it.

use nightjar_model::{
    branch::BranchName,
    config::{ForgeSetting, Host, Repo},
};
use ts_rs::TS;
use url::Url;

use super::Forge;
use crate::{
    Token,
    http::{self, Api, Http, StatusCode},
};

/// A kind of forge, such as GitHub. In JSON it is its name.
#[derive(Debug, TS)]
#[ts(type = "string")]
pub struct ForgeKind {
    pub name: &'static str,
    /// The values of `forge` in the settings that select it.
    pub(super) settings: &'static [ForgeSetting],
    /// Whether its vendor runs this host, which then needs no probe.
    pub(super) is_hosted: fn(&str) -> bool,
    pub(super) probe: Probe,
    /// Whether a repository's path may be longer than `owner/name`.
    pub(super) has_subgroups: bool,
    /// Whether it redirects a remote address that does not end in `.git`.
    pub needs_git_suffix: bool,
    /// The rights that a token needs, in words for the user.
    pub token_scopes: &'static str,
    /// The page on which a token is made, given the forge's front page.
    pub token_page: fn(&Url) -> Url,
    /// Its vendor's own command-line tool, whose login can give the token.
    pub tool: Option<ForgeTool>,
    pub(super) new_file_form: Form,
    pub(super) new_issue_form: Form,
    pub(super) api: fn(Http, &Url, Token) -> Api,
    /// Makes the client for one repository, given its path.
    pub(super) connect: fn(Api, Host, String) -> Box<dyn Forge>,
}

#[derive(Debug)]
pub struct ForgeTool {
    /// With the host after it, this prints the token.
    pub prints_token: &'static [&'static str],
    /// With the host after it, this prints `true` for a token that would expire before the night.
    pub prints_is_short_lived: Option<&'static [&'static str]>,
}

/// An API route by which a forge is recognised without a token.
#[derive(Debug)]
pub(super) struct Probe {
    pub api_root: fn(&Url) -> Url,
    pub route: &'static str,
    /// A text field that only this forge's reply has.
    pub field: &'static str,
    /// The status, and part of the message, if the server requires a login.
    pub rejection: (StatusCode, &'static str),
}

/// A web form that its address can fill in.
#[derive(Debug)]
pub(super) struct Form {
    /// Below the repository's page.
    pub path: &'static str,
    /// The parameters for the name or title, and for the text.
    pub fields: [&'static str; 2],
}

impl ForgeKind {
    /// Returns the forge's front page, and the repository's path below it.
    pub fn locate(&self, repo: &Repo) -> Option<(Url, String)> {
        if self.has_subgroups { repo.nested_place() } else { repo.site().zip(repo.project()) }
    }

    /// The editor for a new file, filled in.
    pub fn new_file_page(
        &self,
        site: &Url,
        project: &str,
        branch: &BranchName,
        path: &str,
        text: &str,
    ) -> Url {
        let form = self.new_file_form.filled(site, project, [path, text]);
        http::join(&form, branch.as_str().split('/'))
    }

    /// The form for a new issue, filled in.
    pub fn new_issue_page(&self, site: &Url, project: &str, title: &str, body: &str) -> Url {
        self.new_issue_form.filled(site, project, [title, body])
    }
}

impl Form {
    fn filled(&self, site: &Url, project: &str, values: [&str; 2]) -> Url {
        let page = http::join(site, project.split('/').chain(self.path.split('/')));
        http::with_query(page, self.fields.into_iter().zip(values))
    }
}

impl PartialEq for ForgeKind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl serde::Serialize for ForgeKind {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name)
    }
}

impl<'de> serde::Deserialize<'de> for &'static ForgeKind {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        let found = super::KINDS.iter().copied().find(|kind| kind.name == name);
        found.ok_or_else(|| serde::de::Error::custom(format!("unknown forge `{name}`")))
    }
}
