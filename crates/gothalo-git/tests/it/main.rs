//! Compares `Gix` with the git program, on real repositories.

#![allow(clippy::unwrap_used, reason = "a failed step should fail its test")]

mod bases;
mod deletion;
mod excerpts;
mod generated;
mod layouts;
mod limits;
mod oracle;
mod safety;
mod state;
mod status;

use gothalo_core::git::{Base, Diff, DiffRequest, FileChange, Git};
use gothalo_git::Gix;
use repo::Repo;
mod repo;

fn gix(repo: &Repo) -> Gix {
    Gix::new(&repo.environment())
}

fn diff(repo: &Repo) -> Diff {
    ask(repo, DiffRequest::default())
}

fn ask(repo: &Repo, request: DiffRequest) -> Diff {
    gix(repo).diff(repo.path(), &request).unwrap()
}

fn since(base: Base) -> DiffRequest {
    DiffRequest {
        base,
        ..DiffRequest::default()
    }
}

fn paths(diff: &Diff) -> Vec<&str> {
    diff.files.iter().map(|file| file.path.as_str()).collect()
}

fn file<'a>(diff: &'a Diff, path: &str) -> &'a FileChange {
    let found = diff.files.iter().find(|file| file.path == path);
    found.unwrap_or_else(|| panic!("{path} is not among {:?}", paths(diff)))
}

/// Numbered lines, each different.
fn lines(word: &str, count: usize) -> String {
    (1..=count).map(|n| format!("{word} {n}\n")).collect()
}
