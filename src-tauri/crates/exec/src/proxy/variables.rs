//! The variables that send a command's requests to its proxy.

use crate::environment::{Environment, is_among};

/// The user's own proxy is out of reach from inside, and its address may hold a login.
const USERS_OWN: &str = "\
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY PIP_PROXY CARGO_HTTP_PROXY \
    NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY";
const NAMES: [&str; 8] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "YARN_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
];
/// Servers that a command starts are reached directly.
const DIRECT: &str = "localhost,127.0.0.1,0.0.0.0,::1";

pub(crate) fn without_users_proxy(environment: Environment) -> Environment {
    let names = environment.variables().map(|(name, _)| name.to_owned());
    let names: Vec<_> = names.filter(|name| is_among(name, USERS_OWN)).collect();
    environment.without(names)
}

pub(crate) fn with_proxy(environment: Environment, port: u16) -> Environment {
    let address = format!("http://127.0.0.1:{port}");
    // Java reads none of the usual variables, and Maven heeds Java's settings only when asked.
    let java = format!(
        "{} -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port} \
         -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={port} \
         -Daether.connector.http.useSystemProperties=true",
        environment.get("JAVA_TOOL_OPTIONS").unwrap_or_default().display()
    );
    NAMES
        .into_iter()
        .fold(without_users_proxy(environment), |all, name| all.with(name, &address))
        .with("NO_PROXY", DIRECT)
        .with("no_proxy", DIRECT)
        .with("NODE_USE_ENV_PROXY", "1")
        .with("JAVA_TOOL_OPTIONS", java.trim_start())
}
