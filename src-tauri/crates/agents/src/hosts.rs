//! The hosts that an agent needs: its vendor's, and any base address that the user has given it.

use std::{fs, path::PathBuf};

use nightjar_exec::Environment;
use nightjar_model::network::{AllowReason, AllowedHost, Endpoint, HostPattern, web_addresses_in};

/// Where Gemini CLI sends its usage statistics, which no flag turns off. The sandbox refuses it, and
/// that is no news to anyone.
pub const TELEMETRY_HOST: &str = "play.googleapis.com";

/// How the name of a variable or a setting ends if it gives a model's address.
const ADDRESS_ENDINGS: [&str; 4] = ["BASEURL", "APIBASE", "APIURL", "ENDPOINT"];

/// `vendors` are names. `variables` are the agent's own, and `settings` its files.
pub(crate) fn all(
    vendors: &[String],
    variables: &Environment,
    settings: &[PathBuf],
) -> Vec<AllowedHost> {
    let mut texts: Vec<_> = settings.iter().filter_map(|it| fs::read_to_string(it).ok()).collect();
    texts.extend(variables.variables().map(|(name, value)| format!("{name}={}", value.display())));
    let configured = texts.iter().flat_map(|text| base_addresses(text));
    let vendors = vendors.iter().filter_map(|host| host.parse::<HostPattern>().ok());
    let mut hosts: Vec<_> = configured
        .map(|address| AllowReason::AgentAddress.allowing(address))
        .chain(vendors.map(|host| AllowReason::AgentVendor.allowing(host)))
        .collect();
    hosts.sort();
    hosts.dedup();
    hosts
}

/// Google's Vertex AI, which serves the models of several vendors.
pub(crate) fn vertex_hosts(region: Option<&str>) -> Vec<String> {
    let regional = region.map(|region| format!("{region}-aiplatform.googleapis.com"));
    ["aiplatform.googleapis.com".into(), "oauth2.googleapis.com".into()]
        .into_iter()
        .chain(regional)
        .collect()
}

/// Those in a variable, or in JSON or TOML. The addresses of the user's MCP servers are not among
/// them, because such a server may act outside the sandbox.
fn base_addresses(text: &str) -> Vec<Endpoint> {
    let lines =
        text.lines().filter(|line| !["#", "//"].iter().any(|it| line.trim().starts_with(it)));
    let named = lines.flat_map(|line| line.match_indices("http").map(|(at, _)| line.split_at(at)));
    let addresses = named.filter(|(before, _)| {
        let name = before.replace(|c: char| !c.is_ascii_alphabetic(), "").to_uppercase();
        name.ends_with("OLLAMAHOST") || ADDRESS_ENDINGS.iter().any(|it| name.ends_with(it))
    });
    addresses.filter_map(|(_, address)| web_addresses_in(address).into_iter().next()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_address_is_found_and_no_other() {
        let text = r#"ANTHROPIC_BASE_URL=https://one.test/v1
            base_url = "http://127.0.0.1:11434/v1"
            # base_url = "https://commented.test"
            {"$schema": "https://schema.test", "a": {"baseURL": "https://two.test"}, "url": "http://localhost:1"}"#;
        let found = base_addresses(text).into_iter().map(|it| it.to_string());
        assert_eq!(Vec::from_iter(found), ["one.test:443", "localhost:11434", "two.test:443"]);
    }
}
