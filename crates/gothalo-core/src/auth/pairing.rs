//! One-time codes, and trading one for a bearer.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::DeviceId;
use crate::events::BridgeEvent;
use crate::secret::{Hash, hash};
use crate::{Bridge, ErrorKind, Result, Secret};

const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// Codes valid at once. Each one more makes a guess likelier, so the oldest gives way.
const MAX_CODES: usize = 64;
/// A code has only 32 bits, so wrong ones are rationed, for all callers together.
const WRONG_CODES: usize = 10;
const WRONG_CODE_WINDOW: Duration = Duration::from_secs(60);
/// Characters in a device's name.
const MAX_NAME: usize = 200;

/// What a device is paired on. The default is everything, for good.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
// A misspelt limit must not give a code with none.
#[serde(default, deny_unknown_fields)]
pub struct Terms {
    /// It may only watch, and choose its own alerts.
    pub read_only: bool,
    /// It is revoked this many seconds after it pairs.
    #[schemars(range(min = 1))]
    pub expires_in_s: Option<u32>,
}

/// A code, and where to take it. The pairing QR holds `url` and `code`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PairingCode {
    /// The bridge's public URL, or empty if none is configured.
    pub url: String,
    /// Good once, for five minutes.
    pub code: Secret,
    /// What it pairs a device on, unless that is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Terms>,
}

/// A device asking to be paired.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PairRequest {
    /// From [`Bridge::pairing_code`].
    pub code: Secret,
    /// What the device calls itself.
    pub device_name: Option<String>,
    /// Where Firebase reaches it.
    pub fcm_token: Option<Secret>,
}

impl PairRequest {
    /// A request with no push token.
    pub fn new(code: Secret, device_name: impl Into<String>) -> Self {
        Self {
            code,
            device_name: Some(device_name.into()),
            fcm_token: None,
        }
    }
}

/// A finished pairing.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Paired {
    /// The device's id.
    pub id: DeviceId,
    /// Its token. The bridge keeps only a hash.
    pub bearer: Secret,
    /// Its name as stored.
    pub name: String,
    /// Which bridge this is.
    pub server_id: String,
    /// That bridge's name.
    pub server_name: String,
    /// Whether the device may only watch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// When it will be revoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires_at: Option<Timestamp>,
}

#[derive(Default)]
pub(crate) struct Codes(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    valid: VecDeque<(Hash, Instant, Terms)>,
    wrong: VecDeque<Instant>,
}

impl Ledger {
    fn redeem(&mut self, code: &Hash) -> Result<Terms> {
        self.valid
            .retain(|(_, made, _)| made.elapsed() < CODE_LIFETIME);
        self.wrong
            .retain(|tried| tried.elapsed() < WRONG_CODE_WINDOW);
        if self.wrong.len() >= WRONG_CODES {
            return Err(ErrorKind::Busy.because("too many wrong pairing codes; wait a minute"));
        }
        let at = self.valid.iter().position(|(valid, ..)| valid == code);
        let Some((.., terms)) = at.and_then(|at| self.valid.remove(at)) else {
            self.wrong.push_back(Instant::now());
            return Err(ErrorKind::Forbidden.because("invalid, expired or used pairing code"));
        };
        Ok(terms)
    }
}

impl Bridge {
    /// Makes a code that pairs one device.
    pub fn pairing_code(&self) -> PairingCode {
        self.make_code(Terms::default())
    }

    /// Makes a code that pairs one device on these terms.
    pub fn pairing_code_on(&self, terms: Terms) -> Result<PairingCode> {
        if terms.expires_in_s == Some(0) {
            return Err(ErrorKind::Invalid.because("expires_in_s must be at least 1"));
        }
        Ok(self.make_code(terms))
    }

    fn make_code(&self, terms: Terms) -> PairingCode {
        let code = Secret::random::<4>();
        let mut ledger = self.0.codes.0.lock();
        if ledger.valid.len() == MAX_CODES {
            ledger.valid.pop_front();
        }
        ledger
            .valid
            .push_back((hash(code.expose()), Instant::now(), terms));
        // The operator is pairing now, and earlier strangers should not lock them out.
        ledger.wrong.clear();
        PairingCode {
            url: self.0.config.public_url.clone(),
            code,
            terms: (terms != Terms::default()).then_some(terms),
        }
    }

    /// Trades a code for a bearer. The device is on disk before this returns.
    pub async fn pair(&self, request: PairRequest) -> Result<Paired> {
        let name = device_name(request.device_name.as_deref().unwrap_or_default())?;
        let code = as_made(request.code.expose());
        let terms = self.0.codes.0.lock().redeem(&hash(code))?;
        self.finish(|bridge| async move {
            let (device, bearer) = bridge.add_device(name, terms).await?;
            bridge.device_paired(&device.id, request.fcm_token).await;
            bridge.0.events.publish(&BridgeEvent::DevicePaired {
                id: device.id.clone(),
                name: device.name.clone(),
            });
            let info = bridge.info();
            Ok(Paired {
                id: device.id,
                bearer,
                name: device.name,
                server_id: info.server_id,
                server_name: info.server_name,
                read_only: device.read_only,
                expires_at: device.expires_at,
            })
        })
        .await
    }
}

/// A code as it was made, from one that a person typed: in groups, in capitals, or with the letters
/// that look like 0 and 1.
fn as_made(typed: &str) -> String {
    let digits = typed.chars().filter(|c| c.is_alphanumeric());
    digits
        .map(|c| match c.to_ascii_lowercase() {
            'o' => '0',
            'i' | 'l' => '1',
            c => c,
        })
        .collect()
}

/// The name is printed in the operator's terminal, so it holds no control characters.
fn device_name(given: &str) -> Result<String> {
    let name = given.replace(char::is_control, " ");
    match name.trim() {
        "" => Ok("device".to_owned()),
        name if name.chars().count() > MAX_NAME => {
            Err(ErrorKind::Invalid
                .because(format_args!("device_name is over {MAX_NAME} characters")))
        }
        name => Ok(name.to_owned()),
    }
}
