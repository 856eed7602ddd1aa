//! Sending to one channel of `[[alerts]]`.

use nightjar_model::{
    alert::{AlertId, AlertKind, PostedAlert},
    alert_messages::{self, Message, NightState},
    config::AlertChannelSettings,
    ids::Revision,
};
use nightjar_services::{
    alerts::{self, Address, Outgoing, SendError, SigningKey},
    http::HttpError,
};
use nightjar_store::StoreError;
use uuid::Uuid;

use crate::{context::Context, credentials::AddressError};

#[derive(Debug, thiserror::Error)]
pub enum ChannelError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Send(#[from] SendError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The name under which the store knows the channel. The desktop's has no colon.
pub(crate) fn stored_name(channel: &AlertChannelSettings) -> String {
    format!("{}:{}", channel.kind, channel.name)
}

pub(crate) fn signing_key(context: &Context) -> Result<SigningKey, StoreError> {
    Ok(SigningKey::from_seed(&context.store.webhook_seed()?))
}

/// The messages that `channel` is owed now.
pub(crate) fn due(
    context: &Context,
    channel: &AlertChannelSettings,
    night: NightState,
) -> Result<Vec<Message>, StoreError> {
    let name = stored_name(channel);
    let unsent = context.store.unsent_alerts(&name, channel.kind.is_for_programs())?;
    let unwanted = unsent.iter().filter(|it| !channel.wants(it.alert.kind)).map(|it| it.id);
    let unwanted: Vec<_> = unwanted.collect();
    let messages = alert_messages::messages(channel, unsent, night);
    // Not before then, since even a summary that is not wanted releases what has waited for it.
    if messages.is_empty() && !unwanted.is_empty() {
        context.store.mark_sent(&unwanted, &name)?;
    }
    Ok(messages)
}

/// Sends `messages` in order, up to the first that has to be tried again.
pub(crate) async fn send_all(
    context: &Context,
    channel: &AlertChannelSettings,
    messages: Vec<Message>,
) -> Result<(), ChannelError> {
    let address = context.credentials.address(channel).await?;
    for Message { covers, content } in messages {
        // A phone replaces a message that has the same id, but a program drops it.
        let identity = if channel.kind.is_for_programs() { &covers[..] } else { &[content.id] };
        let id = Revision::of(&format!("{:?}", (&context.machine, &channel.name, identity)));
        let event = content.alert.kind.to_string();
        let message = Outgoing { id: &id.as_str()[..32], event: &event, content: &content };
        let sent = send(context, channel, &address, &message).await;
        // One that can never be taken must not hold up those behind it.
        if matches!(sent, Ok(()) | Err(ChannelError::Send(SendError::Unacceptable(_)))) {
            context.store.mark_sent(&covers, &stored_name(channel))?;
        }
        sent?;
    }
    Ok(())
}

pub(crate) async fn send_test(
    context: &Context,
    channel: &AlertChannelSettings,
    address: &Address,
) -> Result<(), ChannelError> {
    let body = format!("The alerts of the channel {} will arrive here.", channel.name);
    let content = PostedAlert {
        id: AlertId(0),
        alert: AlertKind::Summary.saying("A test from Nightjar", &body),
        at: context.clock.now(),
        is_in_night: false,
        ticket: None,
        url: None,
    };
    let id = Uuid::new_v4().simple().to_string();
    send(context, channel, address, &Outgoing { id: &id, event: "test", content: &content }).await
}

async fn send(
    context: &Context,
    channel: &AlertChannelSettings,
    address: &Address,
    message: &Outgoing<'_>,
) -> Result<(), ChannelError> {
    let key = signing_key(context)?;
    Ok(alerts::send(&context.forges.http()?, channel.kind, address, &key, message).await?)
}
