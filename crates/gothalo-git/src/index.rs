//! Reads the index, and finds where it differs from a commit's tree.

use std::collections::BTreeMap;

use gix::bstr::{BString, ByteSlice, ByteVec};
use gix::index::entry::{Flags, Mode};
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};
use gix::{ObjectId, Repository};
use gothalo_core::git::GitError;

use crate::Result;
use crate::content::Version;
use crate::failure::Doing;

/// Directories within directories. A path this deep is already longer than macOS allows.
const DEEPEST: usize = 512;

/// Paths that may differ. A few trees that name each other can describe billions of files, while
/// the largest real repositories have a few million, and change few of them.
const MOST_DIFFERENCES: usize = 2_000_000;

/// What one side has at each path where two sides differ. `None` means that it has nothing there.
pub(crate) type Differences = BTreeMap<BString, Option<Version>>;

/// Reads the index without locking it. The directories of a sparse index are filled in, in memory.
pub(crate) fn load(repo: &Repository) -> Result<State> {
    // Git does not verify the checksum on a read either, and it costs more than the parsing.
    let skip_checksum = true;
    let path = repo.git_dir().join("index");
    let options = Default::default();
    let file = gix::index::File::at_or_default(path, repo.object_hash(), skip_checksum, options);
    let mut index = State::from(file.doing("read the index")?);
    if !index.is_sparse() {
        return Ok(index);
    }

    let mut walk = Walk::new(repo, &index);
    for entry in index.entries().iter().filter(|it| it.mode.is_sparse()) {
        walk.path = entry.path(&index).to_owned();
        walk.tree(entry.id, &[], None, 0)?;
    }
    let hidden = walk.found;
    index.remove_entries(|_, _, entry| entry.mode.is_sparse());
    let flags = Flags::EXTENDED | Flags::SKIP_WORKTREE;
    for (path, version) in hidden {
        if let Some((id, mode)) = version.and_then(|it| Some((it.id()?, it.mode))) {
            index.dangerously_push_entry(Default::default(), id, flags, mode, path.as_bstr());
        }
    }
    index.sort_entries();
    Ok(index)
}

/// What `commit` has wherever the index differs from it. No commit counts as an empty one.
pub(crate) fn differences(
    repo: &Repository,
    index: &State,
    commit: Option<ObjectId>,
) -> Result<Differences> {
    let mut walk = Walk::new(repo, index);
    match commit {
        Some(commit) => {
            let tree = repo.find_commit(commit).and_then(|it| it.tree_id());
            let tree = tree.doing("read a commit")?.detach();
            walk.tree(tree, index.entries(), index.tree(), 0)?;
        }
        None => walk.only_in_index(index.entries()),
    }
    Ok(walk.found)
}

/// What a commit made now would hold for `entry`.
pub(crate) fn staged(entry: &Entry) -> Option<Version> {
    let settled = entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD);
    settled.then(|| Version::stored(entry.mode, entry.id))
}

/// Steps through a tree and the index together, which keep their paths in the same order.
///
/// gix would first turn the whole tree into an index. This skips each directory that the index has
/// cached as equal, so its cost follows the staged changes and not the size of the repository.
struct Walk<'a> {
    repo: &'a Repository,
    index: &'a State,
    path: BString,
    found: Differences,
}

impl<'a> Walk<'a> {
    fn new(repo: &'a Repository, index: &'a State) -> Self {
        Self {
            repo,
            index,
            path: BString::default(),
            found: Differences::new(),
        }
    }

    /// Compares the tree at `self.path` with `entries`, which are the index's entries under it.
    fn tree(
        &mut self,
        id: ObjectId,
        mut entries: &[Entry],
        cached: Option<&CachedTree>,
        depth: usize,
    ) -> Result<()> {
        if cached.is_some_and(|tree| tree.num_entries.is_some() && tree.id == id) {
            return Ok(());
        }
        if depth > DEEPEST || self.found.len() > MOST_DIFFERENCES {
            return Err(GitError::Unanswerable(format!(
                "a commit is over {DEEPEST} directories deep, or differs in over \
                 {MOST_DIFFERENCES} files"
            )));
        }
        let index = self.index;
        let dir_len = self.path.len();
        let tree = self.repo.find_tree(id).doing("read a tree")?;
        for item in &tree.decode().doing("read a tree")?.entries {
            self.path.truncate(dir_len);
            self.path.push_str(item.filename);
            if item.mode.is_tree() {
                self.path.push(b'/');
            }
            let before = entries.iter().take_while(|it| it.path(index) < self.path);
            let (before, rest) = entries.split_at(before.count());
            self.only_in_index(before);

            let here;
            if item.mode.is_tree() {
                let count = rest.partition_point(|it| it.path(index).starts_with(&self.path));
                (here, entries) = rest.split_at(count);
                let cached = cached.and_then(|tree| {
                    let by_name = |child: &CachedTree| child.name[..].cmp(item.filename);
                    tree.children
                        .get(tree.children.binary_search_by(by_name).ok()?)
                });
                self.tree(item.oid.to_owned(), here, cached, depth + 1)?;
            } else {
                let stages = rest.iter().take_while(|it| it.path(index) == self.path);
                (here, entries) = rest.split_at(stages.count());
                let version = Some(Version::stored(Mode::from(item.mode), item.oid.to_owned()));
                if here.first().and_then(staged) != version {
                    self.found.insert(self.path.clone(), version);
                }
            }
        }
        self.only_in_index(entries);
        Ok(())
    }

    fn only_in_index(&mut self, entries: &[Entry]) {
        let paths = entries.iter().map(|entry| entry.path(self.index));
        self.found.extend(paths.map(|path| (path.to_owned(), None)));
    }
}
