//! ntfy. Whoever knows the topic can read it, so no message holds anything that grants access.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use gothalo_core::outbound::Outbound;
use gothalo_core::push::{Alert, Channel, Fate, Message, Outcome, Service, Subject, Target};
use http::{HeaderValue, Request, StatusCode, Uri, header, request};
use ring::digest::{SHA256, digest};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::sender::{Sender, misrouted};
use crate::settings::{Settings, SetupError, origin};

/// ntfy makes an attachment of a message over 4,096 bytes, and must fit the title and its own
/// fields into that size when it relays through FCM or Apple.
const TEXT_BYTES: usize = 3000;

/// The channel to one ntfy topic.
pub struct Ntfy {
    sender: Sender,
    /// The topic's address, without its query.
    url: String,
    /// The query with its `?`, or nothing. ntfy takes credentials there too.
    query: String,
    topic: String,
    authorization: Option<HeaderValue>,
    public_url: String,
}

impl Ntfy {
    /// The channel that the settings describe, if any. A tap opens `public_url`, unless it is empty.
    pub fn new(
        settings: &Settings,
        public_url: &str,
        outbound: Arc<dyn Outbound>,
    ) -> Result<Option<Self>, SetupError> {
        let written = settings.ntfy_url.trim();
        if written.is_empty() {
            return Ok(None);
        }
        let bad_url = || SetupError::Setting {
            key: "ntfy_url",
            problem: "must be a topic's address with no user name, such as https://ntfy.sh/my-topic",
        };
        let uri: Uri = written.parse().map_err(|_| bad_url())?;
        let path = uri.path().trim_end_matches('/');
        let topic = path.rsplit('/').next().unwrap_or_default();
        let allowed = |b: u8| b.is_ascii_alphanumeric() || b == b'-' || b == b'_';
        if !(1..=64).contains(&topic.len()) || !topic.bytes().all(allowed) {
            return Err(bad_url());
        }
        let authorization = Some(settings.ntfy_token.trim())
            .filter(|token| !token.is_empty())
            .map(|token| HeaderValue::try_from(format!("Bearer {token}")))
            .transpose()
            .map_err(|_| SetupError::Setting {
                key: "ntfy_token",
                problem: "must be one line of text",
            })?;
        Ok(Some(Self {
            sender: Sender::new(outbound),
            url: origin(&uri).ok_or_else(bad_url)? + path,
            query: uri.query().map(|q| format!("?{q}")).unwrap_or_default(),
            topic: topic.into(),
            authorization,
            public_url: public_url.trim().trim_end_matches('/').into(),
        }))
    }

    fn publish(&self, alert: &Alert) -> (request::Builder, String) {
        let alert = alert.fitted(|alert| alert.title.len() + alert.body.len() <= TEXT_BYTES);
        let (priority, icon) = if alert.kind.is_waiting() {
            ("4", "raised_hand")
        } else {
            ("3", "white_check_mark")
        };
        let mut head = Request::post(format!("{}{}", self.url, self.query))
            .header(header::CONTENT_TYPE, "text/plain; charset=utf-8")
            .header("title", encoded_word(&alert.title))
            .header("priority", priority)
            .header("tags", icon)
            .header("x-sequence-id", sequence_id(&alert.subject));
        if !self.public_url.is_empty() {
            let Subject { server_id, pane } = &alert.subject;
            let route = json!({"type": "alert", "agent": pane, "server_id": server_id}).to_string();
            let route: String = form_urlencoded::byte_serialize(route.as_bytes()).collect();
            head = head.header("click", format!("{}/?push={route}", self.public_url));
        }
        (head, alert.body)
    }
}

#[async_trait]
impl Channel for Ntfy {
    fn service(&self) -> Service {
        Service::Ntfy
    }

    async fn send(
        &self,
        target: &Target,
        message: &Message,
        outdated: &CancellationToken,
    ) -> Outcome {
        if *target != Target::Ntfy {
            return misrouted();
        }
        let (mut head, body) = match message {
            Message::Alert(alert) => self.publish(alert),
            Message::Dismiss(subject) => {
                let url = format!("{}/{}/clear{}", self.url, sequence_id(subject), self.query);
                (Request::put(url), String::new())
            }
        };
        if let Some(authorization) = &self.authorization {
            head = head.header(header::AUTHORIZATION, authorization);
        }
        let dismissing = matches!(message, Message::Dismiss(_));
        match self.sender.send(&self.url, head, body, outdated).await {
            Ok(reply) if dismissing && reply.status() == StatusCode::NOT_FOUND => {
                Outcome::new(Fate::Skipped, "this ntfy server cannot clear notifications")
            }
            Ok(reply) => reply.outcome(&[&self.topic]),
            Err(outcome) => outcome,
        }
    }
}

/// What lets a later message replace or clear an earlier one.
fn sequence_id(subject: &Subject) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(&digest(&SHA256, subject.tag().as_bytes()).as_ref()[..12])
}

/// Any text as a header value (RFC 2047), which ntfy decodes.
fn encoded_word(text: &str) -> String {
    format!("=?UTF-8?B?{}?=", BASE64_STANDARD.encode(text))
}
