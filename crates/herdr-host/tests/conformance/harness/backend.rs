//! Starts and ends whichever server is under test.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
};

use herdr_host::{Host, HostConfig};
use rustix::process::{Pid, Signal, kill_process};
use tokio::runtime::Runtime;

use super::fake_agent::ScriptDetector;

/// Keeps Herdr off the network, and hides its sidebar and scroll bars. With the tab bar on an extra
/// row at the bottom, panes get the same 120 by 40 cells as on our host.
const HERDR_CONFIG: &str = r#"onboarding = false
[update]
version_check = false
manifest_check = false
[server]
headless_rows = 41
[terminal]
shell_mode = "non_login"
[ui]
sidebar_start_collapsed = true
sidebar_collapsed_mode = "hidden"
tab_bar_position = "bottom"
pane_scrollbars = false
"#;

fn herdr_binary() -> Option<PathBuf> {
    let path = env::var_os("HERDR_BIN").filter(|path| !path.is_empty())?;
    Some(fs::canonicalize(path).expect("HERDR_BIN names no file"))
}

/// The first value on real Herdr, the second on our host.
pub(crate) fn either<T>(herdr: T, ours: T) -> T {
    if herdr_binary().is_some() {
        herdr
    } else {
        ours
    }
}

/// The whole environment of the server and its panes.
pub(super) fn environment(home: &Path) -> BTreeMap<OsString, OsString> {
    let git = which::which("git").expect("the tests need git");
    let system = ["/usr/bin".into(), "/bin".into()];
    let first = [home.join("bin"), git.parent().unwrap().to_owned()];
    let path = env::join_paths(first.into_iter().chain(system)).unwrap();
    BTreeMap::from([
        ("HOME".into(), home.into()),
        ("PATH".into(), path),
        ("SHELL".into(), "/bin/sh".into()),
        ("PS1".into(), "$ ".into()),
        ("LANG".into(), "C.UTF-8".into()),
        ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
    ])
}

/// A running server, which dropping ends.
pub(super) enum Backend {
    Herdr(Child),
    Ours(Option<Host>, Runtime),
}

impl Backend {
    pub(super) fn start(home: &Path, socket: &Path) -> Self {
        let directory = socket.parent().unwrap();
        fs::create_dir_all(directory).unwrap();
        if let Some(binary) = herdr_binary() {
            fs::write(directory.join("config.toml"), HERDR_CONFIG).unwrap();
            let child = Command::new(binary)
                .arg("server")
                .env_clear()
                .envs(environment(home))
                .current_dir(home)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
            return Self::Herdr(child.unwrap());
        }
        let mut config = HostConfig::new(socket);
        config.state_dir = Some(home.join("state"));
        config.env = environment(home);
        config.detector = Arc::new(ScriptDetector);
        config.reporter = Some(vec!["true".into()]);
        let runtime = Runtime::new().unwrap();
        let host = runtime.block_on(Host::start(config)).unwrap();
        Self::Ours(Some(host), runtime)
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        match self {
            // SIGTERM lets Herdr end its panes. It fails only when Herdr has already stopped.
            Self::Herdr(child) => {
                let _ = kill_process(Pid::from_child(child), Signal::TERM);
                let _ = child.wait();
            }
            Self::Ours(host, runtime) => {
                if let Some(host) = host.take() {
                    runtime.block_on(host.shutdown());
                }
            }
        }
    }
}
