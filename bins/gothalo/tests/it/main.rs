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

use gothalo_testkit::{Home, Program};

fn program_in(home: Home) -> Program {
    Program::new(env!("CARGO_BIN_EXE_gothalo"), home)
}

fn program() -> Program {
    program_in(Home::default())
}
