//! Values that must appear in nothing that Nightjar writes or publishes.

mod encoding;

use std::{cell::LazyCell, collections::BTreeMap, fmt, iter, ops::Range};

use memchr::memmem;
use serde_json::Value;
use strum::VariantArray;

use crate::text::without_bom;
use encoding::Encoding;

/// A shorter value, such as the password `postgres`, turns up in honest text too.
const MIN_BYTES: usize = 12;
const MIN_TOKEN_BYTES: usize = 20;
const MASK: &str = "[secret]";
const TELLING_WORDS: [&str; 7] =
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "PRIVATE"];
const TEMPLATE_ENDINGS: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];

#[derive(Clone, Default)]
pub struct Secrets(BTreeMap<String, Secret>);

#[derive(Clone)]
struct Secret {
    /// What a message may call it.
    name: String,
    encoded: Vec<(Encoding, Vec<u8>)>,
}

/// Finds the places of an encoded secret in a text.
type Search = fn(&[u8], &[u8]) -> Vec<Range<usize>>;

/// A secret in a text.
pub struct Found<'a> {
    pub name: &'a str,
    pub value: &'a str,
    /// The bytes that hold it, in whichever form.
    pub place: Range<usize>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} secrets", self.0.len())
    }
}

impl Secrets {
    /// Output arrives line by line, so each line of a value is a secret of its own.
    pub fn add(&mut self, name: &str, value: &str) {
        let lines = value.lines().map(str::trim);
        let telling = lines.filter(|line| line.len() >= MIN_BYTES && !line.starts_with("-----"));
        for line in telling {
            let forms = |how: &Encoding| iter::repeat(*how).zip(how.forms_of(line));
            self.0.entry(line.to_owned()).or_insert_with(|| Secret {
                name: name.to_owned(),
                encoded: Encoding::VARIANTS.iter().flat_map(forms).collect(),
            });
        }
    }

    /// Adds `value` if `name` says that it is a secret, or it is an address with a password.
    pub fn consider(&mut self, name: &str, value: &str) {
        let upper = name.to_uppercase();
        let is_harmless = ["PUBLIC", "GIT_CONFIG_KEY"].iter().any(|word| upper.contains(word))
            || value.starts_with(['/', '~']);
        let is_telling =
            TELLING_WORDS.iter().any(|word| upper.contains(word)) || upper.ends_with("_AUTH");
        match url::Url::parse(value).ok().filter(url::Url::has_host) {
            Some(address) => self.add(name, address.password().unwrap_or_default()),
            None if is_telling && !is_harmless => self.add(name, value),
            None => {}
        }
    }

    /// Considers a private key, a bare one, each value of a JSON file, or each line of the form
    /// `NAME=value` or `name: value`.
    pub fn consider_file(&mut self, text: &str) {
        let text = without_bom(text);
        if let Ok(json) = serde_json::from_str(text) {
            return self.consider_json("", &json);
        }
        let is_bare = !text.trim().trim_end_matches('=').contains([' ', '\n', '=', ':']);
        let key =
            text.split_once("PRIVATE KEY-----").and_then(|(_, rest)| rest.split("-----").next());
        self.add("a key file", key.or(is_bare.then_some(text)).unwrap_or_default());
        for (name, value) in text
            .lines()
            .flat_map(|line| line.split_once('=').into_iter().chain(line.split_once(": ")))
        {
            let name = name.split_whitespace().last().unwrap_or_default();
            let value = value.split(" #").next().unwrap_or_default();
            self.consider(name, value.trim().trim_matches(['"', '\'']));
        }
    }

    /// Considers an agent's settings. Those also name variables, models and commands under such keys
    /// as `env_key`, so only a value that looks like a token counts.
    pub fn consider_settings(&mut self, text: &str) {
        let mut all = Self::default();
        all.consider_file(text);
        all.consider_json("", &toml::from_str(without_bom(text)).unwrap_or_default());
        let is_token = |value: &str| {
            value.len() >= MIN_TOKEN_BYTES
                && value.contains(char::is_numeric)
                && !value.contains([' ', '{', '$'])
        };
        self.0.extend(all.0.into_iter().filter(|(value, _)| is_token(value)));
    }

    fn consider_json(&mut self, name: &str, json: &Value) {
        match json {
            // What opencode calls its tokens.
            Value::String(value) if ["access", "refresh"].contains(&name) => self.add(name, value),
            Value::String(value) if let Some(token) = value.strip_prefix("Bearer ") => {
                self.add(name, token)
            }
            Value::String(value) => self.consider(name, value),
            Value::Object(fields) => {
                fields.iter().for_each(|(name, it)| self.consider_json(name, it))
            }
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn mask(&self, text: &str) -> String {
        // Output arrives line by line, so a piece of a wrapped secret is enough.
        let found = self.search(text.as_bytes(), encoding::pieces);
        let mut places: Vec<_> = found.into_iter().map(|it| it.place).collect();
        places.sort_by_key(|place| place.start);
        let mut masked = Vec::new();
        let mut done = 0;
        for place in places {
            // One secret may be part of another.
            if place.start >= done {
                masked.extend([&text.as_bytes()[done..place.start], MASK.as_bytes()]);
            }
            done = done.max(place.end);
        }
        masked.push(&text.as_bytes()[done..]);
        String::from_utf8_lossy(&masked.concat()).into_owned()
    }

    /// Each that `text` holds as it stands, or in base64, hex or URL encoding.
    pub fn found_in(&self, text: &[u8]) -> Vec<Found<'_>> {
        self.search(text, encoding::wholes)
    }

    fn search(&self, text: &[u8], in_base64_and_hex: Search) -> Vec<Found<'_>> {
        let mut found = Vec::new();
        for (value, Secret { name, .. }) in &self.0 {
            let places = memmem::find_iter(text, value).map(|start| start..start + value.len());
            found.extend(places.map(|place| Found { name, value, place }));
        }
        if text.len() >= MIN_BYTES && !self.is_empty() {
            found.extend(self.found_as(Encoding::Url, text, encoding::wholes));
            found.extend(self.found_as(Encoding::Base64, text, in_base64_and_hex));
            found.extend(self.found_as(Encoding::Hex, text, in_base64_and_hex));
        }
        found
    }

    fn found_as(&self, how: Encoding, text: &[u8], search: Search) -> Vec<Found<'_>> {
        let simplified: Vec<_> = how.simplified(text).map(|(byte, _)| byte).collect();
        // It is as long as the text, and hardly ever needed.
        let starts = LazyCell::new(|| Vec::from_iter(how.simplified(text).map(|(_, it)| it.start)));
        let mut found = Vec::new();
        for (value, Secret { name, encoded }) in &self.0 {
            for (_, form) in encoded.iter().filter(|(it, _)| *it == how) {
                found.extend(search(form, &simplified).into_iter().map(|place| {
                    let last = starts[place.end - 1];
                    let length = how.simplified(&text[last..]).next().map_or(1, |(_, it)| it.end);
                    Found { name, value, place: starts[place.start]..last + length }
                }));
            }
        }
        found
    }
}

/// `.env`, `.env.local` and the like, but not `.env.example`.
pub fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_template = TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    name == ".env" || (name.starts_with(".env.") && !is_template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_up_its_secrets_however_it_is_saved() {
        let mut secrets = Secrets::default();
        secrets.consider_file(
            "\u{feff}api_key=first-long-value\r\nexport DB_PASSWORD = 'second-long-value' # live\r\n\
             DB=postgres://me:third-long-value@db/app\nPASSWORD=postgres\nREGION=far-away-region-1\n",
        );
        secrets.consider_file(r#"{"login": {"accessToken": "first-long-value-and-more"}}"#);
        let text = "first-long-value-and-more first-long-value second-long-value third-long-value \
                    postgres far-away-region-1";
        assert_eq!(
            secrets.mask(text),
            "[secret] [secret] [secret] [secret] postgres far-away-region-1"
        );
        assert!(!format!("{secrets:?}").contains("value"));
    }

    #[test]
    fn a_key_is_known_in_pem_in_yaml_and_bare() {
        for file in [
            "-----BEGIN PRIVATE KEY-----\r\nMIIEvQIBADANBgkq\r\n-----END PRIVATE KEY-----",
            "db:\n  password: MIIEvQIBADANBgkq",
            "MIIEvQIBADANBgkq\n",
        ] {
            let mut secrets = Secrets::default();
            secrets.consider_file(file);
            assert_eq!(secrets.mask("a MIIEvQIBADANBgkq"), "a [secret]", "{file}");
        }
    }

    #[test]
    fn a_secret_is_known_however_it_is_encoded() {
        use base64::{
            Engine,
            engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
        };
        let value = "ké?y>>~ a+b/c=%41???&~~~~";
        let mut secrets = Secrets::default();
        secrets.add("KEY", value);
        let in_url =
            |text: &str| String::from_iter(url::form_urlencoded::byte_serialize(text.as_bytes()));
        let wrapped = |text: String| {
            let lines = text.as_bytes().chunks(10).map(String::from_utf8_lossy);
            Vec::from_iter(lines).join("\r\n> ")
        };
        for before in ["", "a", "me", "me:"] {
            let text = format!("{before}{value}\n");
            for encoded in [
                STANDARD.encode(&text),
                URL_SAFE_NO_PAD.encode(&text),
                wrapped(STANDARD.encode(&text)),
                in_url(&STANDARD.encode(&text)),
                hex::encode(&text),
                wrapped(hex::encode_upper(&text)),
                in_url(&text),
                wrapped(STANDARD.encode(&text)).replace("\r\n> ", "\\n"),
                text.bytes().map(|byte| format!("%{byte:02x}")).collect(),
            ] {
                let masked = secrets.mask(&format!("Café {encoded} 100%"));
                let rest = masked.strip_prefix("Café ").and_then(|it| it.strip_suffix(" 100%"));
                let (start, end) = rest.and_then(|it| it.split_once(MASK)).expect(&encoded);
                assert!(start.len() + end.len() <= 16, "{masked}");
            }
        }
        let other = STANDARD.encode(value.replace('a', "b"));
        assert!(secrets.found_in(other.as_bytes()).is_empty());
    }

    #[test]
    fn each_line_of_a_wrapped_secret_is_masked_by_itself() {
        use base64::{Engine, engine::general_purpose::STANDARD};
        let value = String::from_iter((0..50).map(|number| format!("{number:03}")));
        let mut secrets = Secrets::default();
        secrets.add("KEY", &value);
        for line in STANDARD.encode(format!("KEY={value}\n")).as_bytes().chunks(76) {
            let masked = secrets.mask(str::from_utf8(line).unwrap());
            assert!(masked.contains(MASK) && masked.len() < 16, "{masked}");
        }
        let in_source = String::from_iter(value.bytes().map(|byte| format!("{byte:#x}, ")));
        assert_eq!(secrets.found_in(in_source.as_bytes()).len(), 1);
    }

    #[test]
    fn in_an_agents_settings_only_what_looks_like_a_token_is_a_secret() {
        let mut secrets = Secrets::default();
        secrets.consider_settings(
            "env_key = 'SOME_PROVIDERS_API_KEY'\n[servers.a]\nenv = { GH_TOKEN = 'ghp_0123456789abcdefgh' }\n\
             headers = { Authorization = 'Bearer 0123456789abcdefghijk' }",
        );
        let text = "SOME_PROVIDERS_API_KEY ghp_0123456789abcdefgh 0123456789abcdefghijk";
        assert_eq!(secrets.mask(text), "SOME_PROVIDERS_API_KEY [secret] [secret]");
    }

    #[test]
    fn a_template_is_no_env_file() {
        assert!([".env", "web/.ENV", ".env.local"].into_iter().all(is_env_file));
        assert!(
            ![".env.example", ".envrc", "a.env.ts", ".env/bin/python"].into_iter().any(is_env_file)
        );
    }
}
