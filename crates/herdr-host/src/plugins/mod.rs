//! The `plugin.*` methods, and plugins' event hooks. Files and processes stay off the writer.

mod actions;
mod command;
mod hooks;
mod manifest;
mod panes;
mod registry;
mod runs;

use herdr_proto::{InstalledPluginInfo, Method, PluginInvocationContext};
use tokio::sync::{Mutex, MutexGuard};

use self::{registry::Registry, runs::Runs};
use crate::{
    HostConfig,
    answer::{Outcome, blocking, unknown},
    hub::Cursor,
    writer::Handle,
};

/// Entries that `plugin.log.list` gives when the caller does not say, as in Herdr.
const LISTED_LOGS: usize = 50;

pub(crate) struct Plugins {
    handle: Handle,
    /// How far the hooks have come. Whoever holds it may use the registry.
    turn: Mutex<Cursor>,
    runs: Runs,
}

impl Plugins {
    pub(crate) fn new(handle: Handle) -> Self {
        Self {
            turn: Mutex::new(handle.hub.follow(None)),
            handle,
            runs: Runs::default(),
        }
    }

    /// Works in the background from before the first request, and is dropped when the host stops.
    pub(crate) async fn run(&self) {
        let mut cursor = self.turn.lock().await;
        // Bringing the saved workspaces back is no news to a plugin.
        if let Ok(restored) = self.handle.run(|state| Ok(state.follow(None))).await {
            *cursor = restored;
        }
        if let Err(error) = self.run_startup_commands().await {
            tracing::warn!(%error, "cannot run plugins' start-up commands");
        }
        drop(cursor);
        let mut news = self.handle.hub.follow(None);
        loop {
            drop(self.take_turn().await);
            news.ready().await;
            news.take();
        }
    }

    /// Ends the commands that still run.
    pub(crate) async fn stop(&self) {
        self.runs.stop().await;
    }

    /// Earlier events get their hooks first, so a plugin hears just those from while it was enabled.
    async fn take_turn(&self) -> MutexGuard<'_, Cursor> {
        let mut cursor = self.turn.lock().await;
        if let Err(error) = self.run_hooks(&mut cursor).await {
            tracing::warn!(%error, "cannot run plugins' hooks");
        }
        cursor
    }

    /// Answers a `plugin.*` method. It runs to its end even when the client leaves.
    pub(crate) async fn call(&self, request_id: &str, method: Method) -> Outcome {
        let _turn = self.take_turn().await;
        let filter = |id: Option<String>| id.as_deref().map(manifest::plugin_id).transpose();
        match method {
            Method::PluginLink(params) => {
                self.with_registry(|registry, config| registry.link(config, params))
                    .await
            }
            Method::PluginList(params) => {
                let (id, mut plugins) = (filter(params.plugin_id)?, self.registry().await?.plugins);
                plugins.retain(|plugin| id.as_ref().is_none_or(|id| plugin.plugin_id == *id));
                reply!(PluginListReply { plugins })
            }
            Method::PluginUnlink(params) => self.unlink(&params.plugin_id).await,
            Method::PluginEnable(params) => reply!(PluginEnabledReply {
                plugin: self.set_enabled(params.plugin_id, true).await?
            }),
            Method::PluginDisable(params) => {
                let plugin = self.set_enabled(params.plugin_id, false).await?;
                let clear = self.handle.run(|state| {
                    state.clear_plugin_view(&plugin.plugin_id);
                    reply!(PluginDisabledReply { plugin })
                });
                clear.await
            }
            Method::PluginActionList(params) => {
                let (id, registry) = (filter(params.plugin_id)?, self.registry().await?);
                let mut actions: Vec<_> = actions::all(&registry).collect();
                actions.retain(|action| id.as_ref().is_none_or(|id| action.plugin_id == *id));
                reply!(PluginActionListReply { actions })
            }
            Method::PluginActionInvoke(params) => self.invoke(request_id, params).await,
            Method::PluginLogList(params) => {
                let limit = params.limit.unwrap_or(LISTED_LOGS).max(1);
                reply!(PluginLogListReply {
                    logs: self.runs.list(filter(params.plugin_id)?.as_deref(), limit)
                })
            }
            Method::PluginPaneOpen(params) => self.open_pane(params).await,
            Method::PluginPaneFocus(params) => {
                self.handle
                    .run(move |state| state.focus_plugin_pane(&params.pane_id))
                    .await
            }
            Method::PluginPaneClose(params) => {
                self.handle
                    .run(|state| state.close_plugin_pane(params.pane_id))
                    .await
            }
            other => Err(unknown("method", other.name())),
        }
    }

    /// Refuses unless this plugin is linked and enabled.
    pub(crate) async fn require_enabled(&self, plugin_id: &str) -> Outcome<()> {
        require_enabled(self.registry().await?.find(plugin_id)?).map(drop)
    }

    async fn unlink(&self, plugin_id: &str) -> Outcome {
        let plugin_id = manifest::plugin_id(plugin_id)?;
        let id = plugin_id.clone();
        let removed = self
            .with_registry(move |registry, _| registry.unlink(&id))
            .await?;
        let forget = self.handle.run(move |state| {
            state.forget_plugin(&plugin_id);
            reply!(PluginUnlinkedReply { plugin_id, removed })
        });
        forget.await
    }

    async fn set_enabled(&self, id: String, enabled: bool) -> Outcome<InstalledPluginInfo> {
        self.with_registry(move |registry, _| registry.set_enabled(&id, enabled))
            .await
    }

    async fn focus_context(&self, correlation_id: &str) -> Outcome<PluginInvocationContext> {
        let id = correlation_id.to_owned();
        self.handle
            .run(move |state| Ok(state.plugin_context(state.focus(), &id)))
            .await
    }

    async fn registry(&self) -> Outcome<Registry> {
        self.with_registry(|registry, _| Ok(registry)).await
    }

    async fn with_registry<T: Send + 'static>(
        &self,
        work: impl FnOnce(Registry, &HostConfig) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let config = self.handle.config.clone();
        blocking(move || work(Registry::load(&config)?, &config)).await
    }
}

fn require_enabled(plugin: &InstalledPluginInfo) -> Outcome<&InstalledPluginInfo> {
    ensure!(
        plugin.enabled,
        PluginDisabled,
        "plugin {} is disabled",
        plugin.plugin_id
    );
    Ok(plugin)
}
