//! A server with its throw-away home.

use std::{
    fs,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    backend::{Backend, environment},
    connection::Connection,
    eventually, has, schema,
};

/// Dropping it ends the server, then removes the home.
pub(crate) struct Session {
    _backend: Backend,
    _directory: TempDir,
    pub(crate) home: PathBuf,
    pub(crate) socket: PathBuf,
}

impl Session {
    /// A server with no workspace. The directory `app` exists.
    pub(crate) fn empty() -> Self {
        // The usual temporary directory of macOS is too long for a socket's path.
        let directory = TempDir::new_in("/tmp").unwrap();
        let home = directory.path().canonicalize().unwrap();
        fs::create_dir(home.join("app")).unwrap();
        let socket = home.join(".config/herdr/herdr.sock");
        let backend = Backend::start(&home, &socket);
        eventually("the socket", || UnixStream::connect(&socket).map(drop));
        Self {
            _backend: backend,
            _directory: directory,
            home,
            socket,
        }
    }

    /// A server with the workspace `w1`, labelled `main`, whose pane `w1:p1` is a shell in `app`.
    pub(crate) fn start() -> Self {
        let session = Self::empty();
        let params = json!({"cwd": session.path("app"), "label": "main"});
        session.call("workspace.create", params);
        session.await_prompt("w1:p1");
        // Herdr makes room for its tab bar at its first drawing after a workspace appears.
        let area = json!({"layout": {"area": {"x": 0, "y": 0, "width": 120, "height": 40}}});
        session.until("pane.layout", json!({}), area);
        session
    }

    /// The absolute form of a path in the home.
    pub(crate) fn path(&self, relative: &str) -> String {
        self.home.join(relative).to_str().unwrap().to_owned()
    }

    /// Writes a file in the home, with its directories.
    pub(crate) fn write(&self, relative: &str, text: &str) {
        let path = self.home.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The text of a file in the home, empty when there is none.
    pub(crate) fn file(&self, relative: &str) -> String {
        fs::read_to_string(self.home.join(relative)).unwrap_or_default()
    }

    /// A program with the server's clean environment, to be run in `app`.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(environment(&self.home));
        command.current_dir(self.home.join("app"));
        command
    }

    /// Sends bytes that need not be a request.
    pub(crate) fn send_raw(&self, bytes: &[u8]) -> Connection {
        Connection::open(&self.socket, &self.home, bytes, Value::Null)
    }

    /// Sends a request and leaves its reply unread.
    pub(crate) fn begin(&self, method: &str, params: Value) -> Connection {
        let request = json!({"id": "r1", "method": method, "params": params});
        schema::validate("request", &request);
        let line = format!("{request}\n");
        Connection::open(&self.socket, &self.home, line.as_bytes(), request)
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub(crate) fn call(&self, method: &str, params: Value) -> Value {
        self.begin(method, params).result()
    }

    /// Calls, and asserts that the result [`has`] what is expected.
    #[track_caller]
    pub(crate) fn check(&self, method: &str, params: Value, expected: Value) -> Value {
        let result = self.call(method, params);
        has(&result, expected);
        result
    }

    /// Calls a method whose whole result is `ok`.
    #[track_caller]
    pub(crate) fn ok(&self, method: &str, params: Value) {
        assert_eq!(self.call(method, params), json!({"type": "ok"}));
    }

    /// Calls, and asserts the error's code.
    #[track_caller]
    pub(crate) fn refuses(&self, method: &str, params: Value, code: &str) {
        let got = self.begin(method, params.clone()).code();
        assert_eq!(got, code, "{method} {params}");
    }

    /// Calls until the result [`has`] what is expected.
    #[track_caller]
    pub(crate) fn until(&self, method: &str, params: Value, expected: Value) -> Value {
        eventually(method, || {
            let reply = self.begin(method, params.clone()).reply();
            match super::expect::difference(&reply["result"], &expected) {
                Some(difference) => Err(format!("{difference} in {reply}")),
                None => Ok(reply["result"].clone()),
            }
        })
    }

    /// A subscription that the server has acknowledged.
    #[track_caller]
    pub(crate) fn subscribe(&self, subscriptions: Value) -> Connection {
        let mut stream = self.begin("events.subscribe", json!({"subscriptions": subscriptions}));
        assert_eq!(stream.result(), json!({"type": "subscription_started"}));
        stream
    }
}
