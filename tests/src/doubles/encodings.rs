//! Escapes in addresses and in HTML, Basic authentication, and ids.

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;

use super::Request;

impl Request {
    /// The segments with their escapes undone, and without an empty one at the end.
    pub(super) fn plain_path(&self) -> Vec<String> {
        let segments = self.url.path().trim_matches('/').split('/');
        segments.map(|it| percent_decode_str(it).decode_utf8_lossy().into()).collect()
    }

    /// The user and the password of Basic authentication.
    pub(super) fn login(&self) -> Option<(String, String)> {
        let encoded = self.header("authorization").strip_prefix("Basic ")?;
        let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
        pair.split_once(':').map(|(user, password)| (user.into(), password.into()))
    }
}

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The same for the same name.
pub(super) fn guid(name: &str) -> String {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    let hash = hasher.finish();
    format!("{:08x}-7a1c-4e5b-9d3f-{:012x}", hash >> 32, hash & 0xffff_ffff_ffff)
}
