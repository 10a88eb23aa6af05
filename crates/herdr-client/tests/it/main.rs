//! The client against scripted servers on real sockets, scripted programs, and real Herdr.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod calls;
mod decoder;
mod discovery;
mod events;
mod real_herdr;
mod stage;
mod terminals;
