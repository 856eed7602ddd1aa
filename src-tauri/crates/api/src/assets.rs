//! The UI's files. They hold nothing of the user's, so they need no token.

use axum::{
    http::{
        Uri,
        header::{CONTENT_ENCODING, CONTENT_TYPE},
    },
    response::IntoResponse,
};
use include_dir::{Dir, include_dir};

use crate::error::{ApiError, Code};

static UI: Dir<'_> = include_dir!("$OUT_DIR/ui");

pub(crate) async fn serve(uri: Uri) -> Result<impl IntoResponse, ApiError> {
    let path = Some(uri.path().trim_start_matches('/'))
        .filter(|it| !it.is_empty())
        .unwrap_or("index.html");
    // The build compresses the scripts, and the browser unpacks them.
    let compressed = UI.get_file(format!("{path}.gz"));
    let file = compressed
        .or_else(|| UI.get_file(path))
        .ok_or_else(|| Code::NotFound.saying("there is no such page"))?;
    Ok((
        compressed.map(|_| [(CONTENT_ENCODING, "gzip")]),
        [(CONTENT_TYPE, mime_guess::from_path(path).first_or_octet_stream().to_string())],
        file.contents(),
    ))
}
