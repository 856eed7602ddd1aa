//! The small value types of the configuration, each with an error that says what to write.

use std::{fmt, time::Duration};

use chrono_tz::Tz;
use serde::{Deserialize, Deserializer, de::Error};
use strum::VariantArray;
use url::Url;

use super::schema::OneOrMany;
use crate::network::HostPattern;

const SECONDS_PER_DAY: u64 = 24 * 60 * 60;
const LONGEST_DURATION: Duration = Duration::from_secs(7 * SECONDS_PER_DAY);

/// A spending cap in US dollars, above zero.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(pub(super) f64);

impl Dollars {
    pub fn amount(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        let valid = amount.is_finite() && amount > 0.0;
        valid.then_some(Self(amount)).ok_or("write an amount above 0, such as 10 or 2.5")
    }
}

/// A program and its arguments. No shell reads it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct CommandLine {
    pub program: String,
    pub args: Vec<String>,
}

impl CommandLine {
    /// Splits a line that a person typed into words, with a shell's rules for quotes.
    pub fn typed(line: &str) -> Result<Self, &'static str> {
        // In a path on Windows, a backslash escapes nothing.
        let line = if cfg!(windows) { line.replace('\\', "\\\\") } else { line.to_owned() };
        let words = shlex::split(&line).ok_or("a quote is not closed")?;
        if words.iter().any(|word| ["|", "||", "&&", ";", "<", ">"].contains(&word.as_str())) {
            return Err("no shell reads this command. Put it in a script, or write `sh -c '…'`");
        }
        words.try_into().map_err(|_| "write a program and its arguments")
    }

    pub fn words(&self) -> Vec<&str> {
        std::iter::once(&self.program).chain(&self.args).map(String::as_str).collect()
    }
}

/// As it would be typed into a shell.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shlex::Quoter::new().allow_nul(true).join(self.words()).unwrap_or_default())
    }
}

impl TryFrom<Vec<String>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match words.split_first() {
            Some((program, args)) if !program.trim().is_empty() => {
                Ok(Self { program: program.clone(), args: args.to_vec() })
            }
            _ => Err("write the program and its arguments, such as [\"my-tool\", \"--flag\"]"),
        }
    }
}

/// One of an enum's names, in any letter case.
pub(super) fn keyword<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: VariantArray + fmt::Display + Copy,
{
    parse_keyword(&String::deserialize(from)?).map_err(D::Error::custom)
}

pub fn parse_keyword<T: VariantArray + fmt::Display + Copy>(word: &str) -> Result<T, String> {
    named(word).ok_or_else(|| {
        let names: Vec<_> = T::VARIANTS.iter().map(|name| format!("\"{name}\"")).collect();
        format!("{word:?} is not supported. Use {}", names.join(" or "))
    })
}

pub(super) fn optional_keyword<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: VariantArray + fmt::Display + Copy,
{
    keyword(from).map(Some)
}

pub(super) fn named<T: VariantArray + fmt::Display + Copy>(word: &str) -> Option<T> {
    T::VARIANTS.iter().copied().find(|name| name.to_string().eq_ignore_ascii_case(word.trim()))
}

pub(super) fn seconds<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let seconds = u64::deserialize(from).ok().filter(|n| (1..=SECONDS_PER_DAY).contains(n));
    let advice =
        || D::Error::custom(format!("write a number of seconds from 1 to {SECONDS_PER_DAY}"));
    seconds.map(Duration::from_secs).ok_or_else(advice)
}

pub(super) fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    parse_duration(&String::deserialize(from).unwrap_or_default()).map_err(D::Error::custom)
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    // In lower case, "60M" is minutes rather than months.
    (humantime::parse_duration(&text.to_lowercase()).ok())
        .filter(|duration| !duration.is_zero() && *duration <= LONGEST_DURATION)
        .ok_or("write a duration up to \"7d\", such as \"90s\" or \"1h 30m\"")
}

pub(super) fn zone<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Tz>, D::Error> {
    parse_zone(&String::deserialize(from)?).map_err(D::Error::custom)
}

/// Blank is `None`: the machine's own.
pub fn parse_zone(name: &str) -> Result<Option<Tz>, String> {
    match name.trim() {
        "" => Ok(None),
        trimmed => Tz::from_str_insensitive(&trimmed.replace(' ', "_")).map(Some).map_err(|_| {
            format!(
                "{name:?} is not a time zone. Use an IANA name such as \"Europe/Berlin\", \
                 or \"\" for this machine's"
            )
        }),
    }
}

pub(super) fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(match OneOrMany::deserialize(from)? {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    })
}

pub(super) fn variable_names<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let names: Vec<_> = one_or_many(from)?.iter().map(|name| name.trim().to_owned()).collect();
    let is_name = |name: &String| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    // What was written is not repeated: it may be NAME=secret.
    let advice = "write the names of variables, such as [\"NPM_TOKEN\"], and never their values";
    names.iter().all(is_name).then_some(names).ok_or_else(|| D::Error::custom(advice))
}

pub(super) fn host_patterns<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<HostPattern>, D::Error> {
    one_or_many(from)?.iter().map(|host| host.parse().map_err(D::Error::custom)).collect()
}

/// Shell commands. In a file saved on Windows a script's lines end in CRLF, which no shell accepts.
pub(super) fn commands<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(one_or_many(from)?.iter().map(|command| command.replace("\r\n", "\n")).collect())
}

pub(super) fn tidy_path(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    path.trim_start_matches("./").trim_end_matches('/').to_owned()
}

/// Paths that stay inside a repository.
pub(super) fn inner_paths<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let paths: Vec<_> = one_or_many(from)?.iter().map(|path| tidy_path(path)).collect();
    let is_inner = |path: &String| {
        path.split('/')
            .all(|part| !["", ".", "..", ".git", "~"].contains(&part) && !part.contains([':', '*']))
    };
    let advice =
        "write each path in full from the top of the repository, with no * and no / before it";
    paths.iter().all(is_inner).then_some(paths).ok_or_else(|| D::Error::custom(advice))
}

pub(super) fn percent<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    let percent = u8::deserialize(from).ok().filter(|percent| *percent <= 100);
    percent.ok_or_else(|| D::Error::custom("write a whole number from 0 to 100"))
}

pub(super) fn web_address<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Url>, D::Error> {
    parse_web_address(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
}

pub fn parse_web_address(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    };
    Url::parse(text)
        .ok()
        .filter(is_plain)
        .ok_or("write the service's front page, such as \"https://git.example.com\"")
}

pub(super) fn optional_list<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Vec<String>>, D::Error> {
    one_or_many(from).map(Some)
}

pub(super) fn unless_blank<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: TryFrom<String, Error: fmt::Display>,
{
    let text = Some(String::deserialize(from)?.trim().to_owned()).filter(|text| !text.is_empty());
    text.map(T::try_from).transpose().map_err(D::Error::custom)
}

pub(super) fn prose<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let text = unless_blank::<_, String>(from)?
        .ok_or_else(|| D::Error::custom("it is empty. Write a sentence or more"))?;
    Ok(text.replace("\r\n", "\n"))
}
