//! The real agents, in the rig, driven through the program and its routes.

mod alerts;
mod lifecycle;
mod main_job;
mod transcript;
