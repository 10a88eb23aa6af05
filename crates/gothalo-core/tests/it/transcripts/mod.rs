//! Conversations, read from real files and databases in a temporary home.

mod databases;
mod delivery;
mod files;
mod home;
mod locating;
mod properties;
mod recordings;
mod records;
mod service;
mod streams;
mod subagents;
