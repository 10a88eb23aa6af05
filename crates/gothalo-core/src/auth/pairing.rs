//! One-time codes, and trading one for a bearer.

use std::collections::VecDeque;
use std::time::Duration;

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

/// What the pairing QR holds.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PairingCode {
    /// The bridge's public URL, or empty if none is configured.
    pub url: String,
    /// Good once, for five minutes.
    pub code: Secret,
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
}

#[derive(Default)]
pub(crate) struct Codes(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    valid: VecDeque<(Hash, Instant)>,
    wrong: VecDeque<Instant>,
}

impl Ledger {
    fn redeem(&mut self, code: &Hash) -> Result<()> {
        self.valid
            .retain(|(_, made)| made.elapsed() < CODE_LIFETIME);
        self.wrong
            .retain(|tried| tried.elapsed() < WRONG_CODE_WINDOW);
        if self.wrong.len() >= WRONG_CODES {
            return Err(ErrorKind::Busy.because("too many wrong pairing codes; wait a minute"));
        }
        let Some(at) = self.valid.iter().position(|(valid, _)| valid == code) else {
            self.wrong.push_back(Instant::now());
            return Err(ErrorKind::Forbidden.because("invalid, expired or used pairing code"));
        };
        self.valid.remove(at);
        Ok(())
    }
}

impl Bridge {
    /// Makes a code that pairs one device.
    pub fn pairing_code(&self) -> PairingCode {
        let code = Secret::random::<4>();
        let mut ledger = self.0.codes.0.lock();
        if ledger.valid.len() == MAX_CODES {
            ledger.valid.pop_front();
        }
        ledger
            .valid
            .push_back((hash(code.expose()), Instant::now()));
        // The operator is pairing now, and earlier strangers should not lock them out.
        ledger.wrong.clear();
        PairingCode {
            url: self.0.config.public_url.clone(),
            code,
        }
    }

    /// Trades a code for a bearer. The device is on disk before this returns.
    pub async fn pair(&self, request: PairRequest) -> Result<Paired> {
        let name = device_name(request.device_name.as_deref().unwrap_or_default())?;
        let code = as_made(request.code.expose());
        self.0.codes.0.lock().redeem(&hash(code))?;
        self.finish(|bridge| async move {
            let (device, bearer) = bridge.add_device(name).await?;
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
