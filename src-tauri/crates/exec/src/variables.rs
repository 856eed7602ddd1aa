//! The variables that any command in a worktree gets. All others must be asked for.

use crate::environment::{Environment, is_among};

/// A name that ends in `*` stands for all that begin so.
const ORDINARY: &str = "\
    HOME TZ LANGUAGE XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY \
    SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE \
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL";
/// These are ordinary too, but describe this machine. In a container the image has its own.
const OF_THIS_MACHINE: &str = "\
    PATH USER LOGNAME SHELL TERM TMPDIR LANG LC_* XDG_CACHE_HOME XDG_CONFIG_DIRS XDG_DATA_DIRS \
    SSL_CERT_DIR GIT_CONFIG_NOSYSTEM \
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOPATH GOROOT GOMODCACHE JAVA_HOME GRADLE_USER_HOME \
    ANDROID_HOME DOTNET_ROOT NVM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL PYENV_ROOT RBENV_ROOT GEM_HOME \
    SDKMAN_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKROOT DEVELOPER_DIR PKG_CONFIG_PATH \
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH \
    APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES* COMMONPROGRAMFILES* NUMBER_OF_PROCESSORS PROCESSOR_*";

impl Environment {
    /// The variables that any command gets: where tools are, how to reach the network, and where
    /// packages come from.
    #[must_use]
    pub fn ordinary(&self) -> Self {
        let settings = self.package_settings().into_iter();
        let passed = settings.filter_map(|(name, setting)| Some((name, setting.into_value()?)));
        let ordinary =
            Self::default().with_matching(self, ORDINARY).with_matching(self, OF_THIS_MACHINE);
        passed.fold(ordinary, |all, (name, value)| all.with(name, value))
    }

    /// Without what has no meaning on another machine.
    #[must_use]
    pub fn portable(mut self) -> Self {
        self.variables.retain(|name, _| !is_among(&name.to_string_lossy(), OF_THIS_MACHINE));
        self
    }

    /// With all that the login shell exports, for one of the user's own tools.
    #[must_use]
    pub fn with_profile(&self) -> Self {
        let exported = self.profile.iter().flatten().filter(|(name, _)| self.get(name).is_none());
        exported.fold(self.clone(), |all, (name, value)| all.with(name, value))
    }

    /// Adds those of `source` that one of the space-separated `patterns` names.
    #[must_use]
    pub fn with_matching(self, source: &Self, patterns: &str) -> Self {
        let named = source.variables().filter(|(name, _)| is_among(name, patterns));
        named.fold(self, |all, (name, value)| all.with(name, value))
    }

    /// Adds the variables of `pass_env`, which the login shell may have if `source` does not.
    #[must_use]
    pub fn passing(self, source: &Self, names: &[String]) -> Self {
        let found = names.iter().filter_map(|name| Some((name, source.get_or_from_profile(name)?)));
        found.fold(self, |all, (name, value)| all.with(name, value))
    }
}
