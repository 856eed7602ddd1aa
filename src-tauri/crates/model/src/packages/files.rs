//! Rewrites a package manager's settings file for a sandbox. The copy names the same registries,
//! but none of the user's folders, no proxy other than Nightjar's, and usually no login.

use regex::Regex;
use serde_json::Value;

use super::setting::{PackageSetting, names_a_login, without_logins};
use crate::text::without_bom;

/// Elements of Maven's and NuGet's settings that hold logins.
const XML_LOGINS: [&str; 4] =
    ["servers", "packageSourceCredentials", "apikeys", "clientCertificates"];
/// Tables of Composer's settings whose keys are hosts, and whose values are logins.
const LOGIN_TABLE_ENDINGS: [&str; 4] = ["-OAUTH", "-TOKEN", "BEARER", "HTTP-BASIC"];
/// Gradle's own properties. The rest are named by the user, so a login could be called anything.
const GRADLE_PREFIXES: [&str; 4] = ["org.gradle.", "systemProp.", "kotlin.", "android."];
const MISE_TABLES: [&str; 4] = ["tools", "settings", "plugins", "alias"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingsFormat {
    /// Lines of `name=value` or `name value`, perhaps in sections.
    Lines,
    GradleProperties,
    Toml,
    /// TOML whose other tables hold the user's variables and tasks.
    Mise,
    Yaml,
    Json,
    Xml,
    /// Code, from which nothing can be taken out.
    Script,
    /// It holds logins and nothing else.
    OnlyLogins,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Logins {
    Withheld,
    /// Only for set-up on the untouched base.
    Given,
}

impl SettingsFormat {
    /// `None` if the file is withheld whole, as it is when it cannot be read.
    pub fn rewrite(self, text: &str, logins: Logins) -> Option<String> {
        let text = without_bom(text);
        let is_given = logins == Logins::Given;
        match self {
            Self::Lines | Self::GradleProperties => Some(self.rewrite_lines(text, logins)),
            Self::Toml => toml::to_string(&table(toml::from_str(text).ok()?, logins)).ok(),
            Self::Mise => {
                let mut tables: toml::Table = toml::from_str(text).ok()?;
                tables.retain(|name, _| MISE_TABLES.contains(&name));
                Self::Toml.rewrite(&tables.to_string(), logins)
            }
            Self::Json => Some(table(serde_json::from_str(text).ok()?, logins).to_string()),
            Self::Yaml => {
                serde_yaml_ng::to_string(&table(serde_yaml_ng::from_str(text).ok()?, logins)).ok()
            }
            Self::Xml => Some(xml(text, logins)),
            Self::Script => {
                let has_login = names_a_login(&text.to_uppercase()) || without_logins(text) != text;
                (is_given || !has_login).then(|| text.to_owned())
            }
            Self::OnlyLogins => is_given.then(|| text.to_owned()),
        }
    }

    fn rewrite_lines(self, text: &str, logins: Logins) -> String {
        let mut kept = String::new();
        let mut name = "";
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let content = line.trim();
            let is_continuation = line.starts_with([' ', '\t'])
                && content.split('=').next().is_some_and(|it| it == content || it.contains("://"));
            let value = match content.split_once('=').or(content.split_once([' ', '\t'])) {
                _ if content.is_empty() || content.starts_with('[') => {
                    kept.extend([line, "\n"]);
                    continue;
                }
                Some((before, value)) if !is_continuation => {
                    name = before.trim();
                    value.trim()
                }
                _ => content,
            };
            let is_users_own = self == Self::GradleProperties
                && !GRADLE_PREFIXES.iter().any(|it| name.starts_with(it))
                && !value.starts_with("http");
            if let Some(new) = rewrite_value(name, value, logins)
                && (logins == Logins::Given || !is_users_own)
            {
                let start = line.trim_end().strip_suffix(value).unwrap_or_default();
                kept.extend([start, &new, "\n"]);
            }
        }
        kept
    }
}

/// `None` if the setting is left out.
fn rewrite_value(name: &str, value: &str, logins: Logins) -> Option<String> {
    // In npm's `@auth0:registry`, only the end says what the setting is.
    let name = name.trim_end_matches(':').rsplit(':').next().unwrap_or(name).to_uppercase();
    if name.contains("PROXY") && !name.starts_with("GO") {
        return None;
    }
    let is_bundler_login =
        name.starts_with("BUNDLE_") && name.contains("__") && !name.contains("MIRROR__");
    let name = name.replace("LOCALREPOSITORY", "DIR");
    match PackageSetting::of(&name, value) {
        PackageSetting::WithheldFolder => None,
        _ if logins == Logins::Given => Some(value.to_owned()),
        _ if is_bundler_login => None,
        setting => setting.into_value(),
    }
}

fn table(value: Value, logins: Logins) -> Value {
    tree("", value, logins).unwrap_or_default()
}

fn tree(name: &str, value: Value, logins: Logins) -> Option<Value> {
    let upper = name.to_uppercase();
    let is_login_table = LOGIN_TABLE_ENDINGS.iter().any(|it| upper.ends_with(it));
    match value {
        Value::Object(_) if upper.contains("PROXY") => None,
        Value::Object(_) if is_login_table && logins == Logins::Withheld => None,
        Value::Object(fields) => {
            let rewrite = |(name, it): (String, _)| Some((name.clone(), tree(&name, it, logins)?));
            Some(Value::Object(fields.into_iter().filter_map(rewrite).collect()))
        }
        Value::Array(items) => {
            let was_empty = items.is_empty();
            let items: Vec<_> = items.into_iter().filter_map(|it| tree(name, it, logins)).collect();
            (was_empty || !items.is_empty()).then_some(Value::Array(items))
        }
        Value::String(text) => rewrite_value(name, &text, logins).map(Value::String),
        other => rewrite_value(name, "", logins).map(|_| other),
    }
}

fn xml(text: &str, logins: Logins) -> String {
    let pattern = |text: &str| Regex::new(text).expect("the pattern is valid");
    let element = |name: &str| format!("<{name}\\b[^>/]*>.*?</{name}\\s*>");
    let mut unwanted = vec!["<!--.*?-->".into(), element("proxies")];
    // Their addresses are names, and would otherwise be taken for registries.
    unwanted.push(r#"\s(xmlns(:\w+)?|xsi:\w+)\s*=\s*("[^"]*"|'[^']*')"#.into());
    if logins == Logins::Withheld {
        unwanted.extend(XML_LOGINS.map(element));
    }
    let text = pattern(&format!("(?si){}", unwanted.join("|"))).replace_all(text, "");
    let setting =
        pattern(r#"<([\w.-]+)>([^<]+)</[\w.-]+>|<add\s+key="([^"]*)"\s+value="([^"]*)"[^>]*/>"#);
    let rewritten = setting.replace_all(&text, |found: &regex::Captures<'_>| {
        let (whole, [name, value]) = found.extract();
        rewrite_value(name, value, logins).map_or_else(String::new, |it| whole.replace(value, &it))
    });
    rewritten.into_owned()
}

/// The entries of a `.netrc` for the hosts that are `wanted`. The rest may be a forge's.
pub fn netrc_for(text: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    let lines = without_bom(text).lines().filter(|line| !line.trim_start().starts_with('#'));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    let entries = words.chunk_by(|_, next| !["machine", "default", "macdef"].contains(next));
    let wanted = entries.filter(|it| matches!(it, ["machine", host, ..] if is_wanted(host)));
    wanted.map(|entry| entry.join(" ") + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::{SettingsFormat::*, *};
    use crate::network::web_addresses_in;

    /// Each names the registry `mirror.test`, a login `SECRET`, and something `unwanted`.
    const FILES: [(SettingsFormat, &str); 11] = [
        (
            Lines,
            "\u{feff}@auth0:registry=https://mirror.test/\r\n//mirror.test/:_authToken=SECRET\r\n\
             ; https://unwanted.test\r\nhttps-proxy = http://unwanted.test\r\ncache=/unwanted\r\n",
        ),
        (
            Lines,
            "[global]\nextra-index-url =\n    https://me:SECRET@mirror.test/simple\n\
             cache-dir: /unwanted\n  password = SECRET\n",
        ),
        (Lines, "registry \"https://mirror.test\"\n\"//mirror.test/:_authToken\" SECRET\n"),
        (Lines, "GOPROXY=https://SECRET@mirror.test,direct\nGOMODCACHE=/unwanted\n"),
        (
            GradleProperties,
            "url=https://mirror.test\nmine=SECRET\nsystemProp.http.proxyHost=unwanted",
        ),
        (
            Toml,
            "[build]\ntarget-dir = '/unwanted'\n[registries]\n\
             authy = { index = 'sparse+https://mirror.test/', token = '''\nSECRET''' }",
        ),
        (
            Yaml,
            "httpProxy: http://unwanted.test\nnpmScopes:\n  acme:\n    \
             npmRegistryServer: https://mirror.test\n    npmAuthToken: >\n      SECRET\n",
        ),
        (Yaml, "BUNDLE_MIRROR__ALL: https://mirror.test\nBUNDLE_GEMS__ACME__TEST: SECRET\n"),
        (
            Json,
            r#"{"config": {"github-oauth": {"a.test": "SECRET"}},
                "repositories": [{"url": "https://mirror.test"}]}"#,
        ),
        (
            Xml,
            "<settings xmlns=\"http://unwanted.test\"><localRepository>/unwanted</localRepository>\
             <servers>\n<server><value>SECRET</value></server>\n</servers><!-- http://unwanted.test -->\
             <proxies><host>unwanted</host></proxies><gpg.passphrase>SECRET</gpg.passphrase>\
             <mirror><url>https://mirror.test/maven</url></mirror></settings>",
        ),
        (
            Xml,
            "<add key=\"corp\" value=\"https://mirror.test\" /><packageSourceCredentials>\
             <corp><add key=\"x\" value=\"SECRET\" /></corp></packageSourceCredentials>",
        ),
    ];

    #[test]
    fn the_registry_arrives_and_the_login_only_when_it_is_given() {
        for (format, text) in FILES {
            for logins in [Logins::Withheld, Logins::Given] {
                let new = format.rewrite(text, logins).unwrap();
                let hosts = web_addresses_in(&new).into_iter().map(|it| it.host().to_owned());
                assert_eq!(Vec::from_iter(hosts), ["mirror.test"], "{new}");
                assert_eq!(new.contains("SECRET"), logins == Logins::Given, "{new}");
                assert!(!new.contains("unwanted"), "{new}");
            }
        }
    }

    #[test]
    fn what_cannot_be_told_apart_is_withheld_whole() {
        assert_eq!(Toml.rewrite("token = 'SECRET", Logins::Withheld), None);
        let mise = Mise.rewrite("env.PAT = 'SECRET'\ntools.node = '22'", Logins::Given).unwrap();
        assert!(mise.contains("node") && !mise.contains("SECRET"), "{mise}");
        assert_eq!(Script.rewrite("credentials { password 'SECRET' }", Logins::Withheld), None);
        assert!(Script.rewrite("maven { url 'https://mirror.test' }", Logins::Withheld).is_some());
    }

    #[test]
    fn a_netrc_gives_up_only_the_entries_of_registries() {
        let text = "machine forge.test login a password b\r\nmachine mirror.test\n login c\n \
                    password d\ndefault login e password f";
        let kept = netrc_for(text, |host| host == "mirror.test");
        assert_eq!(kept, "machine mirror.test login c password d\n");
    }
}
