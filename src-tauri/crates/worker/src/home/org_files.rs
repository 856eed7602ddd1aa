//! Reading and writing `org/` and `workflows/`.

use std::{fs, io, path::PathBuf};

use nightjar_files::{AtPath, replace_file};
use nightjar_model::{
    config::{
        Config, Folder, Org, Texts,
        edit::{self, Edit},
    },
    ids::Name,
};

use super::{Home, SaveError, SettingsError};

const MAX_FILES: usize = 500;
const MAX_FILE_BYTES: u64 = 256 * 1024;

/// The texts, as they were at one moment or as they are about to be.
pub(crate) struct OrgFiles<'a> {
    home: &'a Home,
    employees: Texts,
    workflows: Texts,
}

impl<'a> OrgFiles<'a> {
    pub(crate) fn read(home: &'a Home) -> Result<Self, SettingsError> {
        Ok(Self {
            home,
            employees: read(home, Folder::Org)?,
            workflows: read(home, Folder::Workflows)?,
        })
    }

    /// `config` is what `settings`, the text of `workspace.toml`, makes.
    pub(crate) fn add_to(&self, config: Config, settings: &str) -> Result<Config, SettingsError> {
        let org = Org::parse(&self.employees, &self.workflows, &config)?;
        config.with_org(org).map_err(|fault| SettingsError::Invalid {
            path: self.home.config_file().to_owned(),
            cause: fault.located_in(settings),
        })
    }

    pub(crate) fn has(&self, folder: Folder, name: &Name) -> bool {
        match folder {
            Folder::Org => self.employees.contains_key(name),
            Folder::Workflows => self.workflows.contains_key(name),
        }
    }

    /// An employee's file with `edits` made, and its comments kept.
    pub(crate) fn edited(&self, name: &Name, edits: &[Edit]) -> Result<String, SaveError> {
        Ok(edit::rewrite(self.employees.get(name).map_or("", String::as_str), edits)?)
    }

    /// Writes the files, or with no text removes them, if the whole workspace is sound afterwards.
    pub(crate) fn save(
        mut self,
        changes: &[(Folder, Name, Option<String>)],
    ) -> Result<(), SaveError> {
        for (folder, name, text) in changes {
            let texts =
                if *folder == Folder::Org { &mut self.employees } else { &mut self.workflows };
            texts.remove(name);
            texts.extend(text.clone().map(|text| (name.clone(), text)));
            let path = self.home.folder(*folder);
            if texts.len() > MAX_FILES || text.iter().any(|it| it.len() as u64 > MAX_FILE_BYTES) {
                return Err(too_much(path).into());
            }
        }
        let settings = self.home.read_settings_text()?;
        self.add_to(self.home.parse_settings(&settings)?, &settings)?;
        for (folder, name, text) in changes {
            let existing = list(self.home, *folder)?
                .into_iter()
                .find(|(it, _)| it == name)
                .map(|(_, path)| path);
            let path =
                existing.unwrap_or_else(|| self.home.folder(*folder).join(format!("{name}.toml")));
            match text {
                // It may be a link into someone's dotfiles.
                Some(text) => replace_file(&path.canonicalize().unwrap_or(path), text)?,
                None => fs::remove_file(&path).at(&path)?,
            }
        }
        Ok(())
    }
}

fn read(home: &Home, folder: Folder) -> Result<Texts, SettingsError> {
    let mut texts = Texts::new();
    for (name, path) in list(home, folder)? {
        if texts.len() >= MAX_FILES || path.metadata().at(&path)?.len() > MAX_FILE_BYTES {
            return Err(too_much(path));
        }
        if texts.insert(name, fs::read_to_string(&path).at(&path)?).is_some() {
            return Err(SettingsError::Misfiled(
                path,
                "another file has the same name, but for its letter case. Remove one",
            ));
        }
    }
    Ok(texts)
}

/// Editors' hidden files and backups are no part of it.
fn list(home: &Home, folder: Folder) -> Result<Vec<(Name, PathBuf)>, SettingsError> {
    let folder = home.folder(folder);
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.at(&folder)?,
    };
    let mut files = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            && !stem.starts_with('.')
        {
            files.push((
                Name::try_from(stem).map_err(|why| SettingsError::Misfiled(path.clone(), why))?,
                path,
            ));
        }
    }
    Ok(files)
}

fn too_much(path: PathBuf) -> SettingsError {
    SettingsError::Misfiled(path, "a folder holds at most 500 files, of 256 KiB each")
}
