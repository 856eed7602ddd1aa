//! Why commands cannot be confined.

/// Why no sandbox works on this machine, and what cures that.
#[derive(Debug, Clone, thiserror::Error)]
pub enum NoSandbox {
    #[error("Nightjar has none for this system")]
    Unsupported,
    #[error("bubblewrap is not installed. Install the package of that name")]
    NotInstalled,
    #[error("AppArmor keeps it from starting. Run `{cure}`, and start Nightjar again")]
    AppArmor { cure: String },
    #[error("it does not start ({0}){ADVICE}")]
    DoesNotStart(String),
    #[error("it starts, but {0}. Check that the system's own sandbox program is first on the PATH")]
    DoesNotConfine(String),
}

const ADVICE: &str =
    if cfg!(target_os = "linux") { ". Allow bubblewrap unprivileged user namespaces" } else { "" };
