//! The login item on Linux: a desktop entry in `~/.config/autostart`.

use std::{env, fs, io, path::PathBuf};

use super::Record;

fn file(name: &str) -> io::Result<PathBuf> {
    let named = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(".config")));
    Ok(folder.ok_or(io::ErrorKind::NotFound)?.join(format!("autostart/{name}.desktop")))
}

pub(super) fn read(name: &str) -> Option<Record> {
    let text = fs::read_to_string(file(name).ok()?).ok()?;
    let value = |key: &str| {
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        pairs.filter(|(name, _)| name.trim() == key).map(|(_, value)| value.trim()).next_back()
    };
    Some(Record {
        program: value("TryExec")?.replace(r"\\", r"\").into(),
        is_enabled: value("Hidden") != Some("true")
            && value("X-GNOME-Autostart-enabled") != Some("false"),
    })
}

pub(super) fn write(name: &str, command: &[String; 4]) -> io::Result<()> {
    let path = file(name)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let exec = command.each_ref().map(|word| as_value(&as_argument(word))).join(" ");
    let program = as_value(&command[0]);
    let about = "Name=Nightjar\nComment=Works through your tickets while you sleep";
    fs::write(
        path,
        format!("[Desktop Entry]\nType=Application\n{about}\nTryExec={program}\nExec={exec}\n"),
    )
}

pub(super) fn remove(name: &str) -> io::Result<()> {
    fs::remove_file(file(name)?)
}

/// Quotes a word for `Exec`, which has two layers of escapes: this one, and then `as_value`.
fn as_argument(word: &str) -> String {
    let escaped = ['\\', '"', '`', '$']
        .iter()
        .fold(word.to_owned(), |text, it| text.replace(*it, &format!("\\{it}")));
    format!("\"{}\"", escaped.replace('%', "%%"))
}

fn as_value(text: &str) -> String {
    text.replace('\\', r"\\").replace('\n', r"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_escaped_as_the_specification_says() {
        assert_eq!(
            as_value(&as_argument(r#"/a b/$5 "x"\100%"#)),
            r#""/a b/\\$5 \\"x\\"\\\\100%%""#
        );
    }
}
