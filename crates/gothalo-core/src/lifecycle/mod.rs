//! Starting and stopping agents, and making and closing panes.

pub(crate) const FEATURES: &[&str] = &[];

#[derive(Default)]
pub(crate) struct Lifecycle;
