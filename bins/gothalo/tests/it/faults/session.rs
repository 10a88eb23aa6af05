//! One session of the backend, as someone at the desk reaches it: never through the bridge.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use gothalo_core::{DEFAULT_SESSION, PaneRef};
use gothalo_testkit::{FaultyLink, PATIENCE, Program, TestBackend, eventually, herdr_bin};
use herdr_client::Client;
use rustix::process::Pid;
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::process::Child;
use tokio::sync::Mutex;

const NAMED: &str = "lab";

pub(super) struct Session {
    pub(super) desk: TestBackend,
    /// Held by a fault that needs the server to itself. It keeps real Herdr, which the suite starts.
    pub(super) server: Mutex<Option<TestBackend>>,
    /// What the bridge reaches a named session through.
    pub(super) link: Option<FaultyLink>,
    _host: Option<Child>,
}

impl Session {
    /// Without Herdr, its server is the built-in host that the bridge is about to start.
    pub(super) async fn default(program: &Program) -> Self {
        let server = start_herdr(program, DEFAULT_SESSION).await;
        let socket = match &server {
            Some(herdr) => herdr.client.socket().to_owned(),
            None => program.host_socket(),
        };
        Self {
            desk: desk(program, DEFAULT_SESSION, socket),
            server: Mutex::new(server),
            link: None,
            _host: None,
        }
    }

    /// A named session whose socket has been moved aside, with a link in its place.
    pub(super) async fn linked(program: &Program) -> Self {
        let server = start_herdr(program, NAMED).await;
        let (public, host) = match &server {
            Some(herdr) => (herdr.client.socket().to_owned(), None),
            None => {
                let mut command = program.command(&["host", "--session", NAMED]);
                let socket = format!(".gothalo/host/sessions/{NAMED}/herdr.sock");
                let host = command.stderr(Stdio::null()).spawn().unwrap();
                (program.home.path().join(socket), Some(host))
            }
        };
        let client = Client::new(NAMED, &public);
        eventually("the named session", async || {
            client.call_raw("ping", json!({})).await.ok()
        })
        .await;
        let private = public.with_file_name("real.sock");
        fs::rename(&public, &private).unwrap();
        Self {
            link: Some(FaultyLink::start(public, &private)),
            desk: desk(program, NAMED, private),
            server: Mutex::new(server),
            _host: host,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.desk.client.session()
    }

    /// The id by which the bridge knows the pane of one of the server's records.
    pub(super) fn pane(&self, record: &Value) -> PaneRef {
        PaneRef::new(self.name(), &record["pane_id"].as_str().unwrap().into())
    }

    pub(super) async fn snapshot(&self) -> Value {
        self.desk.call("session.snapshot", json!({})).await["snapshot"].take()
    }

    /// The process that listens on the socket, if one does.
    pub(super) async fn pid(&self) -> Option<Pid> {
        let stream = UnixStream::connect(self.desk.client.socket()).await.ok()?;
        Pid::from_raw(stream.peer_cred().ok()?.pid()?)
    }
}

impl Drop for Session {
    /// A [`Program`] that is dropped blocks on each socket it finds, and the link could not answer then.
    fn drop(&mut self) {
        if let Some(link) = &self.link {
            let _ = fs::remove_file(&link.socket);
        }
    }
}

/// Starts real Herdr, if the suite runs on it.
pub(super) async fn start_herdr(program: &Program, name: &str) -> Option<TestBackend> {
    herdr_bin()?;
    Some(TestBackend::start(&program.home, name).await)
}

fn desk(program: &Program, name: &str, socket: PathBuf) -> TestBackend {
    let mut desk = TestBackend::at(&program.home, socket.clone());
    desk.client = Client::new(name, socket).with_timeout(PATIENCE);
    desk
}
