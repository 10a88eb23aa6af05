//! The text of a file that a diff could show.

use std::io::Read;

use gix::bstr::{BStr, ByteSlice};
use gix::index::entry::Mode;
use gothalo_core::git::GitError;

use crate::Result;
use crate::checkout::Checkout;
use crate::disk::Entry;
use crate::failure::Doing;

/// The largest file served. It is read whole for every few lines asked for.
const LARGEST: u64 = 4 << 20;

/// The content of the file at `path`, which has no `..` in it.
///
/// Ignored files and git's own hold the secrets of a project, and no patch shows them.
pub(crate) fn text(checkout: &Checkout<'_>, path: &str) -> Result<String> {
    // One answer for every refusal, so that it does not tell which ignored files exist.
    let missing = || GitError::NotFound(format!("{path:?} is not a file that a diff can show"));
    let not_text = |why| GitError::NotText(format!("{path:?} {why}"));
    let Ok(Entry::File { file, .. }) = checkout.disk.entry(path.into()) else {
        return Err(missing());
    };
    if is_gits_own(checkout, path) || is_hidden(checkout, path.into())? {
        return Err(missing());
    }
    let mut content = Vec::new();
    let read = file.take(LARGEST + 1).read_to_end(&mut content);
    if read.map_err(|_| missing())? as u64 > LARGEST {
        return Err(not_text(format!("is over {} MiB", LARGEST >> 20)));
    }
    String::from_utf8(content).map_err(|_| not_text("is not UTF-8 text".to_owned()))
}

fn is_gits_own(checkout: &Checkout<'_>, path: &str) -> bool {
    // HFS+ takes several other spellings for `.git`.
    let spellings = gix::validate::path::component::Options {
        protect_hfs: true,
        protect_ntfs: false,
        protect_windows: false,
    };
    let reserved =
        |name: &str| gix::validate::path::component(name.into(), None, spellings).is_err();
    // With `--separate-git-dir`, the repository can lie in the work tree under any name.
    let (repo, file) = (checkout.repo(), checkout.top.join(path));
    let holds_it = |dir: &std::path::Path| dir.canonicalize().is_ok_and(|it| file.starts_with(it));
    path.split('/').any(reserved) || holds_it(repo.git_dir()) || holds_it(repo.common_dir())
}

/// Whether the file is ignored, or belongs to a nested repository with ignore rules of its own.
fn is_hidden(checkout: &Checkout<'_>, path: &BStr) -> Result<bool> {
    if checkout.index.entry_range(path).is_some() {
        return Ok(false);
    }
    let mut dirs = path
        .find_iter("/")
        .map(|end| checkout.disk.dir(&path[..end]));
    if dirs.any(|dir| dir.is_ok_and(|dir| dir.has_dot_git())) {
        return Ok(true);
    }
    let repo = checkout.repo();
    let rules = repo.excludes(&checkout.index, None, Default::default());
    let mut rules = rules.doing("read the ignore files")?;
    let entry = rules.at_entry(path, Some(Mode::FILE));
    Ok(entry.doing("read the ignore files")?.is_excluded())
}
