//! Builds the UI and gathers the manual, so that a plain `cargo build` or `cargo install` embeds them.
//!
//! Cargo runs this once for Clippy and once for each profile, each time with another `OUT_DIR`.
//! Vite's output is kept in `ui/node_modules/.cache`, so that only the first of them runs Vite.

use std::{
    env,
    error::Error,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use flate2::{Compression, read::GzEncoder};

/// What the UI is built from, relative to `ui/`.
const INPUTS: [&str; 6] = [
    "src",
    "index.html",
    "package-lock.json",
    "tsconfig.json",
    "vite.config.ts",
    "../icons/app.svg",
];

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo runs this in the crate's folder. A relative path stays right if the checkout moves.
    let ui = PathBuf::from("../../../ui");
    for input in INPUTS {
        println!("cargo::rerun-if-changed={}", ui.join(input).display());
    }
    let modified = |file: &str| ui.join(file).metadata().and_then(|it| it.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&ui, &["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
    }

    let cache = ui.join("node_modules/.cache/nightjar");
    fs::create_dir_all(&cache)?;
    // A debug build and a release build may run at the same time.
    let lock = File::create(cache.join("lock"))?;
    lock.lock()?;
    let digest = digest_of_inputs(&ui)?;
    let digest_file = cache.join("digest");
    if !fs::read_to_string(&digest_file).is_ok_and(|built| built == digest) {
        // If Vite fails half-way, its output must not pass for that of the earlier inputs.
        fs::write(&digest_file, "")?;
        let output = "node_modules/.cache/nightjar/ui";
        npm(&ui, &["run", "build", "--", "--emptyOutDir", "--outDir", output])?;
        fs::write(&digest_file, digest)?;
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    replace_folder(&cache.join("ui"), &out.join("ui"), |_| true)?;
    compress_scripts(&out.join("ui"))?;

    let docs = ui.with_file_name("docs");
    println!("cargo::rerun-if-changed={}", docs.display());
    replace_folder(&docs, &out.join("manual"), |file| file.extension().is_some_and(|it| it == "md"))
}

fn npm(folder: &Path, args: &[&str]) -> Result<(), Box<dyn Error>> {
    let npm = which::which("npm").map_err(|_| "the UI needs Node.js 20 or later, and npm")?;
    let status = Command::new(npm).args(args).current_dir(folder).status()?;
    status.success().then_some(()).ok_or_else(|| format!("npm {} failed", args[0]).into())
}

/// Replaces each `.js` file with a `.js.gz`, which makes each program almost half a megabyte smaller.
fn compress_scripts(folder: &Path) -> io::Result<()> {
    let is_script = |file: &PathBuf| file.extension().is_some_and(|it| it == "js");
    for script in files_in(folder)?.into_iter().filter(is_script) {
        let mut compressed = GzEncoder::new(File::open(&script)?, Compression::best());
        io::copy(&mut compressed, &mut File::create(script.with_extension("js.gz"))?)?;
        fs::remove_file(script)?;
    }
    Ok(())
}

/// Changes whenever the name or the content of an input does.
fn digest_of_inputs(ui: &Path) -> io::Result<String> {
    let mut hasher = DefaultHasher::new();
    for input in INPUTS {
        // An editor's lock file may be a link to nothing.
        for file in files_in(&ui.join(input))?.into_iter().filter(|file| file.exists()) {
            (&file, fs::read(&file)?).hash(&mut hasher);
        }
    }
    Ok(hasher.finish().to_string())
}

/// Makes `to` a copy of the wanted files of `from`.
fn replace_folder(
    from: &Path,
    to: &Path,
    is_wanted: fn(&Path) -> bool,
) -> Result<(), Box<dyn Error>> {
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    for file in files_in(from)?.into_iter().filter(|file| is_wanted(file)) {
        let copy = to.join(file.strip_prefix(from)?);
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        fs::copy(file, copy)?;
    }
    Ok(())
}

/// The files below `path` in a fixed order, or `path` itself if it is a file.
fn files_in(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(files_in(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}
