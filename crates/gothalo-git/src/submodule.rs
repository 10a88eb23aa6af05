//! Whether a submodule differs from the commit that its parent records.

use gix::bstr::{BStr, ByteSlice};
use gix::index::Entry;
use gix::index::entry::Mode;
use gothalo_core::git::GitError;

use crate::checkout::{self, Checkout};
use crate::content::{Place, Reader, Rules, Version};
use crate::failure::Doing;
use crate::{Result, history, index, scan, untracked};

/// Submodules within submodules. Real projects stop at three or four.
const DEEPEST: usize = 16;

/// What the submodule at `path`, a real directory, is now, if `git status` would list it.
pub(crate) fn difference(
    reader: &mut Reader<'_>,
    path: &BStr,
    entry: &Entry,
) -> Result<Option<Version>> {
    let parent = reader.rules.checkout;
    let top = parent
        .top
        .join(gix::path::from_bstr(path).doing("name a submodule")?);
    let recorded = Version::stored(Mode::COMMIT, entry.id);
    let unchanged = index::staged(entry).is_none().then_some(recorded);
    let ignored = ignored(reader, path).unwrap_or_default();
    if ignored == "all" || !checkout::is_top(&top) {
        return Ok(unchanged);
    }
    if parent.depth >= DEEPEST {
        let why = format!("submodules are nested over {DEEPEST} deep");
        return Err(GitError::Unanswerable(why));
    }

    let mut inner = Checkout::open(top, parent.user).map_err(|error| match error {
        GitError::Unanswerable(why) => GitError::Unanswerable(format!("in {path}: {why}")),
        other => other,
    })?;
    inner.depth = parent.depth + 1;
    let repo = inner.repo();
    let head = history::head(&repo)?;
    let id = head.unwrap_or(entry.id);
    let mut listed = id != entry.id;
    if ignored != "dirty" {
        let files = scan::differences(&Rules::new(&inner)?)?;
        // A submodule of its own that is listed only for untracked files does not make it dirty.
        let only_untracked = |(path, now): (&gix::bstr::BString, &Option<Version>)| {
            inner
                .index
                .entry_by_path(path.as_bstr())
                .and_then(index::staged)
                == *now
        };
        if !files.iter().all(only_untracked)
            || !index::differences(&repo, &inner.index, head)?.is_empty()
        {
            let (mode, place) = (Mode::COMMIT, Place::DirtySubmodule(id));
            return Ok(Some(Version { mode, place }));
        }
        if ignored != "untracked" {
            listed = listed || !files.is_empty() || !untracked::paths(&inner)?.is_empty();
        }
    }
    let now = Version::stored(Mode::COMMIT, id);
    Ok(listed.then_some(now).or(unchanged))
}

/// The `ignore` setting that applies to the submodule at `path`.
fn ignored(reader: &mut Reader<'_>, path: &BStr) -> Option<String> {
    let (mode, place) = (Mode::FILE, Place::Disk);
    let text = reader.load(".gitmodules".into(), Version { mode, place });
    let config = reader.repo.config_snapshot();
    let own = text.ok().and_then(|text| {
        let modules = gix::submodule::File::from_bytes(&text, None, &config).ok()?;
        let name = modules.name_by_path(path).ok()??;
        let key = format!("submodule.{name}.ignore");
        let local = config.string(key.as_str());
        local.or_else(|| modules.config().string(key.as_str()))
    });
    let setting = own.or_else(|| config.string("diff.ignoreSubmodules"));
    setting.map(|setting| setting.to_string())
}
