//! Starting a pane's program, and hearing from it afterwards.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use herdr_proto::{ErrorBody, ErrorCode, PaneId, TabId, WorkspaceId};

use super::{
    Pane, PaneKey, Place, State, check_label, info::stripped, layout::Rect, terminal_size,
};
use crate::{
    answer::Outcome,
    hub::Change,
    integrations::{self, AgentCommand},
    limits::PANES,
    terminal::{self, Ending, News, Observation, Program},
};

/// What a new pane runs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Launch {
    /// The program and its arguments. Without it, the pane runs the user's shell.
    pub(crate) command: Option<Vec<String>>,
    /// Without it, the pane starts where the one that it is made beside is.
    pub(crate) cwd: Option<PathBuf>,
    /// Added to the host's environment for panes.
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) label: Option<String>,
}

impl Launch {
    pub(crate) fn shell(cwd: Option<String>, env: BTreeMap<String, String>) -> Self {
        Self {
            cwd: cwd.map(PathBuf::from),
            env,
            ..Self::default()
        }
    }

    /// Refuses what no program could be started with.
    pub(super) fn check(&self) -> Outcome<()> {
        for (name, value) in &self.env {
            let usable = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
            ensure!(
                usable,
                InvalidEnv,
                "env key {name:?} is empty, or has '=' or a NUL in it or its value"
            );
        }
        ensure!(
            self.command != Some(Vec::new()),
            InvalidLayout,
            "pane command must not be empty"
        );
        check_label(&self.label)
    }
}

/// The names that a new pane is going to have.
pub(super) struct Address {
    pub(super) workspace: WorkspaceId,
    pub(super) tab: TabId,
    pub(super) pane: PaneId,
}

impl State {
    /// Starts a terminal, which the caller must put into a layout or discard. When it cannot be
    /// started, the error has the code `failure`.
    pub(super) fn spawn(
        &mut self,
        launch: Launch,
        address: Address,
        rect: Rect,
        failure: ErrorCode,
    ) -> Outcome<PaneKey> {
        launch.check()?;
        let failed = |message: String| ErrorBody::new(failure.clone(), message);
        if self.panes.len() >= PANES {
            return Err(failed(format!("the host already has {PANES} panes")));
        }
        let config = self.handle.config.clone();
        let home = config
            .home()
            .filter(|home| home.is_dir())
            .unwrap_or(Path::new("/"));
        let cwd = match launch.cwd {
            Some(cwd) if cwd.is_dir() => std::path::absolute(&cwd).unwrap_or(cwd),
            // A shell shows where it is, but a command would do its work in the wrong place.
            Some(cwd) if launch.command.is_some() => {
                return Err(failed(format!("{} is not a directory", cwd.display())));
            }
            _ => home.to_owned(),
        };

        let shell = config.var("SHELL").unwrap_or("/bin/sh".as_ref());
        let (argv, added): (Vec<OsString>, _) = match launch.command.clone() {
            // Terminals on macOS start login shells, and its users set their PATH accordingly.
            None if cfg!(target_os = "macos") => (vec![shell.into(), "-l".into()], launch.env),
            None => (vec![shell.into()], launch.env),
            Some(argv) => {
                let mut command = AgentCommand {
                    argv,
                    env: launch.env,
                };
                if let Some(kind) = config.detector.identify(&command.argv) {
                    command = integrations::instrument(&config, &kind, command);
                }
                (
                    command.argv.into_iter().map(OsString::from).collect(),
                    command.env,
                )
            }
        };
        let mut env = config.env.clone();
        let mut set = |name: &str, value: OsString| env.insert(name.into(), value);
        set("SHELL", shell.into());
        set("PWD", cwd.clone().into());
        set("TERM", "xterm-256color".into());
        set("COLORTERM", "truecolor".into());
        for (name, value) in added {
            set(&name, value.into());
        }
        set("HERDR_ENV", "1".into());
        set("HERDR_SOCKET_PATH", config.socket_path.clone().into());
        set("HERDR_WORKSPACE_ID", address.workspace.as_str().into());
        set("HERDR_TAB_ID", address.tab.as_str().into());
        set("HERDR_PANE_ID", address.pane.as_str().into());

        self.made_panes += 1;
        let (key, handle) = (PaneKey(self.made_panes), self.handle.clone());
        let program = Program {
            argv,
            env,
            cwd: &cwd,
            size: terminal_size(rect),
        };
        let tell = move |news| handle.tell(move |state| state.hear(key, news));
        let spawn = terminal::spawn;
        #[cfg(any(test, fuzzing))]
        let spawn = match config.without_programs {
            true => terminal::spawn_nothing,
            false => spawn,
        };
        let terminal = spawn(program, config.detector.clone(), self.running.clone(), tell)
            .map_err(|error| failed(error.to_string()))?;

        // The time keeps the id apart from those of earlier runs of the host.
        let time = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let pane = Pane {
            id: address.pane,
            former_ids: Vec::new(),
            terminal_id: format!("term_{:x}{:x}", time.as_micros(), key.0).into(),
            terminal,
            topic: Arc::default(),
            label: pane_label(launch.label),
            command: launch.command,
            project: self.project(&cwd),
            cwd,
            title: None,
            revision: 0,
            tokens: Default::default(),
            agent: Default::default(),
            plugin: None,
        };
        self.panes.insert(key, pane);
        Ok(key)
    }

    /// Ends a terminal that no layout holds any more.
    pub(super) fn discard(&mut self, key: PaneKey, why: Ending) {
        if let Some(pane) = self.panes.remove(&key) {
            pane.terminal.end(why);
            self.handle.hub.publish(Some(&pane.topic), Change::Gone);
        }
    }

    fn hear(&mut self, key: PaneKey, news: News) {
        match (self.locate(key), news) {
            (Some(place), News::Observed(seen)) => self.observe(place, seen),
            (Some(place), News::Exited) => self.pane_exited(place),
            (None, _) => {}
        }
    }

    fn observe(&mut self, place: Place, seen: Observation) {
        if let Some(cwd) = seen.cwd.filter(|cwd| *cwd != self.pane(place).cwd) {
            self.pane_mut(place).project = self.project(&cwd);
            self.pane_mut(place).cwd = cwd;
            self.save_soon();
        }
        let pane = self.pane_mut(place);
        let retitled = stripped(pane.title.as_deref()) != stripped(seen.title.as_deref());
        pane.title = seen.title;
        if retitled {
            pane.revision += 1;
            self.emit_pane_updated(place);
        }
        // An agent that another has replaced leaves first, so that nothing waits on the wrong one.
        self.change_agent(place, |agent| {
            agent.process_left_unless(seen.agent.as_ref())
        });
        if let Some(process) = seen.agent {
            self.change_agent(place, |agent| agent.observe(process, seen.detection.status));
        }
    }

    /// What a workspace in this directory is called: its repository, or else the directory.
    fn project(&self, cwd: &Path) -> String {
        let root = cwd.ancestors().find(|dir| dir.join(".git").exists());
        if root.is_none() && self.handle.config.home() == Some(cwd) {
            return "~".into();
        }
        let name = root.unwrap_or(cwd).file_name();
        name.unwrap_or(cwd.as_os_str()).to_string_lossy().into()
    }
}

pub(super) fn pane_label(label: Option<String>) -> Option<String> {
    label
        .map(|label| label.trim().to_owned())
        .filter(|label| !label.is_empty())
}
