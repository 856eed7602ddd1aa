//! Which hosts a sandboxed command may reach.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::{Host, Url};

const LOCALHOST: &str = "localhost";
const WEB_PORTS: [u16; 2] = [80, 443];
/// The longest that the name system allows.
const MAX_NAME_BYTES: usize = 253;

/// A host and a port that a command asks for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    /// In lower case and in ASCII. `127.0.0.1` and `[::1]` are written `localhost`.
    host: String,
    pub port: u16,
}

impl Endpoint {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: normalized(host)?, port })
    }

    pub fn on_localhost(port: u16) -> Self {
        Self { host: LOCALHOST.into(), port }
    }

    pub fn of(url: &Url) -> Option<Self> {
        Self::new(url.host_str()?, url.port_or_known_default()?)
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// Its addresses, if they are known without asking a name server.
    pub fn literal_addresses(&self) -> Option<Vec<IpAddr>> {
        if self.host == LOCALHOST {
            return Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        }
        self.host.trim_matches(['[', ']']).parse().ok().map(|address| vec![address])
    }

    /// The entry of `allow_hosts` that would admit it.
    pub fn pattern(&self) -> HostPattern {
        let needs_port = self.host == LOCALHOST || !WEB_PORTS.contains(&self.port);
        HostPattern { port: needs_port.then_some(self.port), ..self.clone().into() }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// One spelling for each host, so that `0x7f.1` cannot pass for something other than `localhost`.
fn normalized(host: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    match Host::parse(host.strip_suffix('.').unwrap_or(host)).ok()? {
        Host::Ipv4(Ipv4Addr::LOCALHOST) | Host::Ipv6(Ipv6Addr::LOCALHOST) => Some(LOCALHOST.into()),
        Host::Domain(name) => {
            (name.len() <= MAX_NAME_BYTES && name.chars().all(is_plain)).then_some(name)
        }
        address => Some(address.to_string()),
    }
}

/// An entry of `allow_hosts`: `api.example.com`, `*.example.org` or `localhost:5432`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(try_from = "String", into = "String")]
#[ts(type = "string")]
pub struct HostPattern {
    host: String,
    /// Whether it stands for the names below `host`, and not for `host` itself.
    is_wildcard: bool,
    /// `None` is any.
    port: Option<u16>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostPatternError {
    #[error("write a host such as \"api.example.com\", \"*.example.org\" or \"localhost:5432\"")]
    Malformed,
    #[error("write the port too, as in \"localhost:5432\"")]
    NoPort,
    #[error("to allow every host, set worker.network = \"open\"")]
    Everything,
}

impl HostPattern {
    /// Whether it admits what was asked for, when the proxy noted `blocked`.
    pub fn covers(&self, blocked: &Self) -> bool {
        let asked =
            |port| Endpoint { host: blocked.host.clone(), port: blocked.port.unwrap_or(port) };
        WEB_PORTS.into_iter().all(|port| self.matches(&asked(port)))
    }

    pub fn matches(&self, endpoint: &Endpoint) -> bool {
        let is_host = match endpoint.host.strip_suffix(&self.host) {
            Some(below) if self.is_wildcard => below.ends_with('.'),
            Some(below) => below.is_empty(),
            None => false,
        };
        is_host && self.port.is_none_or(|port| port == endpoint.port)
    }
}

impl From<Endpoint> for HostPattern {
    fn from(Endpoint { host, port }: Endpoint) -> Self {
        Self { host, is_wildcard: false, port: Some(port) }
    }
}

impl FromStr for HostPattern {
    type Err = HostPatternError;

    /// Also takes an address that was pasted whole.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let text = text
            .split_once("://")
            .map_or(text, |(_, rest)| rest.split(['/', '?', '#']).next().unwrap_or_default());
        if text == "*" {
            return Err(HostPatternError::Everything);
        }
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => {
                let port = port.parse().ok().filter(|port| *port > 0);
                (host, Some(port.ok_or(HostPatternError::Malformed)?))
            }
            None => (text, None),
        };
        let below = host.strip_prefix("*.").or(host.strip_prefix('.'));
        let host = normalized(below.unwrap_or(host)).ok_or(HostPatternError::Malformed)?;
        let pattern = Self { host, is_wildcard: below.is_some(), port };
        if pattern.host == LOCALHOST && port.is_none() {
            return Err(HostPatternError::NoPort);
        }
        Ok(pattern)
    }
}

impl TryFrom<String> for HostPattern {
    type Error = HostPatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// Why a host is allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
pub enum AllowReason {
    #[strum(to_string = "named in allow_hosts")]
    Setting,
    #[strum(to_string = "the repository's forge")]
    Forge,
    #[strum(to_string = "in the settings of your package managers")]
    PackageManager,
    #[strum(to_string = "contacted by set-up or the checks on the base branch")]
    Base,
    #[strum(to_string = "the agent's configured address")]
    AgentAddress,
    #[strum(to_string = "the agent's model or login")]
    AgentVendor,
    #[strum(to_string = "Nightjar's own tools")]
    Tools,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
pub struct AllowedHost {
    pub reason: AllowReason,
    pub host: HostPattern,
}

impl AllowReason {
    pub fn allowing(self, host: impl Into<HostPattern>) -> AllowedHost {
        AllowedHost { reason: self, host: host.into() }
    }
}

impl AllowedHost {
    /// Only a name from the user's own settings may lead into their own network. A wildcard covers
    /// names that the user has never seen, so it stops short of the machine itself.
    fn scope(&self) -> AddressScope {
        match self.reason {
            AllowReason::Base | AllowReason::AgentVendor => AddressScope::Public,
            _ if self.host.is_wildcard => AddressScope::Private,
            _ => AddressScope::Local,
        }
    }
}

/// How near to the user an address is. Whatever may reach one scope may reach those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AddressScope {
    Public,
    Private,
    /// This machine, its link, or a cloud's metadata service.
    Local,
}

impl AddressScope {
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(address) => match address.octets() {
                [0 | 127 | 224.., ..] | [169, 254, ..] | [192, 0, 0, _] => Self::Local,
                // The metadata services of Alibaba Cloud and of Azure.
                [100, 100, 100, 200] | [168, 63, 129, 16] => Self::Local,
                [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => {
                    Self::Private
                }
                _ => Self::Public,
            },
            IpAddr::V6(address) => match address.segments() {
                // NAT64 and 6to4 carry an IPv4 address.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                    Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
                }
                // The metadata service of AWS.
                [0xfd00, 0xec2, ..] => Self::Local,
                [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] | [0x64, 0xff9b, 1, ..] => Self::Private,
                [0x2000..=0x3fff, ..] => Self::Public,
                _ => Self::Local,
            },
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct AllowList {
    pub hosts: Vec<AllowedHost>,
    /// Whether every public host is allowed too, as it is for commands on the untouched base.
    pub allows_public: bool,
}

impl AllowList {
    /// The nearest scope that `endpoint` may resolve to. `None` if it is not allowed at all.
    pub fn scope_of(&self, endpoint: &Endpoint) -> Option<AddressScope> {
        let listed = self.hosts.iter().filter(|it| it.host.matches(endpoint));
        let public = self.allows_public.then_some(AddressScope::Public);
        listed.map(AllowedHost::scope).chain(public).max()
    }

    /// The ports of this machine's own loopback that are allowed, in order.
    pub fn localhost_ports(&self) -> Vec<u16> {
        let local = self.hosts.iter().filter(|it| it.scope() == AddressScope::Local);
        let mut ports: Vec<_> =
            local.filter(|it| it.host.host == LOCALHOST).filter_map(|it| it.host.port).collect();
        ports.sort_unstable();
        ports.dedup();
        ports
    }
}

/// Each `http` or `https` address in `text`.
pub fn web_addresses_in(text: &str) -> Vec<Endpoint> {
    let starts = text.match_indices("http").map(|(start, _)| &text[start..]);
    let addresses = starts.filter(|it| it.starts_with("http://") || it.starts_with("https://"));
    let ends = |c: char| c.is_whitespace() || "\"'<>,|`)\\".contains(c);
    addresses.filter_map(|it| Endpoint::of(&it.split(ends).next()?.parse().ok()?)).collect()
}

#[cfg(test)]
mod tests {
    use super::{AddressScope::*, *};

    fn endpoint(text: &str) -> Endpoint {
        Endpoint::of(&format!("https://{text}").parse().unwrap()).unwrap()
    }

    #[test]
    fn an_address_is_public_private_or_local() {
        for (scope, addresses) in [
            (Public, "1.1.1.1 172.15.0.1 172.32.0.1 100.63.0.1 100.128.0.1 2606:4700::1"),
            (Public, "::ffff:1.1.1.1 64:ff9b::1.1.1.1 2002:101:101::"),
            (Private, "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 fd12::1 fec0::1"),
            (Private, "::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:c0a8:101::"),
            (Local, "127.0.0.1 127.9.9.9 0.0.0.0 169.254.169.254 224.0.0.1 255.255.255.255"),
            (Local, "100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254"),
            (Local, ":: ::1 ::127.0.0.1 ::ffff:127.0.0.1 64:ff9b::169.254.169.254 fe80::1 ff02::1"),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(AddressScope::of(address.parse().unwrap()), scope, "{address}");
            }
        }
    }

    #[test]
    fn a_host_is_read_however_it_is_typed() {
        for (typed, expected) in [
            (" API.Example.com. ", "api.example.com"),
            ("https://api.example.com/v1?a=b", "api.example.com"),
            ("http://127.0.0.1:5432/", "localhost:5432"),
            ("[::1]:80", "localhost:80"),
            ("[fd12::1]", "[fd12::1]"),
            (".example.org", "*.example.org"),
            ("*.Bücher.example:8443", "*.xn--bcher-kva.example:8443"),
        ] {
            assert_eq!(typed.parse::<HostPattern>().unwrap().to_string(), expected);
        }
        let error = |typed: &str| typed.parse::<HostPattern>().unwrap_err();
        for typed in ["", "a b", "a.*.com", "*example.com", "a:0", "a:http", "me@a.com", "a/b"] {
            assert_eq!(error(typed), HostPatternError::Malformed, "{typed}");
        }
        assert_eq!(error("127.1"), HostPatternError::NoPort);
        assert_eq!(error("*"), HostPatternError::Everything);
    }

    #[test]
    fn only_the_users_own_settings_lead_into_their_network() {
        let entries = [
            (AllowReason::Setting, "db.corp.test"),
            (AllowReason::Setting, "*.corp.test"),
            (AllowReason::Setting, "localhost:5432"),
            (AllowReason::Base, "registry.test"),
            (AllowReason::Base, "localhost:22"),
            (AllowReason::Forge, "git.test:3000"),
        ];
        let hosts = entries.map(|(why, it)| why.allowing(it.parse::<HostPattern>().unwrap()));
        let list = AllowList { hosts: hosts.into(), allows_public: false };
        for (asked, scope) in [
            ("DB.corp.test.:5432", Some(Local)),
            ("a.b.corp.test", Some(Private)),
            ("corp.test", None),
            ("evilcorp.test", None),
            ("a.corp.test.evil.test", None),
            ("registry.test", Some(Public)),
            ("sub.registry.test", None),
            ("0x7f.1:5432", Some(Local)),
            ("localhost:5433", None),
            ("git.test:3000", Some(Local)),
            ("git.test:22", None),
        ] {
            assert_eq!(list.scope_of(&endpoint(asked)), scope, "{asked}");
        }
        assert_eq!(list.localhost_ports(), [5432]);
        let on_base = AllowList { allows_public: true, ..list };
        assert_eq!(on_base.scope_of(&endpoint("localhost:5433")), Some(Public));
    }

    #[test]
    fn addresses_are_found_in_any_text() {
        let text =
            "a=sparse+https://one.test/x,http://127.0.0.1:81|<url>https://me:pw@two.test</url>";
        let found = web_addresses_in(text).into_iter().map(|it| it.pattern().to_string());
        assert_eq!(Vec::from_iter(found), ["one.test", "localhost:81", "two.test"]);
    }
}
