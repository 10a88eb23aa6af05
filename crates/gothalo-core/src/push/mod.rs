//! What the bridge asks of a push service.
//!
//! [`crate::alerts`] decides what to send and to whom. A [`Channel`] only carries it.

mod message;

use std::fmt;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

pub use message::{Action, Alert, AlertOption, Buttons, Kind, Message, Subject, cut};

/// One way of reaching a phone.
#[async_trait]
pub trait Channel: Send + Sync {
    /// Which service this is.
    fn service(&self) -> Service;

    /// The key that a device needs in order to subscribe, for a service that has one.
    fn public_key(&self) -> Option<&str> {
        None
    }

    /// Whether this channel would send to `target`. The error is a sentence for its owner.
    fn check(&self, _target: &Target) -> Result<(), String> {
        Ok(())
    }

    /// Sends one message, trying again after a brief fault.
    ///
    /// Once `outdated` is cancelled, no more waiting is done. A request that is on its way runs to
    /// its end, so that the caller's next message cannot overtake it.
    async fn send(
        &self,
        target: &Target,
        message: &Message,
        outdated: &CancellationToken,
    ) -> Outcome;
}

/// A push service.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Service {
    /// Firebase Cloud Messaging.
    Fcm,
    /// The browser's own service.
    WebPush,
    /// An ntfy server.
    Ntfy,
}

/// Where a message goes. Whoever knows an address can use it, so `Debug` leaves it out.
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An FCM registration token.
    Fcm(String),
    /// A browser's subscription.
    WebPush(Subscription),
    /// The topic that the ntfy channel was set up with.
    Ntfy,
}

impl Target {
    /// The service that knows this address.
    pub fn service(&self) -> Service {
        match self {
            Self::Fcm(_) => Service::Fcm,
            Self::WebPush(_) => Service::WebPush,
            Self::Ntfy => Service::Ntfy,
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.service().fmt(f)
    }
}

/// A browser's `PushSubscription`, as its `toJSON()` gives it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Subscription {
    /// The address at the push service.
    pub endpoint: String,
    /// What messages are encrypted with.
    pub keys: SubscriptionKeys,
}

/// The keys of a [`Subscription`], in base64url.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct SubscriptionKeys {
    /// The browser's public P-256 key.
    pub p256dh: String,
    /// Its secret of 16 bytes.
    pub auth: String,
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}

/// What became of one message to one target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    /// In one word.
    pub result: Fate,
    /// In the service's words or ours. It never holds an address or a key.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl Outcome {
    /// An outcome with its explanation.
    pub fn new(result: Fate, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        Self { result, detail }
    }
}

/// An [`Outcome`] in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// It is on its way, or waits for a device's quiet time to end.
    Pending,
    /// The service took it.
    Accepted,
    /// The service says that this address is dead.
    Gone,
    /// The service turned it down and would do so again. The address may be good.
    Refused,
    /// The service was out of reach or busy. A later try may work.
    Unreachable,
    /// It was not sent, on purpose.
    Skipped,
}
