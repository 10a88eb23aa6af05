//! Firebase Cloud Messaging, HTTP v1.

mod credentials;
mod payload;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use gothalo_core::Environment;
use gothalo_core::outbound::Outbound;
use gothalo_core::push::{Channel, Fate, Message, Outcome, Service, Target};
use http::{Request, StatusCode, header};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::sender::{Reply, Sender, misrouted};
use crate::settings::{Settings, SetupError, is_url};
use credentials::Credentials;
pub use credentials::{Identity, MESSAGING_SCOPE};

/// An access token is replaced this long before it expires, so that none expires on its way.
const EXPIRY_MARGIN: Duration = Duration::from_secs(60);

/// The channel to the native app.
pub struct Fcm {
    sender: Sender,
    credentials: Credentials,
    project: String,
    url: String,
    /// The access token and when to replace it. That is by the wall clock, since the monotonic one
    /// stops while a laptop sleeps.
    access: Mutex<Option<(String, SystemTime)>>,
}

impl Fcm {
    /// Looks for Google credentials, and gives `None` if there are none.
    ///
    /// It makes no request, unless the settings ask for the metadata service and name no project.
    pub async fn discover(
        settings: &Settings,
        data_dir: &Path,
        env: &Environment,
        outbound: Arc<dyn Outbound>,
    ) -> Result<Option<Self>, SetupError> {
        let base = match settings.fcm_url.trim().trim_end_matches('/') {
            "" => "https://fcm.googleapis.com",
            url if is_url(url) => url,
            _ => {
                return Err(SetupError::Setting {
                    key: "fcm_url",
                    problem: "is not an http or https address",
                });
            }
        };
        let Some(credentials) = Credentials::find(settings, data_dir, env).await? else {
            return Ok(None);
        };
        let sender = Sender::new(outbound);
        let project = match settings.project_id.trim() {
            "" => credentials.project(&sender).await?,
            project => project.to_owned(),
        };
        if !(project.bytes()).all(|b| b.is_ascii_alphanumeric() || b"-_.:".contains(&b)) {
            return Err(SetupError::Setting {
                key: "project_id",
                problem: "is not a project id, such as my-app-1a2b3",
            });
        }
        Ok(Some(Self {
            sender,
            credentials,
            url: format!("{base}/v1/projects/{project}/messages:send"),
            project,
            access: Mutex::default(),
        }))
    }

    /// Whose credentials are used, and where they were found.
    pub fn identity(&self) -> &Identity {
        &self.credentials.identity
    }

    /// The Firebase project.
    pub fn project(&self) -> &str {
        &self.project
    }

    /// Asks FCM whether it would take a message, without sending one. The error says what to fix.
    pub async fn dry_run(&self) -> Result<(), String> {
        const PLACEHOLDER: &str = "gothalo-dry-run";
        let body = json!({"validate_only": true, "message": {"token": PLACEHOLDER}});
        let reply = self
            .post(PLACEHOLDER, &body, &CancellationToken::new())
            .await
            .map_err(|outcome| outcome.detail)?;
        // FCM looks at the token last, so a complaint about it means that all else is in order.
        let about_token = matches!(
            error_code(&reply.json()),
            Some("INVALID_ARGUMENT" | "UNREGISTERED" | "SENDER_ID_MISMATCH")
        );
        if reply.status().is_success() || about_token {
            return Ok(());
        }
        let meaning = match reply.status() {
            StatusCode::UNAUTHORIZED => "Google does not accept these credentials",
            StatusCode::FORBIDDEN => "these credentials may not send messages in this project",
            StatusCode::NOT_FOUND => "Google knows no such project",
            _ => "FCM did not take the message",
        };
        Err(format!("{meaning} ({})", reply.outcome(&[]).detail))
    }

    async fn deliver(&self, token: &str, body: &Value, outdated: &CancellationToken) -> Outcome {
        match self.post(token, body, outdated).await {
            Ok(reply) => {
                let mut outcome = reply.outcome(&[token]);
                if reply.status().is_client_error() && token_is_dead(&reply.json()) {
                    outcome.result = Fate::Gone;
                }
                outcome
            }
            Err(outcome) => outcome,
        }
    }

    async fn post(
        &self,
        token: &str,
        body: &Value,
        outdated: &CancellationToken,
    ) -> Result<Reply, Outcome> {
        let mut rejected = None;
        loop {
            let access = self.access_token(rejected.as_deref(), outdated).await?;
            let mut head = Request::post(&self.url)
                .header(header::AUTHORIZATION, format!("Bearer {access}"))
                .header(header::CONTENT_TYPE, "application/json");
            if let Some(project) = self.credentials.quota_project() {
                head = head.header("x-goog-user-project", project);
            }
            let body = body.to_string();
            let reply = self.sender.send(token, head, body, outdated).await?;
            if reply.status() != StatusCode::UNAUTHORIZED || rejected.is_some() {
                return Ok(reply);
            }
            rejected = Some(access);
        }
    }

    async fn access_token(
        &self,
        rejected: Option<&str>,
        outdated: &CancellationToken,
    ) -> Result<String, Outcome> {
        // The lock is held over the request, so that ten devices cost one token.
        let mut access = self.access.lock().await;
        if let Some((token, until)) = &*access
            && SystemTime::now() < *until
            && rejected != Some(token)
        {
            return Ok(token.clone());
        }
        let asked = SystemTime::now();
        let (token, life) = self.credentials.exchange(&self.sender, outdated).await?;
        *access = Some((token.clone(), asked + life.saturating_sub(EXPIRY_MARGIN)));
        Ok(token)
    }
}

#[async_trait]
impl Channel for Fcm {
    fn service(&self) -> Service {
        Service::Fcm
    }

    async fn send(
        &self,
        target: &Target,
        message: &Message,
        outdated: &CancellationToken,
    ) -> Outcome {
        let Target::Fcm(token) = target else {
            return misrouted();
        };
        match message {
            Message::Dismiss(subject) => {
                let body = payload::dismiss(token, subject);
                self.deliver(token, &body, outdated).await
            }
            Message::Alert(alert) => {
                let [os, app] = payload::halves(token, alert);
                let mut outcome = self.deliver(token, &os, outdated).await;
                let app = self.deliver(token, &app, outdated).await;
                if app.result != outcome.result {
                    outcome.detail += &format!("; the half with the buttons: {}", app.detail);
                }
                outcome
            }
        }
    }
}

fn details(body: &Value) -> impl Iterator<Item = &Value> {
    body["error"]["details"].as_array().into_iter().flatten()
}

fn error_code(body: &Value) -> Option<&str> {
    details(body).find_map(|detail| detail["errorCode"].as_str())
}

/// `INVALID_ARGUMENT` is also the answer to a bad payload, and a plain 404 to a wrong project, so
/// neither condemns a token unless the reply names it.
fn token_is_dead(body: &Value) -> bool {
    match error_code(body) {
        Some("UNREGISTERED") => true,
        Some("INVALID_ARGUMENT") => {
            let message = body["error"]["message"].as_str().unwrap_or_default();
            let mut violations = details(body)
                .filter_map(|detail| detail["fieldViolations"].as_array())
                .flatten();
            message.contains("not a valid FCM registration token")
                || violations.any(|violation| violation["field"] == "message.token")
        }
        _ => false,
    }
}
