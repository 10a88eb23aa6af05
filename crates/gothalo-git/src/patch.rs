//! One file's patch, written as `git diff` writes it with its default settings.

use std::fmt;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice, ByteVec};
use gix::index::entry::Mode;
use gix::prelude::ObjectIdExt;

use crate::changes::Change;
use crate::content::{Place, Reader, Unread, Version};
use crate::renames::{self, Candidate};

/// The fewest hex digits that git abbreviates an id to.
const SHORT_ID: usize = 7;

/// A patch that keeps as many whole lines as fit, and counts them all.
#[derive(Debug, Default)]
pub(crate) struct Patch {
    pub(crate) text: Vec<u8>,
    pub(crate) additions: usize,
    pub(crate) deletions: usize,
    /// Something was left out for its size.
    pub(crate) cut: bool,
    /// Why this is not the patch that git would give.
    pub(crate) note: Option<String>,
    most: usize,
}

impl Patch {
    /// An empty patch that will keep up to `most` bytes.
    pub(crate) fn new(most: usize) -> Self {
        Self {
            most,
            ..Self::default()
        }
    }

    /// The patch for a tracked file.
    pub(crate) fn of(reader: &mut Reader<'_>, change: &Change, most: usize) -> Self {
        let mut patch = Self::new(most);
        let Err(unread) = patch.change(reader, change) else {
            return patch;
        };
        // The app shows a line that begins with these words in place of a patch.
        let mut patch = Self::new(most);
        patch.line(format_args!("Binary file not compared: {unread}"));
        patch.note = Some(unread.to_string());
        patch
    }

    pub(crate) fn line(&mut self, line: fmt::Arguments<'_>) {
        self.push(&[line.to_string().as_bytes(), b"\n"]);
    }

    /// Adds the parts of one line, if all of them fit.
    pub(crate) fn push(&mut self, parts: &[&[u8]]) {
        let len: usize = parts.iter().map(|part| part.len()).sum();
        self.cut |= len > self.most - self.text.len();
        if !self.cut {
            parts.iter().for_each(|part| self.text.push_str(part));
        }
    }

    fn change(&mut self, reader: &mut Reader<'_>, change: &Change) -> Result<(), Unread> {
        let side = |path, version| Candidate {
            key: 0,
            path,
            version,
        };
        let old_path = change.old_path.as_ref().unwrap_or(&change.path);
        let old = change.old.map(|it| side(old_path.as_bstr(), it));
        let new = change.new.map(|it| side(change.path.as_bstr(), it));
        match (old, new) {
            // Git has no patch that turns a file into a link or a submodule: it removes and adds.
            (Some(old), Some(new)) if kind(old.version) != kind(new.version) => {
                self.file(reader, Some(old), None, None)?;
                self.file(reader, None, Some(new), None)
            }
            (Some(old), Some(new)) if old.path != new.path => {
                let measure = || renames::similarity(reader, old, new);
                let similarity = change.similarity.unwrap_or_else(measure);
                self.file(reader, Some(old), Some(new), Some(similarity))
            }
            _ => self.file(reader, old, new, None),
        }
    }

    fn file(
        &mut self,
        reader: &mut Reader<'_>,
        old: Option<Candidate<'_>>,
        new: Option<Candidate<'_>>,
        renamed: Option<u8>,
    ) -> Result<(), Unread> {
        let (Some(from), Some(to)) = (old.or(new), new.or(old)) else {
            return Ok(());
        };
        // A file that only moved or changed its mode is not read, so its size does not matter.
        let same_blob = old.map(|it| it.version.place) == new.map(|it| it.version.place);
        let mut read = |side: Option<_>| Side::read(reader, side.filter(|_| !same_blob));
        let (before, after) = (read(old)?, read(new)?);
        let (old_mode, new_mode) = (from.version.mode.bits(), to.version.mode.bits());
        let edited = before.id != after.id || before.content != after.content;
        if !edited && old_mode == new_mode && renamed.is_none() {
            return Ok(());
        }

        let (a, b) = (label("a/", from.path), label("b/", to.path));
        self.line(format_args!("diff --git {a} {b}"));
        let mut kept_mode = String::new();
        if old.is_none() {
            self.line(format_args!("new file mode {new_mode:o}"));
        } else if new.is_none() {
            self.line(format_args!("deleted file mode {old_mode:o}"));
        } else if old_mode != new_mode {
            self.line(format_args!("old mode {old_mode:o}\nnew mode {new_mode:o}"));
        } else {
            kept_mode = format!(" {new_mode:o}");
        }
        if let Some(similarity) = renamed {
            self.line(format_args!("similarity index {similarity}%"));
            self.line(format_args!("rename from {}", label("", from.path)));
            self.line(format_args!("rename to {}", label("", to.path)));
        }
        if before.id != after.id {
            let old_id = abbreviate(&reader.repo, before.id, old);
            let new_id = abbreviate(&reader.repo, after.id, new);
            self.line(format_args!("index {old_id}..{new_id}{kept_mode}"));
        }

        let a = old.map_or("/dev/null", |_| &a);
        let b = new.map_or("/dev/null", |_| &b);
        if (before.binary || after.binary) && before.content != after.content {
            self.line(format_args!("Binary files {a} and {b} differ"));
        } else {
            self.hunks((a, &before.content), (b, &after.content));
        }
        Ok(())
    }
}

/// The content of one side, which is empty if the file is absent there.
#[derive(Default)]
struct Side {
    id: Option<ObjectId>,
    content: Vec<u8>,
    binary: bool,
}

impl Side {
    fn read(reader: &mut Reader<'_>, file: Option<Candidate<'_>>) -> Result<Self, Unread> {
        let Some(Candidate { path, version, .. }) = file else {
            return Ok(Self::default());
        };
        let content = reader.load(path, version)?;
        Ok(Self {
            id: Some(version.id().map_or_else(|| reader.hash(&content), Ok)?),
            binary: kind(version) == Mode::FILE && reader.is_binary(path, &content)?,
            content,
        })
    }
}

/// A version's mode without its executable bit.
fn kind(version: Version) -> Mode {
    match version.mode {
        Mode::FILE_EXECUTABLE => Mode::FILE,
        other => other,
    }
}

/// A path as a patch's header writes it: quoted, unless it is plain ASCII.
pub(crate) fn label(prefix: &str, path: &BStr) -> String {
    let whole = [prefix.as_bytes(), path].concat();
    gix::quote::ansi_c::quote(whole.as_bstr()).to_string()
}

fn abbreviate(repo: &gix::Repository, id: Option<ObjectId>, side: Option<Candidate<'_>>) -> String {
    let id = id.unwrap_or_else(|| repo.object_hash().null());
    let in_store =
        side.is_some_and(|it| it.version.place != Place::Disk && !it.version.mode.is_submodule());
    if let Some(short) = in_store.then(|| id.attach(repo).shorten().ok()).flatten() {
        return short.to_string();
    }
    // gix shortens only what it stores. Git's length is a digit for every two bits of the count.
    let configured = repo.config_snapshot().integer("core.abbrev");
    let digits = configured
        .and_then(|it| usize::try_from(it).ok())
        .unwrap_or_else(|| {
            let objects = repo.objects.packed_object_count().unwrap_or(0);
            SHORT_ID.max((u64::BITS - objects.leading_zeros()).div_ceil(2) as usize)
        });
    id.to_hex_with_len(digits.min(id.kind().len_in_hex()))
        .to_string()
}
