//! Whether an installed agent is new enough for the flags that Nightjar starts it with.

use std::fmt;

/// Major, minor and patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u32, pub u32, pub u32);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "version {found} is too old, as Nightjar needs {minimum} or later. Update it with `npm install -g {npm_package}@latest`, or in the way that you installed it"
)]
pub struct TooOld {
    found: Version,
    minimum: Version,
    npm_package: &'static str,
}

impl Version {
    /// The first version in `text`. A build from source calls itself 0.0.0, which tells nothing.
    fn find(text: &str) -> Option<Self> {
        let parse = |word: &str| {
            let mut numbers = word.split('.').map(|number| number.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
        };
        let mut words = text.split(|it: char| !it.is_ascii_digit() && it != '.');
        words.find_map(parse).filter(|version| *version != Self(0, 0, 0))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl TooOld {
    /// Compares `printed`, the agent's answer to `--version`. One that names no version passes.
    pub(crate) fn of(printed: &str, minimum: Version, npm_package: &'static str) -> Option<Self> {
        let found = Version::find(printed)?;
        (found < minimum).then_some(Self { found, minimum, npm_package })
    }
}
