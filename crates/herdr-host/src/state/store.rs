//! Keeping the workspaces across a restart. Panes come back as shells in their directories.

use std::{
    fs::{self, DirBuilder},
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::mpsc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use herdr_proto::{ErrorCode, PaneId, WorkspaceId, WorkspaceWorktreeInfo};
use serde::{Deserialize, Serialize};

use super::{
    Launch, State, Tab, Workspace,
    launch::Address,
    layout::{AREA, Layout, Node},
};
use crate::{Error, disk};

/// When the machine shuts down, shells may die before the host does. Their panes must still come
/// back, so a pane that exits by itself is forgotten only this much later.
const EXIT_GRACE: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
struct SavedSession {
    made_workspaces: usize,
    active: usize,
    workspaces: Vec<SavedWorkspace>,
}

#[derive(Serialize, Deserialize)]
struct SavedWorkspace {
    id: WorkspaceId,
    label: Option<String>,
    worktree: Option<WorkspaceWorktreeInfo>,
    made_tabs: usize,
    made_panes: usize,
    active: usize,
    tabs: Vec<SavedTab>,
}

#[derive(Serialize, Deserialize)]
struct SavedTab {
    number: usize,
    label: Option<String>,
    zoomed: bool,
    focused: PaneId,
    root: Node<SavedPane>,
}

#[derive(Serialize, Deserialize)]
struct SavedPane {
    id: PaneId,
    label: Option<String>,
    cwd: String,
}

/// The session's file, and the thread that writes it so that the writer never waits for a disk.
pub(crate) struct Store {
    loaded: SavedSession,
    due: Option<Instant>,
    delay: Duration,
    saver: Option<(mpsc::Sender<SavedSession>, JoinHandle<()>)>,
}

impl Store {
    pub(crate) fn open(dir: &Path) -> Result<Self, Error> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .map_err(Error::state(dir))?;
        let path = dir.join("layout.json");
        let loaded = load(&path).map_err(Error::state(&path))?;
        let (sessions, queue) = mpsc::channel();
        let saver = thread::Builder::new().name("saver".into()).spawn(move || {
            while let Ok(session) = queue.recv() {
                let newest = queue.try_iter().last().unwrap_or(session);
                if let Err(error) = write(&path, &newest) {
                    tracing::warn!(%error, path = %path.display(), "cannot save the layout");
                }
            }
        });
        Ok(Self {
            loaded,
            due: None,
            delay: Duration::ZERO,
            saver: Some((sessions, saver.map_err(Error::Thread)?)),
        })
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if let Some((sessions, saver)) = self.saver.take() {
            drop(sessions);
            let _ = saver.join();
        }
    }
}

/// A file that cannot be understood is set aside, not overwritten.
fn load(path: &Path) -> io::Result<SavedSession> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(SavedSession::default()),
        bytes => bytes?,
    };
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).or_else(|error| {
        let aside = path.with_added_extension("unreadable");
        tracing::warn!(%error, kept = %aside.display(), "cannot read the saved layout, so starting empty");
        fs::rename(path, aside).map(|()| SavedSession::default())
    })
}

fn write(path: &Path, session: &SavedSession) -> io::Result<()> {
    disk::write(path, &serde_json::to_vec(session)?)
}

impl State {
    /// Has the layout saved after this job.
    pub(super) fn save_soon(&mut self) {
        let Some(store) = &mut self.store else { return };
        let due = Instant::now() + store.delay;
        store.due = store.due.into_iter().chain([due]).min();
        self.set_alarm(Some(due));
    }

    /// Makes `change`, and holds back the save that it calls for.
    pub(super) fn with_saving_held(&mut self, change: impl FnOnce(&mut Self)) {
        let hold =
            |state: &mut Self, delay| state.store.iter_mut().for_each(|store| store.delay = delay);
        hold(self, EXIT_GRACE);
        change(self);
        self.settle();
        hold(self, Duration::ZERO);
    }

    pub(super) fn save_if_due(&mut self) {
        let Some(store) = &mut self.store else { return };
        match store.due.take_if(|due| *due <= Instant::now()) {
            Some(_) => self.save(),
            None => {
                let due = store.due;
                self.set_alarm(due);
            }
        }
    }

    fn save(&self) {
        let Some((sessions, _)) = self.store.as_ref().and_then(|store| store.saver.as_ref()) else {
            return;
        };
        let workspaces = self.workspaces.iter().map(|workspace| SavedWorkspace {
            id: workspace.id.clone(),
            label: workspace.label.clone(),
            worktree: workspace.worktree.clone(),
            made_tabs: workspace.made_tabs,
            made_panes: workspace.made_panes,
            active: workspace.active,
            tabs: workspace
                .tabs
                .iter()
                .filter_map(|tab| self.saved_tab(tab))
                .collect(),
        });
        let (made_workspaces, active) = (self.made_workspaces, self.active);
        let _ = sessions.send(SavedSession {
            made_workspaces,
            active,
            workspaces: workspaces.collect(),
        });
    }

    fn saved_tab(&self, tab: &Tab) -> Option<SavedTab> {
        let root = tab.layout.root.filter_map(&mut |key| {
            let pane = &self.panes[key];
            let cwd = pane.cwd.to_string_lossy().into();
            Some(Node::Pane(SavedPane {
                id: pane.id.clone(),
                label: pane.label.clone(),
                cwd,
            }))
        })?;
        let focused = self.panes[&tab.layout.focused()].id.clone();
        Some(SavedTab {
            number: tab.number,
            label: tab.label.clone(),
            zoomed: tab.zoomed,
            focused,
            root,
        })
    }

    pub(super) fn restore(&mut self) {
        let Some(store) = &mut self.store else { return };
        let session = std::mem::take(&mut store.loaded);
        self.made_workspaces = session.made_workspaces;
        for saved in session.workspaces {
            let mut workspace = Workspace {
                worktree: saved.worktree,
                made_tabs: saved.made_tabs,
                made_panes: saved.made_panes,
                ..Workspace::new(saved.id, saved.label)
            };
            workspace.tabs = saved
                .tabs
                .into_iter()
                .filter_map(|tab| self.restore_tab(&workspace, tab))
                .collect();
            if let Some(last) = workspace.tabs.len().checked_sub(1) {
                workspace.active = saved.active.min(last);
                self.workspaces.push(workspace);
            }
        }
        self.active = session.active.min(self.workspaces.len().saturating_sub(1));
        self.tab_places().for_each(|tab| self.fit(tab));
    }

    fn restore_tab(&mut self, workspace: &Workspace, saved: SavedTab) -> Option<Tab> {
        let id = workspace.tab_id(saved.number);
        let root = saved.root.filter_map(&mut |pane| {
            let launch = Launch {
                cwd: Some(PathBuf::from(&pane.cwd)),
                label: pane.label.clone(),
                ..Launch::default()
            };
            let address = Address {
                workspace: workspace.id.clone(),
                tab: id.clone(),
                pane: pane.id.clone(),
            };
            self.spawn(launch, address, AREA, ErrorCode::InternalError)
                .inspect_err(
                    |error| tracing::warn!(%error, pane = %pane.id, "cannot bring a pane back"),
                )
                .map(Node::Pane)
                .ok()
        })?;
        let mut layout = Layout::new(root);
        if let Some(focused) = layout
            .panes()
            .into_iter()
            .find(|key| self.panes[key].id == saved.focused)
        {
            layout.focus(focused);
        }
        Some(Tab {
            id,
            number: saved.number,
            label: saved.label,
            layout,
            zoomed: saved.zoomed,
        })
    }
}
