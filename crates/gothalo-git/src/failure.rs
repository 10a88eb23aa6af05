//! Turns the errors of gix and of the system into ones that say what was being done.

use gothalo_core::git::GitError;

/// Names the step that a result came from.
pub(crate) trait Doing<T> {
    /// `step` completes the words "could not".
    fn doing(self, step: &'static str) -> Result<T, GitError>;
}

impl<T> Doing<T> for gix::Result<T> {
    fn doing(self, step: &'static str) -> Result<T, GitError> {
        self.map_err(|error| GitError::Failed {
            doing: step,
            cause: explain(&error).into(),
        })
    }
}

impl<T> Doing<T> for std::io::Result<T> {
    fn doing(self, step: &'static str) -> Result<T, GitError> {
        self.map_err(|error| GitError::Failed {
            doing: step,
            cause: error.into(),
        })
    }
}

/// An error and its causes on one line. The outermost alone seldom names the file at fault.
pub(crate) fn explain(error: &gix::Error) -> String {
    let mut causes: Vec<_> = error.iter_errors().map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}
