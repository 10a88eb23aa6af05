//! Screens captured from the real agents, and what is read from them.

mod fixtures;
mod recorded;
