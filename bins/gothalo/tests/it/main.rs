//! The `gothalo` program, run as a person would run it. `GOTHALO_BIN` names another build of it.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod alerts;
mod app;
mod config;
mod demo;
mod desk;
mod faults;
mod fuzz;
#[cfg(target_os = "linux")]
mod limits;
mod operate;
mod preview;
mod real_agents;
mod serve;
mod transcript;
mod trust;

use std::path::PathBuf;

use gothalo_testkit::{Home, Program};

fn program_in(home: Home) -> Program {
    Program::new(env!("CARGO_BIN_EXE_gothalo"), home)
}

fn program() -> Program {
    program_in(Home::default())
}

/// Writes a certificate for localhost and its key into one file, `tls.pem`.
fn write_tls_pem(home: &Home) -> PathBuf {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let pem = made.cert.pem() + &made.signing_key.serialize_pem();
    home.write("tls.pem", pem)
}
