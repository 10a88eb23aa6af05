//! The `worktree.*` methods, which run git off the writer.

use herdr_proto::Method;

use crate::{answer::Outcome, writer::Handle};

pub(crate) struct Worktrees {
    _handle: Handle,
}

impl Worktrees {
    pub(crate) fn new(handle: Handle) -> Self {
        Self { _handle: handle }
    }

    /// Answers a `worktree.*` method. It runs to its end even when the client leaves.
    pub(crate) async fn call(&self, method: Method) -> Outcome {
        Err(refusal!(
            NotImplemented,
            "{} is not implemented",
            method.name()
        ))
    }
}
