//! Who is calling: the admin token, paired devices, and the codes that pair them.

mod devices;
mod pairing;

use tokio_util::sync::CancellationToken;

pub(crate) use devices::Devices;
pub use devices::{Device, DeviceId};
pub(crate) use pairing::Codes;
pub use pairing::{PairRequest, Paired, PairingCode};

use crate::secret::hash;
use crate::{Bridge, ErrorKind, Result};

/// Someone who showed a valid token.
#[derive(Debug, Clone)]
pub struct Caller {
    device: Option<DeviceId>,
    revoked: CancellationToken,
}

impl Caller {
    /// The calling device, or `None` for the admin token.
    pub fn device(&self) -> Option<&DeviceId> {
        self.device.as_ref()
    }

    /// Whether the token was the admin token.
    pub fn is_admin(&self) -> bool {
        self.device.is_none()
    }

    /// Completes when the device is revoked, so that its streams can end.
    pub async fn revoked(&self) {
        self.revoked.cancelled().await;
    }
}

impl Bridge {
    /// Says whose token this is.
    pub fn authenticate(&self, token: &str) -> Result<Caller> {
        let token = hash(token);
        if token == self.0.admin_hash {
            return Ok(Caller {
                device: None,
                revoked: CancellationToken::new(),
            });
        }
        self.device_with(&token)
            .ok_or_else(|| ErrorKind::Unauthorized.because("unauthorized"))
    }
}
