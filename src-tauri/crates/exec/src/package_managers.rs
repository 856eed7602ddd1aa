//! The variables that set up package managers, as behind a company's mirror. They are passed on,
//! except for logins, and for folders that belong to the user's own builds.

use std::{collections::BTreeMap, path::PathBuf};

use crate::environment::{Environment, is_among};

/// A name that ends in `*` stands for all that begin so. Bundler's are named one by one, because
/// it keeps a login under the bare name of a host.
const SETTINGS: &str = "\
    PIP_* PIPENV_* UV_* POETRY_* PDM_PYPI_* CONDA_CHANNEL* CONDA_DEFAULT_CHANNELS CONDA_SSL_VERIFY \
    NPM_CONFIG_* PNPM_CONFIG_* YARN_* BUN_CONFIG_* COREPACK_* NVM_NODEJS_ORG_MIRROR \
    CARGO_REGISTRIES_* CARGO_REGISTRY_* CARGO_HTTP_* CARGO_NET_* RUSTUP_DIST_SERVER RUSTUP_UPDATE_ROOT \
    GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOFLAGS GOTOOLCHAIN \
    BUNDLE_MIRROR__* BUNDLE_SSL_CA_CERT MAVEN_OPTS MAVEN_ARGS MVNW_* GRADLE_OPTS \
    COMPOSER_AUTH COMPOSER_CAFILE HEX_* PUB_HOSTED_URL";
/// Anywhere in a name, or in the name of an option in a value.
const LOGIN_SIGNS: [&str; 9] =
    ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "USERNAME", "LOGIN", "CLIENT_CERT"];
/// The last word of the name of a folder, to which a run must not write.
const FOLDER_WORDS: [&str; 11] = [
    "DIR",
    "FOLDER",
    "PATH",
    "HOME",
    "CACHE",
    "PREFIX",
    "TARGET",
    "ROOT",
    "DIRECTORY",
    "ENVIRONMENT",
    "UV_PROJECT",
];

/// What becomes of one of these variables.
#[derive(Debug, PartialEq, Eq)]
pub enum PackageSetting {
    Passed(String),
    /// An address is passed without the login in it. If it were withheld, packages of the same
    /// names would be installed from the public registry.
    PassedWithoutLogin(String),
    WithheldLogin,
    WithheldFolder,
}

impl PackageSetting {
    fn of(name: &str, value: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let address = without_logins(value);
        if names_a_login(&name) || holds_a_login(&address) {
            Self::WithheldLogin
        } else if is_folder(&name, value) {
            Self::WithheldFolder
        } else if address == value {
            Self::Passed(address)
        } else {
            Self::PassedWithoutLogin(address)
        }
    }

    pub(crate) fn into_value(self) -> Option<String> {
        match self {
            Self::Passed(value) | Self::PassedWithoutLogin(value) => Some(value),
            Self::WithheldLogin | Self::WithheldFolder => None,
        }
    }
}

impl Environment {
    /// The package managers' variables that are set here, or else by the login shell.
    pub fn package_settings(&self) -> BTreeMap<&str, PackageSetting> {
        let exported = self.profile.iter().flatten().map(|(name, value)| (&**name, &**value));
        let own = self.variables().filter_map(|(name, value)| Some((name, value.to_str()?)));
        let settings = exported.chain(own).filter(|(name, _)| is_among(name, SETTINGS));
        settings.map(|(name, value)| (name, PackageSetting::of(name, value))).collect()
    }
}

/// The settings files of package managers, which may hold tokens. Installs need them, so they
/// cannot be hidden, and what is in them can only be kept from being published.
pub fn files_with_tokens(user: &Environment) -> impl Iterator<Item = PathBuf> + use<> {
    let in_home = [".npmrc", ".yarnrc.yml", ".bundle/config", ".gradle/gradle.properties"];
    let variables = ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE"];
    let named = variables.map(|name| user.get_or_from_profile(name).map(PathBuf::from));
    in_home.map(|name| user.home().join(name)).into_iter().chain(named.into_iter().flatten())
}

fn names_a_login(upper_name: &str) -> bool {
    LOGIN_SIGNS.iter().any(|sign| upper_name.contains(sign))
        || ["_IDENT", "_OTP"].iter().any(|ending| upper_name.ends_with(ending))
}

/// Whether there is a login in `value`, as in `me:secret@proxy`, `?sig=secret` or
/// `-Dhttps.proxyPassword=secret`. In npm's `/@scope` and `@scope` the `@` begins a word.
fn holds_a_login(value: &str) -> bool {
    let has_user = value.match_indices('@').any(|(at, _)| {
        value[..at].chars().next_back().is_some_and(|before| !"/ ,".contains(before))
    });
    let mut options = value.split_whitespace().filter_map(|word| word.split_once('='));
    has_user || options.any(|(name, _)| name.contains('?') || names_a_login(&name.to_uppercase()))
}

/// `value` without the `user:password@` of each address in it.
fn without_logins(value: &str) -> String {
    let parts = value.split("://").enumerate().map(|(index, part)| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        authority.rfind('@').filter(|_| index > 0).map_or(part, |at| &part[at + 1..])
    });
    parts.collect::<Vec<_>>().join("://")
}

/// Whether the variable names a folder. A name may end like a folder's and yet hold an address, or
/// the certificates that a mirror needs.
fn is_folder(upper_name: &str, value: &str) -> bool {
    FOLDER_WORDS.iter().any(|word| upper_name.ends_with(word))
        && value.contains(['/', '\\'])
        && !value.contains("://")
        && !["CERT", "CA_FILE"].iter().any(|word| upper_name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_arrives_and_a_login_or_a_folder_does_not() {
        let same = Some("the same");
        for (name, value, expected) in [
            ("PIP_INDEX_URL", "https://mirror.test/simple", same),
            ("PIP_CERT", "/etc/company.pem", same),
            ("PIP_NO_CACHE_DIR", "1", same),
            ("UV_DEFAULT_INDEX", "corp=https://mirror.test/simple", same),
            ("npm_config_registry", "https://mirror.test/@acme/", same),
            ("NPM_CONFIG_USERCONFIG", "/home/me/work.npmrc", same),
            ("YARN_HTTPS_CA_FILE_PATH", "/etc/company.pem", same),
            ("RUSTUP_UPDATE_ROOT", "https://mirror.test/rustup", same),
            ("GOPRIVATE", "*.acme.test", same),
            ("PIP_INDEX_URL", "https://me:p@ss@mirror.test/a", Some("https://mirror.test/a")),
            ("GOPROXY", "https://a.test,https://t@b.test", Some("https://a.test,https://b.test")),
            ("PIP_INDEX_URL", "https://me:pa/ss@mirror.test/simple", None),
            ("PIP_PROXY", "me:secret@proxy.test:3128", None),
            ("PIP_FIND_LINKS", "https://files.test/wheels?sig=secret", None),
            ("MAVEN_OPTS", "-Xmx1g -Dhttps.proxyPassword=secret", None),
            ("npm_config_//mirror.test/:_authToken", "secret", None),
            ("UV_INDEX_CORP_PASSWORD", "secret", None),
            ("POETRY_PYPI_TOKEN_PYPI", "secret", None),
            ("CARGO_REGISTRIES_CORP_TOKEN", "secret", None),
            ("YARN_NPM_AUTH_IDENT", "me:secret", None),
            ("BUNDLE_GEMS__ACME__TEST", "me:secret", None),
            ("npm_config_local_prefix", "/home/me/checkout", None),
            ("UV_PROJECT_ENVIRONMENT", "/home/me/checkout/.venv", None),
        ] {
            let passed = Environment::default().with(name, value).ordinary();
            let expected = if expected == same { Some(value) } else { expected };
            assert_eq!(passed.get(name).and_then(|it| it.to_str()), expected, "{name}={value}");
        }
    }

    #[test]
    fn the_login_shells_settings_arrive_unless_nightjar_has_its_own() {
        let mut user = Environment::default().with("PIP_CERT", "own");
        let exported = [("PIP_CERT", "shell"), ("GOPROXY", "shell"), ("EDITOR", "shell")];
        user.profile = Some(exported.map(|(name, value)| (name.into(), value.into())).into());
        let passed = user.ordinary();
        let passed: Vec<_> = passed.variables().collect();
        assert_eq!(passed, [("GOPROXY", "shell".as_ref()), ("PIP_CERT", "own".as_ref())]);
    }
}
