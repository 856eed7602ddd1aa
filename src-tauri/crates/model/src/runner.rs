//! The container engines and images in which a run can run, and what can go wrong with them.

use std::{fmt, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{help::HelpTopic, ids::Name, megabytes::Megabytes};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    TS,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunnerKind {
    Docker,
    Podman,
    Kubernetes,
}

/// The name of a container image. No engine's client can take it for an option.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(try_from = "String")]
pub struct Image(String);

/// The runner of one run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct RanOn {
    pub name: Name,
    pub kind: RunnerKind,
    pub image: Image,
}

impl RunnerKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Docker => "Docker",
            Self::Podman => "Podman",
            Self::Kubernetes => "Kubernetes",
        }
    }

    /// The program through which Nightjar speaks to it.
    pub fn client(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Kubernetes => "kubectl",
        }
    }
}

impl Image {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Image {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let name = name.trim();
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c))
            && name.len() <= 500;
        is_valid
            .then(|| Self(name.into()))
            .ok_or("write an image's name, such as \"registry.example.com/app-dev:1\"")
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Display for RanOn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, {})", self.name, self.kind.title(), self.image)
    }
}

/// None of it is a ticket's fault, so a run that meets it is deferred.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RunnerError {
    #[error("{} is not installed. Install it, or choose another runner", .0.client())]
    NoClient(RunnerKind),
    #[error("{} cannot start the container: {said}. Check that it is running, what your login may do, and the runner's settings", .kind.title())]
    Refused { kind: RunnerKind, said: String },
    #[error("the runner has no image, and {0}. Set the runner's image")]
    NoImage(String),
    #[error(
        "the image {image} is missing, and cannot be pulled ({said}). Correct its name, or build it and push it"
    )]
    MissingImage { image: Image, said: String },
    #[error("the image {image} lacks {}. Add that to the image", .programs.join(" and "))]
    ImageLacks { image: Image, programs: Vec<String> },
    #[error(
        "the pod cannot be scheduled: {0}. Lower the runner's cpus or memory_mb, or correct its node_selector"
    )]
    Unschedulable(String),
    #[error("the container did not start within {}. If its image is only slow to pull, raise the runner's start_timeout", humantime::format_duration(*.0))]
    SlowStart(Duration),
    #[error(
        "the cluster does not close the pod's network: it reached {0}. Apply Nightjar's NetworkPolicy and name its namespace in the runner, or accept an open network with network = \"open\""
    )]
    OpenNetwork(String),
    #[error("the run ran out of memory, of which it may use {0}. Raise the runner's memory_mb")]
    OutOfMemory(Megabytes),
    #[error("the container was taken away during the run: {0}")]
    Removed(String),
    #[error("the connection to the container was lost: {0}")]
    ConnectionLost(String),
    #[error("the files could not be carried between this machine and the container: {0}")]
    Transfer(String),
}

impl RunnerError {
    pub fn help(&self) -> HelpTopic {
        match self {
            Self::NoClient(_)
            | Self::Refused { .. }
            | Self::Unschedulable(_)
            | Self::SlowStart(_) => HelpTopic::TheContainerDoesNotStart,
            Self::NoImage(_) | Self::MissingImage { .. } | Self::ImageLacks { .. } => {
                HelpTopic::TheImageIsMissingOrLacksAProgram
            }
            Self::OpenNetwork(_) => HelpTopic::TheClusterDoesNotCloseTheNetwork,
            Self::OutOfMemory(_) => HelpTopic::TheRunRanOutOfMemory,
            Self::Removed(_) | Self::ConnectionLost(_) | Self::Transfer(_) => {
                HelpTopic::TheContainerWasLost
            }
        }
    }
}
