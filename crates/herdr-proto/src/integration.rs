//! How Herdr recognises agents: their hooks and their detection rules.

records! {
    /// Herdr's hooks for one agent.
    pub struct IntegrationInfo {
        /// The agent.
        target: IntegrationTarget,
        /// Whether the agent is installed.
        available: bool,
        /// The agent's program.
        command: String,
        /// The name shown to the user.
        label: String,
        /// Its state.
        state: IntegrationState,
    }

    /// The rules that recognise one kind of agent.
    pub struct AgentManifestInfo {
        /// The kind of agent, such as `claude`.
        agent: String,
        /// Whether a local file hides the download.
        local_override_shadowing_remote: bool,
        /// Where the rules were loaded from.
        source: String,
        /// The kind of place they came from.
        source_kind: String,
        /// The version in use.
        active_version: Option<String>,
        /// The version last downloaded.
        cached_remote_version: Option<String>,
        /// When an update was last looked for.
        remote_last_checked_unix: Option<u64>,
        /// Why the last update failed.
        remote_update_error: Option<String>,
        /// How the last update went.
        remote_update_result: Option<String>,
        /// A problem with the rules.
        warning: Option<String>,
    }

    /// What installing did.
    pub struct IntegrationInstallResult {
        /// Lines to show the user.
        messages: Vec<String>,
    }

    /// What uninstalling did.
    pub struct IntegrationUninstallResult {
        /// Lines to show the user.
        messages: Vec<String>,
    }

    /// Parameters of `integration.install`.
    pub struct IntegrationInstallParams {
        /// The agent.
        target: IntegrationTarget,
    }

    /// Parameters of `integration.uninstall`.
    pub struct IntegrationUninstallParams {
        /// The agent.
        target: IntegrationTarget,
    }

    /// The reply to `integration.list`.
    pub struct IntegrationListReply {
        /// The hooks for each agent.
        integrations: Vec<IntegrationInfo>,
    }

    /// The reply to `integration.install`.
    pub struct IntegrationInstallReply {
        /// The agent.
        target: IntegrationTarget,
        /// What was done.
        details: IntegrationInstallResult,
    }

    /// The reply to `integration.uninstall`.
    pub struct IntegrationUninstallReply {
        /// The agent.
        target: IntegrationTarget,
        /// What was done.
        details: IntegrationUninstallResult,
    }

    /// The reply to `server.reload_agent_manifests`.
    pub struct AgentManifestReloadReply {
        /// The rules for each kind of agent.
        manifests: Vec<AgentManifestInfo>,
    }

    /// The reply to `server.agent_manifests`.
    pub struct AgentManifestStatusReply {
        /// The rules for each kind of agent.
        manifests: Vec<AgentManifestInfo>,
        /// When updates were last looked for.
        last_check_unix: Option<u64>,
        /// How that went.
        last_result: Option<String>,
    }
}

string_enums! {
    /// An agent that Herdr has hooks for.
    pub enum IntegrationTarget {
        Pi = "pi",
        Omp = "omp",
        Claude = "claude",
        Codex = "codex",
        Copilot = "copilot",
        Devin = "devin",
        Droid = "droid",
        Kimi = "kimi",
        Opencode = "opencode",
        Kilo = "kilo",
        Hermes = "hermes",
        Qodercli = "qodercli",
        Qwen = "qwen",
        Cursor = "cursor",
        Mastracode = "mastracode",
        AntigravityCli = "antigravity_cli",
        Grok = "grok",
    }

    /// Whether an agent's hooks are installed.
    pub enum IntegrationState {
        NotInstalled = "not_installed",
        Current = "current",
        Outdated = "outdated",
    }
}
