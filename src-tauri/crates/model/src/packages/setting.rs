//! Telling a login, or a folder of the user's own builds, from a setting that a run needs.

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

/// What becomes of one variable, or of one setting in a file.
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
    pub fn of(name: &str, value: &str) -> Self {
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

    pub fn has_login(&self) -> bool {
        matches!(self, Self::PassedWithoutLogin(_) | Self::WithheldLogin)
    }

    pub fn into_value(self) -> Option<String> {
        match self {
            Self::Passed(value) | Self::PassedWithoutLogin(value) => Some(value),
            Self::WithheldLogin | Self::WithheldFolder => None,
        }
    }
}

pub(super) fn names_a_login(upper_name: &str) -> bool {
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
pub(super) fn without_logins(value: &str) -> String {
    let parts = value.split("://").enumerate().map(|(index, part)| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        authority.rfind('@').filter(|_| index > 0).map_or(part, |at| &part[at + 1..])
    });
    parts.collect::<Vec<_>>().join("://")
}

/// Whether the setting names a folder. A name may end like a folder's and yet hold an address,
/// the certificates that a mirror needs, or the headers of Node.js.
fn is_folder(upper_name: &str, value: &str) -> bool {
    FOLDER_WORDS.iter().any(|word| upper_name.ends_with(word))
        && value.contains(['/', '\\'])
        && !value.contains("://")
        && !["CERT", "CA_FILE", "NODEDIR"].iter().any(|word| upper_name.contains(word))
}
