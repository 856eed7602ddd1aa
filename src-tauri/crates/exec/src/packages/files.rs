//! The settings files of the user's package managers, and the copies that a sandbox gets.

use std::{collections::BTreeSet, env, fs, path::PathBuf};

use nightjar_model::{
    network::{Endpoint, web_addresses_in},
    packages::{
        Logins, SettingsFormat,
        SettingsFormat::{GradleProperties, Json, Lines, Script, Toml, Xml, Yaml},
        netrc_for,
    },
    secrets::Secrets,
};

use super::CACHE_VARIABLES;
use crate::{
    command::{Access, PathRule},
    environment::Environment,
};

/// The variable that moves a folder, its usual place, and the files in it.
type Folder = (&'static str, &'static str, &'static [(&'static str, SettingsFormat)]);

const FOLDERS: [Folder; 6] = [
    (
        "HOME",
        "~",
        &[
            (".npmrc", Lines),
            (".yarnrc", Lines),
            (".yarnrc.yml", Yaml),
            (".bunfig.toml", Toml),
            (".pip/pip.conf", Lines),
            (".condarc", Yaml),
            (".m2/settings.xml", Xml),
            (".bundle/config", Yaml),
            (".gemrc", Yaml),
            (".nuget/NuGet/NuGet.Config", Xml),
            (".composer/config.json", Json),
            (".composer/auth.json", SettingsFormat::OnlyLogins),
            ("Library/Application Support/pip/pip.conf", Lines),
            ("Library/Application Support/go/env", Lines),
            ("Library/Preferences/pnpm/rc", Lines),
        ],
    ),
    (
        "XDG_CONFIG_HOME",
        "~/.config",
        &[
            ("pnpm/rc", Lines),
            ("pip/pip.conf", Lines),
            ("uv/uv.toml", Toml),
            ("pypoetry/config.toml", Toml),
            ("pypoetry/auth.toml", SettingsFormat::OnlyLogins),
            ("go/env", Lines),
            ("composer/config.json", Json),
            ("composer/auth.json", SettingsFormat::OnlyLogins),
            ("mise/config.toml", SettingsFormat::Mise),
        ],
    ),
    (
        "CARGO_HOME",
        "~/.cargo",
        &[
            ("config", Toml),
            ("config.toml", Toml),
            ("credentials", SettingsFormat::OnlyLogins),
            ("credentials.toml", SettingsFormat::OnlyLogins),
        ],
    ),
    (
        "GRADLE_USER_HOME",
        "~/.gradle",
        &[
            ("gradle.properties", GradleProperties),
            ("init.gradle", Script),
            ("init.gradle.kts", Script),
        ],
    ),
    ("", "/etc", &[("npmrc", Lines), ("pip.conf", Lines), ("uv/uv.toml", Toml)]),
    ("", "/usr/local/etc", &[("npmrc", Lines)]),
];
/// Variables that name a file.
const NAMED: [(&str, SettingsFormat); 4] = [
    ("NPM_CONFIG_USERCONFIG", Lines),
    ("npm_config_userconfig", Lines),
    ("PIP_CONFIG_FILE", Lines),
    ("UV_CONFIG_FILE", Toml),
];

struct SettingsFile {
    path: PathBuf,
    /// Where its tool looks for it inside the sandbox.
    path_inside: PathBuf,
    format: SettingsFormat,
    text: String,
}

/// Those that the user has, as they are now.
pub struct PackageFiles {
    files: Vec<SettingsFile>,
    netrc: (PathBuf, String),
    user: Environment,
}

impl PackageFiles {
    pub fn read(user: &Environment) -> Self {
        let inside = user.clone().without(CACHE_VARIABLES);
        let in_folders = FOLDERS.iter().flat_map(|(variable, usual, files)| {
            let [outside, inside] = [user, &inside].map(|it| it.folder(variable, usual));
            files.iter().map(move |(name, format)| (outside.join(name), inside.join(name), *format))
        });
        let named = NAMED.iter().filter_map(|(variable, format)| {
            let path = PathBuf::from(user.get_or_from_profile(variable)?);
            path.is_file().then(|| (path.clone(), path, *format))
        });
        let of_node = global_npm_settings(user).into_iter().map(|it| (it.clone(), it, Lines));
        let files =
            in_folders.chain(named).chain(of_node).filter_map(|(path, path_inside, format)| {
                let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
                Some(SettingsFile { path, path_inside, format, text })
            });
        let netrc = fs::read_to_string(user.folder("NETRC", "~/.netrc")).unwrap_or_default();
        Self {
            files: files.collect(),
            netrc: (user.home().join(".netrc"), netrc),
            user: user.clone(),
        }
    }

    /// Adds to `secrets` the logins that `Logins::Given` would hand out.
    pub fn note_secrets(&self, secrets: &mut Secrets) {
        self.texts().for_each(|text| secrets.consider_file(text));
        for name in self.login_variables() {
            let value = self.user.get_or_from_profile(&name).unwrap_or_default().to_string_lossy();
            secrets.consider(&name, &value);
        }
        let netrc = self.netrc_of_registries();
        let words: Vec<_> = netrc.split_whitespace().collect();
        words
            .windows(2)
            .filter(|it| it[0] == "password")
            .for_each(|it| secrets.add(".netrc", it[1]));
    }

    fn netrc_of_registries(&self) -> String {
        let hosts = self.hosts();
        netrc_for(&self.netrc.1, |host| hosts.iter().any(|it| it.host() == host))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text.as_str())
    }

    /// The registries that these files and the package managers' variables name.
    pub fn hosts(&self) -> Vec<Endpoint> {
        let variables = self.user.package_settings().into_values().filter_map(|it| it.into_value());
        let files =
            self.files.iter().filter_map(|it| it.format.rewrite(&it.text, Logins::Withheld));
        variables.chain(files).flat_map(|text| web_addresses_in(&text)).collect()
    }

    /// Whether a command would get more with `Logins::Given`.
    pub fn has_logins(&self) -> bool {
        self.login_variables().next().is_some()
            || self.rules(Logins::Given) != self.rules(Logins::Withheld)
    }

    /// The package managers' variables that hold a login, and those that their files refer to.
    pub fn login_variables(&self) -> impl Iterator<Item = String> {
        let own = self.user.package_settings().into_iter().filter(|(_, it)| it.has_login());
        let referred = self.texts().flat_map(|text| text.split('$').skip(1)).filter_map(|rest| {
            let rest = rest.trim_start_matches('{').trim_start_matches("env.");
            rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
        });
        let referred = referred.filter(|name| self.user.ordinary().get(name).is_none());
        let names = own.map(|(name, _)| name).chain(referred);
        names.filter(|name| self.user.get_or_from_profile(name).is_some()).map(str::to_owned)
    }

    /// The rules that put the copies in place of the files.
    pub fn rules(&self, logins: Logins) -> Vec<PathRule> {
        let mut rules = Vec::new();
        for file in &self.files {
            rules.push((file.path.clone(), Access::Hidden));
            if let Some(text) = file.format.rewrite(&file.text, logins) {
                rules.extend(certificates_in(&text).map(|path| (path, Access::Read)));
                rules.push((file.path_inside.clone(), Access::Text(text)));
            }
        }
        let netrc = (logins == Logins::Given).then(|| self.netrc_of_registries());
        let netrc = netrc.filter(|text| !text.is_empty());
        rules.extend(netrc.map(|text| (self.netrc.0.clone(), Access::Text(text))));
        rules
    }
}

/// `npm config --global` writes into the installation of Node.js, which is among the toolchains.
fn global_npm_settings(user: &Environment) -> BTreeSet<PathBuf> {
    let data = user.folder("XDG_DATA_HOME", "~/.local/share");
    let versions = [
        user.folder("NVM_DIR", "~/.nvm").join("versions/node"),
        user.folder("ASDF_DATA_DIR", "~/.asdf").join("installs/nodejs"),
        user.folder("VOLTA_HOME", "~/.volta").join("tools/image/node"),
        data.join("mise/installs/node"),
        data.join("fnm/node-versions"),
    ];
    let installed = versions.into_iter().filter_map(|it| fs::read_dir(it).ok()).flatten().flatten();
    let installed = installed.flat_map(|it| [it.path(), it.path().join("installation")]);
    let on_path = env::split_paths(user.get("PATH").unwrap_or_default()).map(|it| it.join(".."));
    installed.chain(on_path).filter_map(|it| it.join("etc/npmrc").canonicalize().ok()).collect()
}

/// The certificate authorities that a mirror needs, by their paths in a settings file.
fn certificates_in(text: &str) -> impl Iterator<Item = PathBuf> {
    let values = text.lines().filter_map(|line| Some(line.split_once(['=', ':'])?.1));
    let paths = values.map(|value| PathBuf::from(value.trim().trim_matches(['"', '\''])));
    paths.filter(|path| {
        let is_authority = || fs::read(path).is_ok_and(|it| is_public_certificate(&it));
        path.is_absolute() && path.is_file() && is_authority()
    })
}

fn is_public_certificate(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content);
    text.contains("BEGIN CERTIFICATE") && !text.contains("PRIVATE KEY")
}
