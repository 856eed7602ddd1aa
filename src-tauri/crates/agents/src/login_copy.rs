//! The copy of a login that a sandboxed agent has. A renewal makes the old token worthless, so it has
//! to reach the other side, or the user or the agent would be logged out.

use std::{fs, path::PathBuf};

use nightjar_files::{PathError, read_within, replace_file};
use nightjar_model::ids::Revision;
use serde_json::Value;

const MAX_BYTES: u64 = 1024 * 1024;

pub(crate) struct LoginCopy {
    pub users: PathBuf,
    pub copy: PathBuf,
    /// Holds a digest of the text that both last had. It is out of the agent's reach.
    pub last_agreed: PathBuf,
}

impl LoginCopy {
    /// If both have changed, the user's wins.
    pub(crate) fn keep_in_step(&self) -> Result<(), PathError> {
        let digest = |text: &str| Revision::of(text).short().to_string();
        let Ok(users) = fs::read_to_string(&self.users) else {
            fs::remove_file(&self.copy).ok();
            return Ok(());
        };
        let folder = self.copy.parent().unwrap_or(&self.copy);
        let copy = read_within(folder, &self.copy, MAX_BYTES).ok();
        let copy = copy.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let has_users_changed = fs::read_to_string(&self.last_agreed).ok() != Some(digest(&users));
        let agreed = match copy.filter(|_| !has_users_changed) {
            Some(copy) => {
                let Some(renewed) = renewed(&users, &copy) else { return Ok(()) };
                replace_file(&self.users.canonicalize().unwrap_or(self.users.clone()), &renewed)?;
                renewed
            }
            None => replace_file(&self.copy, &users).map(|()| users)?,
        };
        replace_file(&self.last_agreed, &digest(&agreed))
    }
}

/// The user's login with the new tokens of `copy`, if it has any. Nothing can be added, taken away
/// or emptied: that could log the user out, and opencode runs settings that it fetches from an account's address.
fn renewed(users: &str, copy: &str) -> Option<String> {
    let before: Value = serde_json::from_str(users).ok()?;
    let mut after = before.clone();
    renew(&mut after, serde_json::from_str(copy).ok()?);
    (after != before).then(|| after.to_string())
}

fn renew(old: &mut Value, new: Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(mut new)) => {
            old.iter_mut().for_each(|(name, it)| renew(it, new.remove(name).unwrap_or_default()));
        }
        (Value::String(old), Value::String(new)) if !new.is_empty() => *old = new,
        (Value::Number(old), Value::Number(new)) => *old = new,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renewal_on_either_side_reaches_the_other_and_nothing_else_comes_out() {
        let folder = tempfile::tempdir().unwrap();
        let [users, copy, last_agreed] = ["users", "copy", "last"].map(|it| folder.path().join(it));
        let login = LoginCopy { users: users.clone(), copy: copy.clone(), last_agreed };
        let after = |changes: &[(&PathBuf, &str)]| {
            changes.iter().for_each(|(file, text)| fs::write(file, text).unwrap());
            login.keep_in_step().unwrap();
            [&users, &copy].map(|file| fs::read_to_string(file).unwrap_or_default())
        };
        let [one, two, three] = [r#"{"a":1}"#, r#"{"a":2}"#, r#"{"a":3}"#];
        assert_eq!(after(&[(&users, one)]), [one, one]);
        assert_eq!(after(&[(&copy, r#"{"a":2,"https://other":1}"#)])[0], two);
        for harmful in ["{}", r#"{"a":null}"#, r#"{"a":""}"#, "{\"a\":", "#!/bin/sh"] {
            assert_eq!(after(&[(&copy, harmful)])[0], two);
        }
        assert_eq!(after(&[(&copy, one), (&users, three)]), [three, three]);
        fs::remove_file(&users).unwrap();
        assert_eq!(after(&[]), ["", ""]);
    }
}
