use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why a model could not be found, fetched, loaded or run. The message is complete and meant for users.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No embedded model has this name.
    #[error(
        "there is no local model called {name:?}; choose one of {}, or name a folder",
        crate::catalog::names()
    )]
    UnknownModel {
        /// The name as it was given.
        name: String,
    },
    /// The prompt leaves no room for an answer.
    #[error(
        "the prompt is too long: it has at least {tokens} tokens, and the model holds {context} with its answer"
    )]
    PromptTooLong {
        /// The prompt's length; a lower bound if it was too large to be worth counting.
        tokens: usize,
        /// How many tokens the model holds.
        context: usize,
    },
    /// The request cannot be answered as it stands.
    #[error("{0}")]
    InvalidRequest(String),
    /// A file did not arrive whole. Trying again may help.
    #[error(
        "could not download {url}: {reason}. Try again, set HF_ENDPOINT to a mirror, or name a folder that holds the model"
    )]
    Download {
        /// The file's address, without credentials.
        url: String,
        /// What went wrong.
        reason: String,
    },
    /// The environment does not say where models come from or where they are kept.
    #[error("{0}")]
    Environment(String),
    /// The cache folder cannot be written.
    #[error("could not write {}: {cause}. Set HOLOBIONT_CACHE to keep models in another folder", path.display())]
    Cache {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A model's file is missing, damaged or of a kind that is not supported.
    #[error("cannot use the model at {}: {reason}", path.display())]
    InvalidModel {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The model loaded but failed to compute an answer.
    #[error("the local model failed: {0}")]
    Inference(String),
}

impl Error {
    pub(crate) fn invalid_model(path: &Path, reason: impl Display) -> Self {
        Self::InvalidModel { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn cache(path: &Path, cause: io::Error) -> Self {
        Self::Cache { path: path.to_owned(), cause }
    }

    pub(crate) fn inference(reason: impl Display) -> Self {
        Self::Inference(reason.to_string())
    }
}
