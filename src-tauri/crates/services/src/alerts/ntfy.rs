//! ntfy. Its JSON form is posted to the server itself, and carries text that no header could.

use serde_json::json;
use url::Url;

use super::{AddressError, Outgoing, Request, fitted};

/// A longer message would count as an attachment.
const MAX_MESSAGE_BYTES: usize = 3800;

pub(super) fn request(url: Url, message: &Outgoing<'_>) -> Result<Request, AddressError> {
    let (server, topic) = server_and_topic(url)?;
    let alert = &message.content.alert;
    let body = json!({
        "topic": topic,
        "title": alert.title,
        "message": fitted(&alert.body, MAX_MESSAGE_BYTES, str::len, String::from),
        "click": message.content.url,
        // A second message with this id takes the place of the first on the phone.
        "sequence_id": message.id,
    });
    Ok(Request { url: server, headers: Vec::new(), body })
}

pub(super) fn server_and_topic(mut url: Url) -> Result<(Url, String), AddressError> {
    let path = url.path().trim_end_matches('/').to_owned();
    let (folder, topic) = path.rsplit_once('/').ok_or(AddressError::NoTopic)?;
    url.set_path(&format!("{folder}/"));
    Ok((url, topic.to_owned()))
}
