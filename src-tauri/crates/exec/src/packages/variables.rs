//! The variables that set up package managers, as behind a company's mirror. They are passed on,
//! except for logins, and for folders that belong to the user's own builds.

use std::collections::BTreeMap;

use nightjar_model::packages::PackageSetting;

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

impl Environment {
    /// The package managers' variables that are set here, or else by the login shell.
    pub fn package_settings(&self) -> BTreeMap<&str, PackageSetting> {
        let exported = self.profile.iter().flatten().map(|(name, value)| (&**name, &**value));
        let own = self.variables().filter_map(|(name, value)| Some((name, value.to_str()?)));
        let settings = exported.chain(own).filter(|(name, _)| is_among(name, SETTINGS));
        settings.map(|(name, value)| (name, PackageSetting::of(name, value))).collect()
    }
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
