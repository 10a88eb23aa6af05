//! One request to a push service, repeated after a brief fault and no sooner than it asks.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use gothalo_core::outbound::{Limits, Outbound, retry_after};
use gothalo_core::push::{Fate, Outcome, cut};
use http::{Request, Response, StatusCode, request};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// A service answers in well under a second, with a line or two.
const LIMITS: Limits = Limits {
    time: Duration::from_secs(15),
    bytes: 64 * 1024,
};

/// The pause before each attempt. A longer outage is the caller's to wait out.
const PAUSES: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_millis(250),
    Duration::from_millis(500),
];

/// The longest `Retry-After` that a message waits for here. A longer one is reported, so that the
/// alert log shows it, and the caller tries again later.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The longest `Retry-After` that is believed, so that one odd reply cannot end alerts for good.
const LONGEST_BAN: Duration = Duration::from_secs(24 * 3600);

/// The characters of a service's complaint that are kept. The first sentence has the cause.
const COMPLAINT_CHARS: usize = 200;

pub(crate) struct Sender {
    outbound: Arc<dyn Outbound>,
    /// When each address that was told to wait may be used again.
    not_before: Mutex<HashMap<String, Instant>>,
}

impl Sender {
    pub(crate) fn new(outbound: Arc<dyn Outbound>) -> Self {
        let not_before = Mutex::default();
        Self {
            outbound,
            not_before,
        }
    }

    /// Makes a request until its reply is final. `address` is what a `Retry-After` applies to.
    pub(crate) async fn send(
        &self,
        address: &str,
        head: request::Builder,
        body: impl Into<Bytes>,
        outdated: &CancellationToken,
    ) -> Result<Reply, Outcome> {
        let request: Request<Bytes> = head
            .body(body.into())
            .map_err(|error| Outcome::new(Fate::Refused, format!("not sent: {error}")))?;
        let mut last = Err(Outcome::new(
            Fate::Unreachable,
            "the service has asked for a pause",
        ));
        for pause in PAUSES {
            let now = Instant::now();
            let asked = self.not_before.lock().get(address).copied();
            let start = asked.unwrap_or(now).max(now + pause);
            if start > now + LONGEST_WAIT {
                break;
            }
            if start > now {
                let waited = outdated.run_until_cancelled(sleep_until(start)).await;
                if waited.is_none() {
                    break;
                }
            }
            last = match self.outbound.send(request.clone(), LIMITS).await {
                Ok(response) if !is_brief(response.status()) => return Ok(Reply(response)),
                Ok(response) => {
                    if let Some(wait) = retry_after(&response) {
                        let now = Instant::now();
                        let mut not_before = self.not_before.lock();
                        not_before.retain(|_, until| *until > now);
                        not_before.insert(address.into(), now + wait.min(LONGEST_BAN));
                    }
                    Ok(Reply(response))
                }
                Err(error) => Err(Outcome::new(Fate::Unreachable, with_root_cause(&error))),
            };
        }
        last
    }
}

/// A service's last word.
pub(crate) struct Reply(Response<Bytes>);

impl Reply {
    pub(crate) fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(self.0.body()).into_owned()
    }

    /// The body, or null if it is not JSON.
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(self.0.body()).unwrap_or_default()
    }

    /// What the status means for any service. The complaint is kept, less any of `secrets`.
    pub(crate) fn outcome(&self, secrets: &[&str]) -> Outcome {
        let status = self.status();
        let code = status.as_u16();
        if status.is_success() {
            return Outcome::new(Fate::Accepted, format!("HTTP {code}"));
        }
        if status.is_redirection() {
            let detail = format!("HTTP {code}: redirects are not followed");
            return Outcome::new(Fate::Refused, detail);
        }
        // These are where FCM, OAuth, Apple, Mozilla and ntfy put their reasons.
        let json = self.json();
        let mut complaint = [
            "/error/message",
            "/error_description",
            "/reason",
            "/message",
            "/error",
        ]
        .iter()
        .find_map(|place| json.pointer(place)?.as_str())
        .map_or_else(|| self.text(), str::to_owned);
        for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
            complaint = complaint.replace(secret, "…");
        }
        let complaint = complaint.replace(char::is_control, " ");
        let detail = match cut(complaint.trim(), COMPLAINT_CHARS).as_str() {
            "" => format!("HTTP {code}"),
            complaint => format!("HTTP {code}: {complaint}"),
        };
        let fate = if is_brief(status) {
            Fate::Unreachable
        } else {
            Fate::Refused
        };
        Outcome::new(fate, detail)
    }
}

/// The outcome for a target that belongs to another channel.
pub(crate) fn misrouted() -> Outcome {
    Outcome::new(Fate::Skipped, "the address belongs to another service")
}

fn is_brief(status: StatusCode) -> bool {
    status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
}

fn with_root_cause(error: &dyn Error) -> String {
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}
