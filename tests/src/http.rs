//! An HTTP client for the tests, which refuses any address but loopback.

use std::sync::LazyLock;

pub use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value;

static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    let patient = Client::builder().timeout(std::time::Duration::from_secs(120));
    patient.no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap()
});

pub fn request(method: Method, url: &str) -> RequestBuilder {
    assert!(url.starts_with("http://127.0.0.1:"), "tests stay on loopback: {url}");
    CLIENT.request(method, url)
}

pub fn get(url: &str) -> RequestBuilder {
    request(Method::GET, url)
}

/// The status, and the body if it is JSON.
pub fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().unwrap();
    (response.status().as_u16(), response.json().unwrap_or_default())
}
