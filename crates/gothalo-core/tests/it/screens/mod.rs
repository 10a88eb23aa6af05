//! Screens captured from the real agents, and what is read from them.

mod fixtures;
mod keys;
mod layouts;
mod live;
mod properties;
mod recorded;
