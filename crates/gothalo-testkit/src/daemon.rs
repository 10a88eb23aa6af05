//! The `gothalo` program itself, run as a person would run it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};

use gothalo_core::DEFAULT_SESSION;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::{Home, PATIENCE, Phone, TestBackend, eventually, herdr_bin};

/// The program and the home in which it runs. Dropping it stops any built-in host that it started there.
pub struct Program {
    /// The binary.
    pub path: PathBuf,
    /// Its home.
    pub home: Home,
}

impl Program {
    /// The binary that `GOTHALO_BIN` names, such as a release build, or else `built`.
    pub fn new(built: &str, home: Home) -> Self {
        Self {
            path: std::env::var_os("GOTHALO_BIN").map_or(built.into(), PathBuf::from),
            home,
        }
    }

    /// A command line, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.command(&self.path);
        command.args(args);
        command
    }

    /// Runs a command to its end.
    pub async fn output(&self, args: &[&str]) -> Output {
        tokio::time::timeout(PATIENCE, self.command(args).output())
            .await
            .expect("the command did not end")
            .unwrap()
    }

    /// What a command prints. It must succeed.
    pub async fn stdout(&self, args: &[&str]) -> String {
        let output = self.output(args).await;
        assert!(
            output.status.success(),
            "{args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// What a command complains of. It must exit with 1.
    pub async fn failure(&self, args: &[&str]) -> String {
        let output = self.output(args).await;
        assert_eq!(output.status.code(), Some(1), "{args:?}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// The address that this `gothalo serve` notes for other commands, which needs no log.
    pub async fn address_of(&self, bridge: &mut Child) -> String {
        let note = self.home.path().join(".gothalo/running.json");
        eventually("the bridge to listen", async || {
            assert_eq!(bridge.try_wait().unwrap(), None, "the bridge did not start");
            let running: Value = serde_json::from_slice(&fs::read(&note).ok()?).ok()?;
            let address = running["address"].as_str().map(str::to_owned);
            address.filter(|_| running["pid"] == bridge.id().unwrap())
        })
        .await
    }

    /// Where the built-in host of this home listens.
    pub fn host_socket(&self) -> PathBuf {
        self.home.path().join(".gothalo/host/herdr.sock")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let named = fs::read_dir(self.home.path().join(".gothalo/host/sessions"))
            .into_iter()
            .flatten()
            .flatten();
        for socket in named
            .map(|session| session.path().join("herdr.sock"))
            .chain([self.host_socket()])
        {
            if let Ok(mut host) = UnixStream::connect(socket) {
                let _ = host.set_read_timeout(Some(PATIENCE));
                let _ = writeln!(
                    host,
                    "{}",
                    json!({ "id": "end", "method": "server.stop", "params": {} })
                );
                let _ = host.read_to_end(&mut Vec::new());
            }
        }
    }
}

/// A running `gothalo serve`, with one phone paired through `gothalo pair`.
pub struct Daemon {
    /// The paired device.
    pub phone: Phone,
    /// The backend that the bridge follows.
    pub backend: TestBackend,
    child: Child,
    /// For other commands in the same home.
    pub program: Program,
}

impl Daemon {
    /// Serves over the Herdr that `HERDR_BIN` names, or else over the host that `serve` starts.
    pub async fn start(mut program: Program) -> Self {
        let Some(herdr) = herdr_bin() else {
            return Self::start_alone(program).await;
        };
        let bin = program.home.path().join("bin");
        fs::create_dir_all(&bin).unwrap();
        std::os::unix::fs::symlink(herdr, bin.join("herdr")).unwrap();
        let path = format!(
            "{}:{}",
            bin.display(),
            program.home.env.text("PATH").unwrap()
        );
        program.home.env.set("PATH", path);
        let backend = TestBackend::start(&program.home, DEFAULT_SESSION).await;
        Self::start_over(program, backend).await
    }

    /// Serves with no Herdr in sight, so that `serve` starts the built-in host.
    pub async fn start_alone(program: Program) -> Self {
        let backend = TestBackend::at(&program.home, program.host_socket());
        Self::start_over(program, backend).await
    }

    /// Serves, expecting the bridge to choose this backend.
    pub async fn start_over(program: Program, backend: TestBackend) -> Self {
        let (child, addr) = serve(&program).await;
        let printed = program.stdout(&["pair"]).await;
        let payload: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
        let phone = Phone::redeem(&addr, payload["code"].as_str().unwrap(), "Test phone").await;
        Self {
            phone,
            backend,
            child,
            program,
        }
    }

    /// The bridge's process.
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap()
    }

    /// Sends the bridge a signal and waits for it to end.
    pub async fn stop(&mut self, signal: Signal) -> ExitStatus {
        kill_process(self.pid(), signal).unwrap();
        self.child.wait().await.unwrap()
    }

    /// Starts the stopped bridge again, at a new port that `phone` follows.
    pub async fn resume(&mut self) {
        (self.child, self.phone.addr) = serve(&self.program).await;
    }

    /// What the bridge has logged since it last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.program.home.path().join("serve.log")).unwrap()
    }
}

async fn serve(program: &Program) -> (Child, String) {
    let stderr = File::create(program.home.path().join("serve.log")).unwrap();
    let mut child = program
        .command(&["serve", "--addr", "127.0.0.1:0"])
        .stderr(stderr)
        .spawn()
        .unwrap();
    let addr = listening(&mut child, &program.home.path().join("serve.log")).await;
    (child, addr)
}

/// The address of a `gothalo serve` that writes to this log, once it says that it listens.
pub async fn listening(child: &mut Child, log: &Path) -> String {
    eventually("the bridge to listen", async || {
        let ended = child.try_wait().unwrap();
        let said = fs::read_to_string(log).unwrap();
        assert!(ended.is_none(), "{said}");
        let (url, _) = said.split_once("listening on ")?.1.split_once('\n')?;
        Some(url.split_once("://")?.1.to_owned())
    })
    .await
}
