//! Git's settings as the clone sees them, and the part of them that an agent may see.

use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use nightjar_model::ids::Revision;

use crate::{Git, GitError};

/// A key that holds one of these gives a credential, or leads to one.
const PRIVATE: [&str; 11] = [
    "credential.",
    "include.",
    "includeif.",
    "extraheader",
    "cookiefile",
    "sslkey",
    "token",
    "apikey",
    "secret",
    "password",
    "smtppass",
];

/// A file that is included may come into being, which nothing here would notice.
const READING_LASTS: Duration = Duration::from_mins(15);

#[derive(Clone, Default)]
pub struct Settings(Vec<Setting>);

#[derive(Clone)]
struct Setting {
    scope: String,
    origin: String,
    key: String,
    value: String,
}

/// The settings as they were read, and what tells whether they still are so.
#[derive(Clone)]
pub(crate) struct Reading {
    pub settings: Settings,
    at: Instant,
    stamps: Vec<Option<(SystemTime, u64)>>,
    variables: Revision,
}

impl Reading {
    /// `earlier` is kept if none of its files has changed.
    pub(crate) async fn of(git: &Git, earlier: Option<Self>) -> Result<Self, GitError> {
        let variables = Revision::of(&format!("{:?}", Vec::from_iter(git.environment.variables())));
        let is_current = |it: &Self| {
            it.at.elapsed() < READING_LASTS
                && it.variables == variables
                && it.stamps == it.settings.stamps(git)
        };
        if let Some(current) = earlier.filter(is_current) {
            return Ok(current);
        }
        let settings = Settings::read(git).await?;
        Ok(Self { stamps: settings.stamps(git), settings, at: Instant::now(), variables })
    }
}

impl Settings {
    /// Of the files that they came from, and of the user's usual ones.
    fn stamps(&self, git: &Git) -> Vec<Option<(SystemTime, u64)>> {
        let Git { environment, folder, .. } = git;
        let usual = [
            environment.folder("GIT_CONFIG_GLOBAL", "~/.gitconfig"),
            environment.folder("XDG_CONFIG_HOME", "~/.config").join("git/config"),
        ];
        let mut origins =
            Vec::from_iter(self.0.iter().filter_map(|it| it.origin.strip_prefix("file:")));
        origins.dedup();
        let stamp = |file: PathBuf| {
            let facts = file.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len()))
        };
        origins.into_iter().map(|it| folder.join(it)).chain(usual).map(stamp).collect()
    }

    async fn read(git: &Git) -> Result<Self, GitError> {
        let list = git.call("config", ["--list", "-z", "--show-scope", "--show-origin"]);
        // Otherwise the setting that turns hooks off would be taken for the user's.
        let listing = list.with_hooks().text().await?;
        let fields: Vec<_> = listing.split('\0').collect();
        let read = |[scope, origin, entry]: &[&str; 3]| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            let [scope, origin, key, value] = [scope, origin, key, value].map(str::to_owned);
            Setting { scope, origin, key, value }
        };
        Ok(Self(fields.as_chunks().0.iter().map(read).collect()))
    }

    /// `key` is in lower case.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        let is_yes = |value: &str| ["true", "yes", "on", "1"].contains(&&*value.to_lowercase());
        self.get(key).is_some_and(is_yes)
    }

    /// Newer versions of git also take hooks from their settings.
    pub(crate) fn names_hooks(&self) -> bool {
        self.0.iter().any(|setting| setting.key.starts_with("hook."))
    }

    /// The user's own settings files, and the credentials that they name. A path may start with `~`.
    pub fn private_files(&self) -> impl Iterator<Item = &str> {
        self.users().flat_map(|Setting { origin, key, value, .. }| {
            let named = match key.rsplit('.').next() {
                Some("helper") => value.split_once("--file").map(|(_, file)| file),
                Some("cookiefile" | "sslkey" | "signingkey") => Some(value.as_str()),
                _ => None,
            };
            let named = named.map(|file| file.trim_matches([' ', '=', '"', '\'']));
            origin.strip_prefix("file:").into_iter().chain(named)
        })
    }

    /// What the user's settings have a commit read or run. A path may start with `~`.
    pub fn needed_files(&self) -> impl Iterator<Item = &str> {
        let keys = ["core.hookspath", "core.attributesfile", "commit.template"];
        keys.into_iter().filter_map(|key| self.get(key)).filter(|it| it.starts_with(['/', '~']))
    }

    /// For a sandbox, in which only Nightjar's own proxy can be reached.
    pub(crate) fn without_proxies(&self) -> Self {
        Self(self.0.iter().filter(|setting| !setting.key.ends_with(".proxy")).cloned().collect())
    }

    /// The text of a settings file: the user's, less all that is private, and then `added`.
    pub(crate) fn for_worktree<'a>(
        &'a self,
        added: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> String {
        let has_password = |text: &str| {
            text.split("://").skip(1).any(|rest| {
                rest.split('/')
                    .next()
                    .is_some_and(|login| login.contains('@') && !login.starts_with("git@"))
            })
        };
        let is_public = |(key, value): &(&str, &str)| {
            !PRIVATE.iter().any(|word| key.contains(word))
                && !has_password(key)
                && !has_password(value)
        };
        let users = self.users().map(|it| (it.key.as_str(), it.value.as_str())).filter(is_public);
        users.chain(added).filter_map(|(key, value)| entry(key, value)).collect()
    }

    pub(crate) fn excludes_file(&self, git: &Git) -> PathBuf {
        let folder = git.environment.get("XDG_CONFIG_HOME").and_then(|it| it.to_str());
        let usual = format!("{}/git/ignore", folder.unwrap_or("~/.config"));
        git.environment.resolve(self.get("core.excludesfile").unwrap_or(&usual), &git.folder)
    }

    fn users(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter().filter(|setting| setting.scope == "global" || setting.scope == "command")
    }
}

pub(crate) fn entry(key: &str, value: &str) -> Option<String> {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let (section, name) = key.rsplit_once('.')?;
    let header = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
        None => section.to_owned(),
    };
    Some(format!("[{header}]\n\t{name} = {}\n", quoted(value)))
}
