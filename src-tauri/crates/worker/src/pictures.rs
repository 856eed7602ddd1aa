//! The pictures that an agent leaves to show its work. They are kept with the run's transcript.

use std::{
    fs,
    path::{Path, PathBuf},
};

use nightjar_agents::PICTURES_FOLDER;
use nightjar_files::{AtPath, PathError, folder, read_within};
use nightjar_model::ids::RunId;

use crate::{context::Context, home::Home};

const MAX_PICTURES: usize = 10;
const MAX_BYTES: u64 = 5_000_000;
const MAX_NAME_CHARS: usize = 60;

pub struct Picture {
    pub content: Vec<u8>,
    pub media_type: &'static str,
}

impl Picture {
    /// `None` unless it is a PNG, JPEG, GIF or WebP. An SVG could hold a script.
    fn of(content: Vec<u8>) -> Option<Self> {
        let media_type = match content[..] {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return None,
        };
        Some(Self { content, media_type })
    }
}

/// Keeps those that are in the agent's folder in `scratch`, under names that are safe anywhere.
pub(crate) fn keep(context: &Context, run: RunId, scratch: &Path) -> Result<(), PathError> {
    let kept = folder_of(&context.home, run);
    let mut files: Vec<_> = folder::entries(&scratch.join(PICTURES_FOLDER)).collect();
    files.sort();
    for file in files {
        let content = read_within(scratch, &file, MAX_BYTES + 1)
            .ok()
            .filter(|it| it.len() as u64 <= MAX_BYTES);
        let content = content.filter(|it| context.credentials.secrets().found_in(it).is_empty());
        let Some(picture) = content.and_then(Picture::of) else { continue };
        let stem =
            context.credentials.mask(&file.file_stem().unwrap_or_default().to_string_lossy());
        let stem = stem
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .take(MAX_NAME_CHARS);
        let copy = kept
            .join(String::from_iter(stem))
            .with_extension(picture.media_type.trim_start_matches("image/"));
        if copy.exists() || names(&context.home, run).len() < MAX_PICTURES {
            fs::create_dir_all(&kept).and_then(|()| fs::write(&copy, picture.content)).at(&copy)?;
        }
    }
    Ok(())
}

/// In the order of the alphabet.
pub(crate) fn names(home: &Home, run: RunId) -> Vec<String> {
    let files = folder::entries(&folder_of(home, run));
    let mut names: Vec<_> =
        files.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned())).collect();
    names.sort();
    names
}

pub(crate) fn read(home: &Home, run: RunId, name: &str) -> Option<Picture> {
    read_within(&folder_of(home, run), name.as_ref(), MAX_BYTES).ok().and_then(Picture::of)
}

fn folder_of(home: &Home, run: RunId) -> PathBuf {
    home.kept_with(run).join("pictures")
}
