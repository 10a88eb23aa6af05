//! Lists directories, and only within the roots.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use gothalo_core::machine::{BrowseRequest, DirectoryEntry, Listing, Root, RootKind, Space};
use gothalo_core::{Error, ErrorKind, Result};

/// Entries in a listing. Nobody scrolls through more.
const LIMIT: usize = 500;

/// Where browsing may go. Every path in here has its links resolved.
struct Places {
    home: Option<PathBuf>,
    roots: Vec<PathBuf>,
    workspaces: HashMap<PathBuf, String>,
}

pub(crate) fn list(
    home: Option<&Path>,
    spaces: &[Space],
    request: &BrowseRequest,
) -> Result<Listing> {
    let places = Places::new(home, spaces);
    let first = places.roots.first().ok_or_else(|| {
        ErrorKind::Unavailable.because("there is no home directory or open workspace to browse")
    })?;
    let dir = places.resolve(request.path.as_ref().unwrap_or(first))?;

    let mut names = Vec::new();
    for entry in dir.read_dir().map_err(|error| unreadable(&dir, error))? {
        let entry = entry.map_err(|error| unreadable(&dir, error))?;
        // A name that is not text could not be asked for again.
        if let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type())
            && (kind.is_dir() || kind.is_symlink())
            && (request.hidden || !name.starts_with('.'))
        {
            names.push((name, kind.is_symlink()));
        }
    }
    names.sort();
    let mut listable = names
        .into_iter()
        .filter_map(|(name, is_symlink)| places.entry(&dir, name, is_symlink));
    Ok(Listing {
        path: text(&dir),
        parent: dir
            .parent()
            .filter(|it| places.hold(it))
            .map(text)
            .unwrap_or_default(),
        is_repo: is_repo(&dir),
        open_workspace_id: places.workspaces.get(&dir).cloned(),
        roots: places
            .roots
            .iter()
            .map(|root| places.describe(root))
            .collect(),
        entries: listable.by_ref().take(LIMIT).collect(),
        truncated: listable.next().is_some(),
        limit: LIMIT,
    })
}

impl Places {
    fn new(home: Option<&Path>, spaces: &[Space]) -> Self {
        let real = |path: &Path| path.canonicalize().ok();
        let home = home.and_then(real);
        let (mut candidates, mut workspaces) = (BTreeSet::from_iter(home.clone()), HashMap::new());
        for space in spaces {
            let directory = real(&space.directory);
            let projects = directory.iter().chain(&space.repo_root);
            candidates.extend(projects.filter_map(|project| real(project.parent()?)));
            if let Some(directory) = directory {
                workspaces
                    .entry(directory)
                    .or_insert_with(|| space.id.clone());
            }
        }
        let above_home = |it: &PathBuf| {
            home.as_ref()
                .is_some_and(|home| home != it && home.starts_with(it))
        };
        candidates.retain(|it| it.parent().is_some() && !above_home(it));
        let outermost = |it: &&PathBuf| !it.ancestors().skip(1).any(|up| candidates.contains(up));
        let mut roots: Vec<_> = candidates.iter().filter(outermost).cloned().collect();
        roots.sort_by_cached_key(|root| (Some(root) != home.as_ref(), text(root)));
        Self {
            home,
            roots,
            workspaces,
        }
    }

    fn hold(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    /// Whatever is outside gets one answer, whether or not it exists.
    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let outside =
            || ErrorKind::Forbidden.because("that path is outside the roots that may be browsed");
        match path.canonicalize() {
            Ok(real) if self.hold(&real) => Ok(real),
            Ok(_) => Err(outside()),
            Err(error) => {
                let reached = path.ancestors().find_map(|it| it.canonicalize().ok());
                if reached.is_some_and(|it| self.hold(&it)) && self.hold(&without_dots(path)) {
                    Err(unreadable(path, error))
                } else {
                    Err(outside())
                }
            }
        }
    }

    fn entry(&self, dir: &Path, name: String, is_symlink: bool) -> Option<DirectoryEntry> {
        let path = dir.join(&name);
        let target = if is_symlink {
            path.canonicalize()
                .ok()
                .filter(|it| self.hold(it) && it.is_dir())?
        } else {
            path.clone()
        };
        Some(DirectoryEntry {
            name,
            path: text(&path),
            is_repo: is_repo(&target),
            is_symlink,
            open_workspace_id: self.workspaces.get(&target).cloned(),
        })
    }

    fn describe(&self, root: &Path) -> Root {
        let (kind, label) = if Some(root) == self.home.as_deref() {
            (RootKind::Home, "Home".to_owned())
        } else {
            (
                RootKind::Project,
                root.file_name().unwrap_or_default().display().to_string(),
            )
        };
        Root {
            path: text(root),
            label,
            kind,
        }
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path {
        if part == ".." {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    let kind = match error.kind() {
        NotFound | NotADirectory | InvalidFilename => ErrorKind::NotFound,
        PermissionDenied => ErrorKind::Forbidden,
        _ if rustix::io::Errno::from_io_error(&error) == Some(rustix::io::Errno::LOOP) => {
            ErrorKind::NotFound
        }
        _ => ErrorKind::Internal,
    };
    kind.because(format_args!("cannot list {}: {error}", path.display()))
}

fn is_repo(dir: &Path) -> bool {
    dir.join(".git").exists()
}

fn text(path: &Path) -> String {
    path.display().to_string()
}
