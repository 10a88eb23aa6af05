//! Why a repository gave no answer.

use super::Refusal;

/// Why a [`Git`](super::Git) call failed. Each message is a lower-case clause fit for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GitError {
    /// The directory is not in a repository.
    #[error("{0} is not a git repository")]
    NotARepository(String),
    /// An argument is malformed.
    #[error("{0}")]
    Invalid(String),
    /// The named branch, commit or file is missing, or is not one that may be served.
    #[error("{0}")]
    NotFound(String),
    /// The file is not text, or is too large to serve as lines.
    #[error("{0}")]
    NotText(String),
    /// The repository is in a state, or uses a feature, in which no right answer can be given.
    #[error("{0}")]
    Unanswerable(String),
    /// A safety rule kept the branch.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Too many reads are under way.
    #[error("too many repositories are being read at once")]
    Busy,
    /// The repository could not be read or written.
    #[error("could not {doing}: {cause}")]
    Failed {
        /// The step that failed, such as `read the index`.
        doing: &'static str,
        /// What went wrong in it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}
