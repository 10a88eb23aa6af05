//! Web Push (RFC 8030), which needs no account.

mod encrypt;
mod vapid;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use gothalo_core::outbound::Outbound;
use gothalo_core::push::{
    Alert, Channel, Fate, Message, Outcome, Service, Subject, Subscription, Target,
};
use http::{Request, StatusCode, Uri, header};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::sender::{Sender, misrouted};
use crate::settings::{Settings, SetupError, origin};
use encrypt::{PLAINTEXT_BYTES, encrypt};
use vapid::Vapid;

const APPLE: &str = "push.apple.com";

/// The domains of the browsers' push services. A device chooses the endpoint, so without this list
/// it could make the bridge post to any address on the bridge's network.
const KNOWN_DOMAINS: [&str; 5] = [
    APPLE,
    "fcm.googleapis.com",
    "jmt17.google.com",
    "notify.windows.com",
    "push.services.mozilla.com",
];

/// Real endpoints are a few hundred bytes long.
const ENDPOINT_BYTES: usize = 4096;

/// How long a service keeps a message for a phone that is off, in seconds. A newer message with
/// the same topic takes its place, so what arrives after a night's flight is still true.
const TIME_TO_LIVE: u32 = 12 * 3600;

/// The channel to the web app.
pub struct WebPush {
    sender: Sender,
    vapid: Vapid,
    added_origins: Vec<String>,
}

impl WebPush {
    /// Reads the bridge's key from `data_dir`, making it on first use. This blocks.
    pub fn open(
        settings: &Settings,
        data_dir: &Path,
        outbound: Arc<dyn Outbound>,
    ) -> Result<Self, SetupError> {
        let added_origins = (settings.web_push_origins.iter())
            .map(|written| origin(&written.trim().parse().ok()?))
            .collect::<Option<_>>()
            .ok_or(SetupError::Setting {
                key: "web_push_origins",
                problem: "must list origins, such as https://push.example.org",
            })?;
        Ok(Self {
            sender: Sender::new(outbound),
            vapid: Vapid::open(data_dir, &settings.web_push_subject)?,
            added_origins,
        })
    }

    /// The origin of an endpoint that may be posted to.
    fn admit(&self, endpoint: &str) -> Result<String, String> {
        if endpoint.len() > ENDPOINT_BYTES {
            return Err(format!("the endpoint is over {ENDPOINT_BYTES} bytes"));
        }
        let origin = endpoint
            .parse::<Uri>()
            .ok()
            .and_then(|uri| origin(&uri))
            .ok_or("the endpoint is not an https address")?;
        let known = KNOWN_DOMAINS.iter().any(|domain| is_under(&origin, domain));
        if known || self.added_origins.contains(&origin) {
            return Ok(origin);
        }
        Err(format!(
            "{origin} is not a known push service; to use it, add it to push.web_push_origins"
        ))
    }

    async fn post(
        &self,
        subscription: &Subscription,
        message: &Message,
        outdated: &CancellationToken,
    ) -> Result<Outcome, Outcome> {
        let refused = |why: &str| Outcome::new(Fate::Refused, why);
        let endpoint = subscription.endpoint.as_str();
        let origin = self.admit(endpoint).map_err(|why| refused(&why))?;
        let (payload, urgency) = match message {
            Message::Alert(alert) => {
                let fits = |alert: &Alert| payload(alert).to_string().len() <= PLAINTEXT_BYTES;
                (payload(&alert.fitted(fits)), "high")
            }
            Message::Dismiss(_) if is_under(&origin, APPLE) => {
                let why = "Apple ends a subscription whose pushes show nothing";
                return Ok(Outcome::new(Fate::Skipped, why));
            }
            Message::Dismiss(subject) => (about("dismiss", subject), "normal"),
        };
        let body = encrypt(&subscription.keys, payload.to_string().as_bytes())
            .map_err(|_| refused(BAD_KEYS))?;
        let authorization = (self.vapid.authorization(&origin))
            .map_err(|_| refused("the bridge's key cannot sign"))?;
        let head = || {
            Request::post(endpoint)
                .header(header::AUTHORIZATION, &authorization)
                .header(header::CONTENT_ENCODING, "aes128gcm")
                .header(header::CONTENT_TYPE, "application/octet-stream")
                .header("ttl", TIME_TO_LIVE)
                .header("urgency", urgency)
        };
        let with_topic = head().header("topic", topic(message.subject()));
        let mut reply = (self.sender)
            .send(endpoint, with_topic, body.clone(), outdated)
            .await?;
        // Apple has been reported to refuse well-formed topics too. The alert matters more.
        if reply.json()["reason"] == "BadWebPushTopic" {
            reply = self.sender.send(endpoint, head(), body, outdated).await?;
        }
        let secret_part = endpoint.rsplit(['/', '=']).next().unwrap_or_default();
        let mut outcome = reply.outcome(&[endpoint, secret_part]);
        if matches!(reply.status(), StatusCode::NOT_FOUND | StatusCode::GONE) {
            outcome.result = Fate::Gone;
        }
        Ok(outcome)
    }
}

const BAD_KEYS: &str =
    "keys.p256dh must be a P-256 public key and keys.auth 16 bytes, in base64url";

#[async_trait]
impl Channel for WebPush {
    fn service(&self) -> Service {
        Service::WebPush
    }

    fn public_key(&self) -> Option<&str> {
        Some(&self.vapid.public_key)
    }

    fn check(&self, target: &Target) -> Result<(), String> {
        let Target::WebPush(subscription) = target else {
            return Err(misrouted().detail);
        };
        self.admit(&subscription.endpoint)?;
        encrypt(&subscription.keys, b"").map_err(|_| BAD_KEYS)?;
        Ok(())
    }

    async fn send(
        &self,
        target: &Target,
        message: &Message,
        outdated: &CancellationToken,
    ) -> Outcome {
        let Target::WebPush(subscription) = target else {
            return misrouted();
        };
        let (Ok(outcome) | Err(outcome)) = self.post(subscription, message, outdated).await;
        outcome
    }
}

/// Whether `origin` is HTTPS on the usual port, at `domain` or below it.
fn is_under(origin: &str, domain: &str) -> bool {
    let host = origin.strip_prefix("https://");
    let front = host.and_then(|host| host.strip_suffix(domain));
    front.is_some_and(|front| front.is_empty() || front.ends_with('.'))
}

/// A topic has at most 32 characters and Apple decodes it, so it is 24 bytes in base64url.
fn topic(subject: &Subject) -> String {
    BASE64.encode(&digest(&SHA256, subject.tag().as_bytes()).as_ref()[..24])
}

fn about(kind: &str, subject: &Subject) -> Value {
    json!({
        "type": kind,
        "agent": subject.pane,
        "server_id": subject.server_id,
        "tag": subject.tag(),
    })
}

fn payload(alert: &Alert) -> Value {
    let mut payload = about("alert", &alert.subject);
    payload["id"] = alert.id.into();
    payload["kind"] = json!(alert.kind);
    payload["state_change_seq"] = alert.seq.into();
    let buttons = &alert.buttons;
    for (key, text) in [
        ("server_name", alert.server_name.as_str()),
        ("agent_title", &alert.agent_title),
        ("title", &alert.title),
        ("body", &alert.body),
        ("question", &alert.question),
        ("detail", &alert.detail),
        ("category", &alert.category),
        ("receipt", buttons.receipt.as_deref().unwrap_or_default()),
        ("token", buttons.token.as_deref().unwrap_or_default()),
    ] {
        if !text.is_empty() {
            payload[key] = text.into();
        }
    }
    payload["options"] = json!(alert.options);
    payload["actions"] = json!(buttons.actions);
    payload
}
