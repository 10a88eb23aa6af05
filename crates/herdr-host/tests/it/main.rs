//! The host through its sockets, with real programs on real PTYs.

mod agents;
mod arranging;
mod failures;
mod frames;
mod integrations;
mod lifecycle;
mod panes;
mod plugins;
mod support;
mod waits;
