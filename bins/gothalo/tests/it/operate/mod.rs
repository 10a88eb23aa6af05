//! Moving to the bridge, reaching it, and keeping it running.

mod commands;
mod doctor;
mod moving;
mod nginx;
mod secure;
mod service;
mod stand_in;
mod tailscale;
mod tls;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{ExitStatus, Output, Stdio};

use gothalo_testkit::{Phone, Program, listening};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::process::Child;

const ADMIN: &str = "operators-secret";

/// A program that listens on a free port. While it does not, port 0 leads to nobody else's server.
fn program() -> Program {
    let mut program = crate::program();
    program.home.env.set("GOTHALO_ADDR", "127.0.0.1:0");
    program.home.env.set("GOTHALO_ADMIN_TOKEN", ADMIN);
    program
}

/// The same, with nothing on its `PATH` but what a test puts in `~/bin`.
fn lone_program() -> Program {
    let mut program = program();
    let bin = program.home.path().join("bin");
    program.home.env.set("PATH", bin);
    program
}

fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// `gothalo serve`, with any flags.
struct Serving {
    addr: String,
    child: Child,
    log: PathBuf,
}

impl Serving {
    async fn start(program: &Program, flags: &[&str]) -> Self {
        let log = program.home.path().join("serve.log");
        let mut command = program.command(&[&["serve"], flags].concat());
        command
            .stdout(Stdio::null())
            .stderr(File::create(&log).unwrap());
        let mut child = command.spawn().unwrap();
        let addr = listening(&mut child, &log).await;
        Self { addr, child, log }
    }

    fn admin(&self) -> Phone {
        Phone::new(&self.addr, ADMIN)
    }

    fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid().cast_signed()).unwrap(), signal).unwrap();
    }

    async fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.child.wait().await.unwrap()
    }
}
