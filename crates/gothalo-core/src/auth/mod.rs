//! Who is calling: the admin token, paired devices, and the codes that pair them.

mod devices;
mod pairing;
mod rates;

use std::sync::Arc;

use jiff::Timestamp;
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

pub(crate) use devices::Devices;
pub use devices::{Device, DeviceId};
pub(crate) use pairing::Codes;
pub use pairing::{PairRequest, Paired, PairingCode, Terms};
pub use rates::{Rate, Rates, Ration};

use crate::secret::hash;
use crate::{Bridge, Error, ErrorKind, Result};

/// What the audit log calls the holder of the admin token.
const ADMIN_NAME: &str = "admin";
/// How many of a read-only device's refused writes are audited: one a minute, after 100 at once.
/// Without a limit, it could push the record of what others did out of the log.
const NOTED_DENIALS: Rate = Rate::new(1, 100);

/// Someone who showed a valid token. Cloning it is cheap.
#[derive(Debug, Clone)]
pub struct Caller(Arc<Identity>);

#[derive(Debug)]
struct Identity {
    /// As it was paired or loaded, so its `last_seen` is stale.
    device: Option<Device>,
    revoked: CancellationToken,
    writes: Ration,
    noted_denials: Ration,
}

impl Caller {
    pub(crate) fn new(device: Option<Device>, rates: &Rates) -> Self {
        Self(Arc::new(Identity {
            device,
            revoked: CancellationToken::new(),
            writes: Ration::per_second(rates.writes),
            noted_denials: Ration::per_minute(NOTED_DENIALS),
        }))
    }

    /// The calling device, or `None` for the admin token.
    pub fn device(&self) -> Option<&DeviceId> {
        Some(&self.0.device.as_ref()?.id)
    }

    /// The device's name, or `admin`.
    pub fn name(&self) -> &str {
        self.0.device.as_ref().map_or(ADMIN_NAME, |it| &it.name)
    }

    /// Whether the token was the admin token.
    pub fn is_admin(&self) -> bool {
        self.0.device.is_none()
    }

    /// Whether it may only watch, and choose its own alerts.
    pub fn is_read_only(&self) -> bool {
        self.0.device.as_ref().is_some_and(|it| it.read_only)
    }

    /// When its token stops working, if ever.
    pub fn expires_at(&self) -> Option<Timestamp> {
        self.0.device.as_ref()?.expires_at
    }

    /// Refuses a read-only device, and one that was revoked or has expired since it showed its token.
    pub fn may_write(&self) -> Result<()> {
        if self.0.revoked.is_cancelled() || self.has_expired() {
            Err(unauthorized())
        } else if self.is_read_only() {
            Err(ErrorKind::Forbidden.because("this device is read-only"))
        } else {
            Ok(())
        }
    }

    /// Counts one request against the caller's [`Rates::writes`], or refuses it.
    pub fn count_write(&self) -> Result<()> {
        self.0.writes.take()
    }

    /// Completes when the device is revoked or expires, so that its streams can end.
    pub async fn revoked(&self) {
        self.0.revoked.cancelled().await;
    }

    /// Whether one more of its deeds goes into the audit log.
    pub(crate) fn is_noted(&self) -> bool {
        !self.is_read_only() || self.0.noted_denials.take().is_ok()
    }

    fn has_expired(&self) -> bool {
        self.expires_at().is_some_and(|at| at <= Timestamp::now())
    }
}

impl Bridge {
    /// Says whose token this is.
    pub fn authenticate(&self, token: &str) -> Result<Caller> {
        let token = hash(token);
        if token.ct_eq(&self.0.admin_hash).into() {
            return Ok(self.0.devices.admin.clone());
        }
        self.device_with(&token).ok_or_else(unauthorized)
    }

    /// A fresh allowance for callers who show no token. A server keeps one for each way in.
    pub fn strangers_ration(&self) -> Ration {
        Ration::per_second(self.0.config.rates.strangers)
    }
}

fn unauthorized() -> Error {
    ErrorKind::Unauthorized.because("unauthorized")
}
