//! The files that git has not been told of.

use std::io::Read;

use gix::bstr::{BStr, BString};
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::{EmissionMode, delegate::Collect};
use gix::index::entry::Mode;

use crate::Result;
use crate::checkout::Checkout;
use crate::content::{Unread, has_nul};
use crate::disk::{Disk, Entry};
use crate::failure::Doing;
use crate::patch::{Patch, label};

/// The paths that are neither tracked nor ignored, in order. A nested repository ends in a slash.
pub(crate) fn paths(checkout: &Checkout<'_>) -> Result<Vec<BString>> {
    let repo = checkout.repo();
    let options = repo.dirwalk_options().doing("read git's configuration")?;
    let options = options.emit_untracked(EmissionMode::Matching);
    let (everything, go_on) = (None::<&BStr>, Default::default());
    let mut found = Collect::default();
    repo.dirwalk(&checkout.index, everything, &go_on, options, &mut found)
        .doing("look for untracked files")?;
    let entries = found.unorded_entries.into_iter().map(|(entry, _)| entry);
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.status == Status::Untracked)
        .filter_map(|mut entry| {
            match entry.disk_kind? {
                Kind::File | Kind::Symlink => {}
                Kind::Repository => entry.rela_path.push(b'/'),
                Kind::Directory | Kind::Untrackable => return None,
            }
            Some(entry.rela_path)
        })
        .collect();
    paths.sort_unstable();
    Ok(paths)
}

/// A patch that creates the file from at most its first `most` bytes.
pub(crate) fn patch(disk: &Disk, path: &BStr, most: usize) -> Patch {
    let mut patch = Patch::new(usize::MAX);
    if path.ends_with(b"/") {
        patch.note = Some("it is a repository of its own".to_owned());
        return patch;
    }
    let (mode, mut content) = match start_of(disk, path, most + 1) {
        Ok(found) => found,
        Err(unread) => {
            patch.note = Some(unread.to_string());
            return patch;
        }
    };
    let cut = content.len() > most;
    content.truncate(most);
    let text_len = match str::from_utf8(&content) {
        Ok(text) => Some(text.len()),
        // Our own cut may have split a character.
        Err(error) if cut && error.error_len().is_none() => Some(error.valid_up_to()),
        Err(_) => None,
    };
    let new = label("b/", path);
    let Some(text_len) = text_len.filter(|_| !has_nul(&content)) else {
        patch.line(format_args!("Binary files /dev/null and {new} differ"));
        return patch;
    };

    // A plain patch can say neither that a file is empty nor what its mode is.
    if mode != Mode::FILE || content.is_empty() {
        patch.line(format_args!("diff --git {} {new}", label("a/", path)));
        patch.line(format_args!("new file mode {:o}", mode.bits()));
    }
    content.truncate(text_len);
    if cut && !content.ends_with(b"\n") {
        content.push(b'\n');
    }
    patch.hunks(("/dev/null", b""), (&new, &content));
    patch.cut = cut;
    patch
}

fn start_of(disk: &Disk, path: &BStr, most: usize) -> Result<(Mode, Vec<u8>), Unread> {
    match disk.entry(path)? {
        Entry::Link(target) => Ok((Mode::SYMLINK, target)),
        Entry::File {
            file, executable, ..
        } => {
            let mut content = Vec::new();
            file.take(most as u64).read_to_end(&mut content)?;
            let mode = if executable {
                Mode::FILE_EXECUTABLE
            } else {
                Mode::FILE
            };
            Ok((mode, content))
        }
    }
}
