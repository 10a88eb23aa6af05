//! File notifications for every conversation, through one watcher and one watch a directory.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Notify;

/// By watched directory, who wants to be woken and for which path in it.
type Interests = HashMap<PathBuf, Vec<(PathBuf, Arc<Notify>)>>;

/// A watched directory, and the path that matters in it.
type Target = (PathBuf, PathBuf);

#[derive(Default)]
pub(super) struct Watches {
    /// Started on first use. It answers on the thread that takes `interests`, so that lock is never
    /// held while the watcher is called.
    watcher: Mutex<Option<RecommendedWatcher>>,
    interests: Arc<Mutex<Interests>>,
}

/// Wakes one task when any of some paths changes, until dropped. A watch that the system refuses is
/// done without: the task's timer covers for it.
pub(super) struct Watch {
    watches: Arc<Watches>,
    wake: Arc<Notify>,
    targets: Vec<Target>,
}

impl Watches {
    /// Moves a task's interest from some targets to others. This blocks.
    fn shift(&self, task: &Arc<Notify>, from: &[Target], to: &[Target]) {
        let mut watcher = self.watcher.lock();
        let (started, ended) = {
            let mut interests = self.interests.lock();
            for (directory, _) in from {
                interests
                    .entry(directory.clone())
                    .or_default()
                    .retain(|(_, other)| !Arc::ptr_eq(other, task));
            }
            let mut started = Vec::new();
            for (directory, path) in to {
                started.extend((!interests.contains_key(directory)).then_some(directory));
                interests
                    .entry(directory.clone())
                    .or_default()
                    .push((path.clone(), Arc::clone(task)));
            }
            let ended: Vec<_> = interests
                .extract_if(|_, wanted| wanted.is_empty())
                .collect();
            (started, ended)
        };
        if watcher.is_none() {
            let interests = Arc::clone(&self.interests);
            let handler = move |event| wake(&interests.lock(), event);
            *watcher = logged(RecommendedWatcher::new(
                handler,
                Config::default().with_event_kinds(EventKindMask::CORE),
            ));
        }
        if let Some(watcher) = watcher.as_mut() {
            for (directory, _) in ended {
                logged(watcher.unwatch(&directory));
            }
            for directory in started {
                logged(watcher.watch(directory, RecursiveMode::NonRecursive));
            }
        }
    }
}

impl Watch {
    pub(super) fn new(watches: Arc<Watches>, wake: Arc<Notify>) -> Self {
        Self {
            watches,
            wake,
            targets: Vec::new(),
        }
    }

    /// Watches these paths from now on. This blocks.
    pub(super) fn aim(&mut self, paths: &[PathBuf]) {
        let targets: Vec<_> = paths.iter().filter_map(|path| target(path)).collect();
        if targets == self.targets {
            return;
        }
        self.watches.shift(&self.wake, &self.targets, &targets);
        self.targets = targets;
        // Whatever was written before the watch began raised no event.
        self.wake.notify_one();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let (watches, wake) = (Arc::clone(&self.watches), Arc::clone(&self.wake));
        let targets = std::mem::take(&mut self.targets);
        // Its task holds it, so this is an async thread, unless the runtime has gone.
        if let Ok(runtime) = Handle::try_current()
            && !targets.is_empty()
        {
            runtime.spawn_blocking(move || watches.shift(&wake, &targets, &[]));
        }
    }
}

/// The nearest directory that exists on the way to `path`, and the next step from it. Watching a
/// directory and not the file also catches the file's creation and replacement.
fn target(path: &Path) -> Option<Target> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let directory = path.ancestors().find(|ancestor| ancestor.is_dir())?;
    let step = path
        .strip_prefix(directory)
        .ok()?
        .iter()
        .next()
        .unwrap_or_default();
    let directory = directory.canonicalize().ok()?;
    let path = directory.join(step);
    Some((directory, path))
}

fn wake(interests: &Interests, event: notify::Result<Event>) {
    // When the system has lost events, the timers catch up.
    for changed in event.iter().flat_map(|event| &event.paths) {
        let wanted = changed
            .ancestors()
            .take(2)
            .filter_map(|directory| interests.get(directory));
        for (path, wake) in wanted.flatten() {
            if changed.starts_with(path) || path.starts_with(changed) {
                wake.notify_one();
            }
        }
    }
}

fn logged<T>(result: notify::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| tracing::debug!(%error, "a file watch failed"))
        .ok()
}
