//! The `plugin.*` methods, and plugins' event hooks.

use herdr_proto::Method;

use crate::{answer::Outcome, writer::Handle};

pub(crate) struct Plugins {
    _handle: Handle,
}

impl Plugins {
    pub(crate) fn new(handle: Handle) -> Self {
        Self { _handle: handle }
    }

    /// Works in the background from before the first request, and is dropped when the host stops.
    pub(crate) async fn run(&self) {}

    /// Answers a `plugin.*` method. It runs to its end even when the client leaves.
    pub(crate) async fn call(&self, method: Method) -> Outcome {
        Err(refusal!(
            NotImplemented,
            "{} is not implemented",
            method.name()
        ))
    }

    /// Refuses unless this plugin is linked and enabled.
    pub(crate) async fn require_enabled(&self, plugin_id: &str) -> Outcome<()> {
        Err(refusal!(PluginNotFound, "plugin {plugin_id} not found"))
    }
}
