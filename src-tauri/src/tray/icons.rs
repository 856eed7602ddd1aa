//! The tray's icon for each state.

use nightjar_model::status::State;
use tauri::image::Image;

/// Each has its own backdrop, so it reads on any panel, and its own shape as well as its own colour.
pub(super) fn of(state: State) -> tauri::Result<Image<'static>> {
    Image::from_bytes(match state {
        State::Idle => include_bytes!("../../../icons/tray-idle.png"),
        State::Working => include_bytes!("../../../icons/tray-working.png"),
        State::Quiet => include_bytes!("../../../icons/tray-quiet.png"),
        State::Paused => include_bytes!("../../../icons/tray-paused.png"),
        State::NeedsAttention => include_bytes!("../../../icons/tray-attention.png"),
    })
}
