//! Screens captured from the real agents, and what is read from them.

mod fixtures;
mod keys;
mod layouts;
mod opencode_hermes_pi;
mod properties;
mod recorded;
