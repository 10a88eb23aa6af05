//! A server of Herdr's API in a throw-away home: the built-in host, or the Herdr that `HERDR_BIN` names.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use gothalo_core::{DEFAULT_SESSION, PaneRef};
use herdr_client::Client;
use herdr_host::{Host, session_socket_path};
use serde_json::{Value, json};
use tokio::process::Child;

use crate::{Home, eventually, herdr_bin};

/// Keeps Herdr from contacting anyone.
const HERDR_CONFIG: &str =
    "onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n";

/// One running session. Dropping it ends it and its panes.
pub struct TestBackend {
    /// Talks to it directly, as someone at the desk would.
    pub client: Client,
    home: PathBuf,
    server: Option<Server>,
}

enum Server {
    BuiltIn(Host),
    Herdr(Child),
}

impl TestBackend {
    /// Where the session of this name listens, or will.
    pub fn socket(home: &Home, session: &str) -> PathBuf {
        session_socket_path(&home.path().join(".config/herdr"), session).unwrap()
    }

    /// Starts the session of this name.
    pub async fn start(home: &Home, session: &str) -> Self {
        let socket = Self::socket(home, session);
        home.write(".config/herdr/config.toml", HERDR_CONFIG);
        fs::create_dir_all(socket.parent().unwrap()).unwrap();
        let server = match herdr_bin() {
            None => Server::BuiltIn(
                Host::start(gothalo_cli::host_config(socket.clone(), &home.env))
                    .await
                    .unwrap(),
            ),
            Some(program) => {
                let mut command = home.command(program);
                if session != DEFAULT_SESSION {
                    command.args(["--session", session]);
                }
                Server::Herdr(
                    command
                        .arg("server")
                        .stdout(Stdio::null())
                        .stderr(Stdio::null())
                        .spawn()
                        .unwrap(),
                )
            }
        };
        let client = Client::new(session, socket).with_timeout(crate::PATIENCE);
        eventually("the backend to answer", async || {
            client.call_raw("session.snapshot", json!({})).await.ok()
        })
        .await;
        Self {
            client,
            home: home.path().to_owned(),
            server: Some(server),
        }
    }

    /// A session that something else runs, such as the `gothalo` binary.
    pub fn at(home: &Home, socket: PathBuf) -> Self {
        Self {
            client: Client::new(DEFAULT_SESSION, socket).with_timeout(crate::PATIENCE),
            home: home.path().to_owned(),
            server: None,
        }
    }

    /// Stops it and waits until it has gone.
    pub async fn stop(&mut self) {
        match self.server.take() {
            Some(Server::BuiltIn(host)) => host.shutdown().await,
            Some(Server::Herdr(mut child)) => child.kill().await.unwrap(),
            None => {}
        }
    }

    /// One call, which must succeed.
    pub async fn call(&self, method: &str, params: Value) -> Value {
        self.client.call_raw(method, params).await.unwrap()
    }

    /// Opens a workspace in `cwd`, or in the home, and waits for its shell's prompt.
    pub async fn shell(&self, cwd: Option<&Path>) -> PaneRef {
        let made = self
            .call(
                "workspace.create",
                json!({ "cwd": cwd.unwrap_or(&self.home) }),
            )
            .await;
        let pane = PaneRef::new(
            self.client.session(),
            &made["root_pane"]["pane_id"].as_str().unwrap().into(),
        );
        eventually("the shell's prompt", async || {
            (!self.screen(&pane).await.trim().is_empty()).then_some(())
        })
        .await;
        pane
    }

    /// Types a command line into a pane and presses Enter.
    pub async fn run(&self, pane: &PaneRef, command: &str) {
        self.call(
            "pane.send_input",
            json!({ "pane_id": pane.pane_id(), "text": command, "keys": ["enter"] }),
        )
        .await;
    }

    /// The text that a pane shows.
    pub async fn screen(&self, pane: &PaneRef) -> String {
        let read = self
            .call(
                "pane.read",
                json!({ "pane_id": pane.pane_id(), "source": "visible" }),
            )
            .await;
        read["read"]["text"].as_str().unwrap().to_owned()
    }

    /// Waits until a pane shows some text, and gives the screen.
    pub async fn wait_for(&self, pane: &PaneRef, text: &str) -> String {
        eventually(&format!("{text:?} in {pane}"), async || {
            Some(self.screen(pane).await).filter(|screen| screen.contains(text))
        })
        .await
    }
}
