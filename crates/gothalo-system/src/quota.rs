//! Asks Anthropic how much of a Claude subscription is used.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gothalo_core::machine::{Allowance, Quota, QuotaError, UsageWindow};
use gothalo_core::outbound::{Limits, Outbound, retry_after};
use gothalo_core::{Environment, Secret};
use http::{HeaderValue, Request, header};
use ring::digest::{SHA256, digest};
use serde_json::Value;
use tokio::process::Command;

use crate::text::read_json;

/// Together with the Keychain's time, this stays under the 8 s that the app waits.
const LIMITS: Limits = Limits {
    time: Duration::from_secs(5),
    bytes: 1 << 20,
};
/// A locked Keychain asks at the desk, where nobody may be.
const KEYCHAIN_TIME: Duration = Duration::from_secs(2);

/// Reads Claude Code's credential for each request, and never renews, writes or keeps it.
pub struct ClaudeQuota {
    env: Environment,
    outbound: Arc<dyn Outbound>,
    url: String,
}

struct Credential {
    token: Secret,
    plan: Option<String>,
}

impl ClaudeQuota {
    /// Where Anthropic answers.
    pub const URL: &str = "https://api.anthropic.com/api/oauth/usage";

    /// Sends the credential that `env` leads to, if there is one, to `url`.
    pub fn new(env: &Environment, outbound: Arc<dyn Outbound>, url: impl Into<String>) -> Self {
        Self {
            env: env.clone(),
            outbound,
            url: url.into(),
        }
    }
}

#[async_trait]
impl Quota for ClaudeQuota {
    async fn fetch(&self) -> Result<Allowance, QuotaError> {
        let credential = match Credential::in_file(&self.env).await {
            None if cfg!(target_os = "macos") => Credential::in_keychain(&self.env).await,
            found => found,
        };
        let Credential { token, plan } = credential.ok_or(QuotaError::NotSetUp)?;
        let bearer = HeaderValue::try_from(format!("Bearer {}", token.expose()));
        let mut bearer = bearer.map_err(|_| QuotaError::NotSetUp)?;
        bearer.set_sensitive(true);
        let request = Request::get(&self.url)
            .header(header::AUTHORIZATION, bearer)
            .header("anthropic-beta", "oauth-2025-04-20")
            .header(header::ACCEPT, "application/json")
            .header(header::CONTENT_TYPE, "application/json")
            .header(
                header::USER_AGENT,
                concat!("gothalo/", env!("CARGO_PKG_VERSION")),
            )
            .body(Default::default())
            .map_err(|_| QuotaError::Unreachable)?;
        let reply = self.outbound.send(request, LIMITS).await;
        let reply = reply.map_err(|_| QuotaError::Unreachable)?;
        match reply.status().as_u16() {
            200 => allowance(reply.body(), plan).ok_or(QuotaError::BadJson),
            401 | 403 => Err(QuotaError::Expired),
            429 => Err(QuotaError::RateLimited(retry_after(&reply))),
            other => Err(QuotaError::Status(other)),
        }
    }
}

fn allowance(body: &[u8], plan: Option<String>) -> Option<Allowance> {
    let reply = serde_json::from_slice(body).ok().filter(Value::is_object)?;
    let window = |name: &str| {
        Some(UsageWindow {
            utilization: reply[name]["utilization"].as_f64()?.clamp(0.0, 100.0),
            resets_at: text(&reply[name]["resets_at"]),
        })
    };
    let mut allowance = Allowance::default();
    allowance.subscription_type = plan;
    allowance.five_hour = window("five_hour");
    allowance.seven_day = window("seven_day");
    allowance.seven_day_sonnet = window("seven_day_sonnet");
    allowance.seven_day_opus = window("seven_day_opus");
    Some(allowance)
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
}

impl Credential {
    fn of(stored: &Value) -> Option<Self> {
        Some(Self {
            token: text(&stored["claudeAiOauth"]["accessToken"])?.into(),
            plan: text(&stored["claudeAiOauth"]["subscriptionType"]),
        })
    }

    async fn in_file(env: &Environment) -> Option<Self> {
        let named = env.path("CLAUDE_CONFIG_DIR").map(PathBuf::from);
        let file = named
            .or_else(|| Some(env.home()?.join(".claude")))?
            .join(".credentials.json");
        tokio::task::spawn_blocking(move || Self::of(&read_json(&file)))
            .await
            .ok()?
    }

    async fn in_keychain(env: &Environment) -> Option<Self> {
        let mut service = "Claude Code-credentials".to_owned();
        // Each settings directory but the usual one has an item of its own.
        if let Some(dir) = env.text("CLAUDE_CONFIG_DIR") {
            service += &format!(
                "-{}",
                hex::encode(&digest(&SHA256, dir.as_bytes()).as_ref()[..4])
            );
        }
        let output = Command::new("security")
            .args(["find-generic-password", "-w", "-s", &service])
            .args(env.text("USER").into_iter().flat_map(|user| ["-a", user]))
            .env_clear()
            .envs(env.iter())
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output();
        let output = tokio::time::timeout(KEYCHAIN_TIME, output)
            .await
            .ok()?
            .ok()?;
        Self::of(&serde_json::from_slice(&output.stdout).ok()?)
    }
}
