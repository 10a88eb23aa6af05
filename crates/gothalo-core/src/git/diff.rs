//! The changes in a work tree, as they are asked for and answered.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which changes to report, and how fully.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DiffRequest {
    /// What the work tree is compared with.
    pub base: Base,
    /// Only this file, or the files under this directory, relative to the top of the work tree.
    pub path: Option<String>,
    /// How much to say.
    pub detail: Detail,
}

/// What a work tree is compared with.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Base {
    /// The last commit, which shows what is not committed yet.
    #[default]
    Head,
    /// The merge base with the default branch, which shows all the work on this branch.
    Branch,
    /// A commit, by id, by the name of a reference, or by either followed by `~n` or `^n`.
    Commit(String),
}

/// How much a [`Diff`] says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// No files.
    State,
    /// Files with their counts, but no patches.
    Files,
    /// Files with their counts and patches.
    #[default]
    Patches,
}

/// The changes in a work tree.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// The same as `git.branch`.
    pub branch: String,
    /// The state of the work tree, whatever base and path were asked for.
    pub git: RepoState,
    /// Tracked files by path, then untracked files by path.
    pub files: Vec<FileChange>,
    /// How many files were left off the end of a list that was too long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files_omitted: Option<usize>,
    /// The file list, or a patch in it, was cut.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub truncated: bool,
    /// The id of the commit compared with, when a base was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The commits in `HEAD` and not in the base, newest first, when a base was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commits: Option<Vec<Commit>>,
    /// There are older commits than those listed.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub commits_truncated: bool,
}

/// Where a work tree stands. A text is empty when its subject is unknown or absent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RepoState {
    /// The directory is inside a work tree.
    pub repo: bool,
    /// The top of that work tree, with links resolved.
    pub root: String,
    /// The branch checked out, even one with no commit yet.
    pub branch: String,
    /// The branch that work is merged into.
    pub default_branch: String,
    /// The full name of the reference that `ahead` and `behind` are counted against.
    pub default_ref: String,
    /// `origin`, or else the first remote.
    pub remote: String,
    /// The short name of the reference that the branch tracks.
    pub upstream: String,
    /// Commits in `HEAD` and not in `default_ref`.
    pub ahead: usize,
    /// Commits in `default_ref` and not in `HEAD`.
    pub behind: usize,
    /// `changed` is not zero.
    pub dirty: bool,
    /// Files that are staged, modified or untracked.
    pub changed: usize,
    /// What git was left in the middle of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
}

/// A git command that has stopped part of the way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Operation {
    /// `git rebase` or `git am`.
    Rebase,
    /// `git cherry-pick`.
    CherryPick,
    /// `git revert`.
    Revert,
    /// `git merge`.
    Merge,
}

impl Operation {
    /// The name of the command, as it is serialised.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Rebase => "rebase",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
            Self::Merge => "merge",
        }
    }
}

/// One changed file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    /// Relative to the top of the work tree; the new name after a rename.
    pub path: String,
    /// The name before a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    /// What happened to the file.
    pub status: FileStatus,
    /// Lines added. A tracked file's count is whole even when its patch is cut.
    pub additions: usize,
    /// Lines removed, counted likewise.
    pub deletions: usize,
    /// The patch, without a final newline.
    pub diff: String,
    /// The patch was cut or left out for its size.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub truncated: bool,
    /// The file has an unresolved merge conflict.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub conflicted: bool,
    /// Why there is no patch to show, such as a filter program that was not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// What happened to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileStatus {
    /// Git has not been told of it.
    Untracked,
    /// It has a new name, and may have new content.
    Renamed,
    /// It is new.
    Added,
    /// It is gone.
    Deleted,
    /// Its content, mode or type differs.
    Modified,
}

/// One commit of a branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    /// The full id.
    pub sha: String,
    /// The first paragraph of the message, on one line.
    pub subject: String,
    /// The author's name.
    pub author: String,
    /// When it was committed, in Unix milliseconds.
    pub ts: i64,
}

/// A run of lines in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineRange {
    start: usize,
    count: usize,
}

impl LineRange {
    /// The most lines in one answer: several screens, where the app asks for 60.
    pub const MOST: usize = 400;

    /// `count` lines from line `start`, which is 1 for the first. Both are brought into range.
    pub fn new(start: usize, count: usize) -> Self {
        Self {
            start: start.max(1),
            count: count.clamp(1, Self::MOST),
        }
    }

    /// These lines of `text`, which is the content of `path`.
    pub fn of(self, path: &str, text: &str) -> Excerpt {
        let all = text.split_terminator('\n');
        let total = all.clone().count();
        let skipped = total.min(self.start - 1);
        let wanted = all.skip(skipped).take(self.count);
        let lines: Vec<_> = wanted.map(str::to_owned).collect();
        Excerpt {
            path: path.to_owned(),
            start: skipped + 1,
            eof: skipped + lines.len() == total,
            lines,
            total,
        }
    }
}

/// Some lines of a file in a work tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// As it was asked for.
    pub path: String,
    /// The number of the first line, or `total + 1` when the range began past the end.
    pub start: usize,
    /// The lines, without their line feeds. A carriage return stays.
    pub lines: Vec<String>,
    /// No line follows these.
    pub eof: bool,
    /// Lines in the whole file.
    pub total: usize,
}
