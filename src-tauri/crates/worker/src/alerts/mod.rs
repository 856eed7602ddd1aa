//! Getting the stored alerts to a person: on the desktop, and through the channels of `[[alerts]]`.

pub(crate) mod channel;
mod desktop;

pub use channel::ChannelError;
pub use desktop::show_on_desktop;
