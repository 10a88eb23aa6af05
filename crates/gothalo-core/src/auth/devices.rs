//! Paired devices. The store is the record; a copy in memory answers every request.

use std::collections::HashMap;
use std::fmt;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::Caller;
use crate::secret::{Hash, hash, random_hex};
use crate::store::Store;
use crate::{Bridge, ErrorKind, Result, Secret};

/// How stale `last_seen` may be. Writing it on every request would cost a disk flush each.
const LAST_SEEN_STEP: SignedDuration = SignedDuration::from_secs(60);

/// Names one pairing of one device.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(transparent)]
pub struct DeviceId(String);

impl DeviceId {
    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for DeviceId {
    fn from(id: T) -> Self {
        Self(id.into())
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A paired device. Its bearer is known only to the device.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Device {
    /// Its id.
    pub id: DeviceId,
    /// What it calls itself.
    pub name: String,
    /// When it was paired.
    pub paired_at: Timestamp,
    /// When it last made a request, to the minute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Timestamp>,
}

pub(crate) struct Devices(Mutex<HashMap<Hash, (Device, CancellationToken)>>);

impl Devices {
    pub(crate) async fn load(store: &Store) -> Result<Self> {
        let time = |ms: i64| Timestamp::from_millisecond(ms).unwrap_or_default();
        let devices = store.run(move |db| {
            let mut all =
                db.prepare("SELECT bearer_hash, id, name, paired_at, last_seen FROM devices")?;
            let rows = all.query_map([], |row| {
                let device = Device {
                    id: DeviceId(row.get(1)?),
                    name: row.get(2)?,
                    paired_at: time(row.get(3)?),
                    last_seen: row.get::<_, Option<i64>>(4)?.map(time),
                };
                Ok((row.get(0)?, (device, CancellationToken::new())))
            });
            rows?.collect()
        });
        Ok(Self(Mutex::new(devices.await?)))
    }
}

impl Bridge {
    /// Every paired device, newest first.
    pub fn devices(&self) -> Vec<Device> {
        let mut all: Vec<_> = self
            .0
            .devices
            .0
            .lock()
            .values()
            .map(|(device, _)| device.clone())
            .collect();
        all.sort_by(|a, b| (b.paired_at, &b.id).cmp(&(a.paired_at, &a.id)));
        all
    }

    /// Forgets a device. Its bearer stops working and its streams end.
    pub async fn revoke(&self, id: &DeviceId) -> Result<Device> {
        let id = id.clone();
        self.finish(|bridge| async move {
            let key = id.clone();
            bridge
                .0
                .store
                .run(move |db| db.execute("DELETE FROM devices WHERE id = ?", [key.0]))
                .await?;
            let found = bridge
                .0
                .devices
                .0
                .lock()
                .extract_if(|_, (device, _)| device.id == id)
                .next();
            let (_, (device, revoked)) =
                found.ok_or_else(|| ErrorKind::NotFound.because("no such device"))?;
            revoked.cancel();
            Ok(device)
        })
        .await
    }

    /// Stores a new device, durably, and gives its bearer.
    pub(crate) async fn add_device(&self, name: String) -> Result<(Device, Secret)> {
        let bearer = Secret::random::<32>();
        let key = hash(bearer.expose());
        let device = Device {
            id: DeviceId(random_hex::<4>()),
            name,
            paired_at: Timestamp::now(),
            last_seen: None,
        };
        let row = device.clone();
        let insert = "INSERT INTO devices (id, name, bearer_hash, paired_at) VALUES (?, ?, ?, ?)";
        let paired_at = row.paired_at.as_millisecond();
        self.0
            .store
            .run(move |db| db.execute(insert, params![row.id.0, row.name, key, paired_at]))
            .await?;
        self.0
            .devices
            .0
            .lock()
            .insert(key, (device.clone(), CancellationToken::new()));
        Ok((device, bearer))
    }

    pub(super) fn device_with(&self, bearer: &Hash) -> Option<Caller> {
        let mut devices = self.0.devices.0.lock();
        let (device, revoked) = devices.get_mut(bearer)?;
        let now = Timestamp::now();
        if device
            .last_seen
            .is_none_or(|seen| now.duration_since(seen).abs() >= LAST_SEEN_STEP)
        {
            device.last_seen = Some(now);
            let (store, id) = (self.0.store.clone(), device.id.0.clone());
            self.0.tasks.spawn(async move {
                let update = "UPDATE devices SET last_seen = ? WHERE id = ?";
                if let Err(error) = store
                    .run(move |db| db.execute(update, params![now.as_millisecond(), id]))
                    .await
                {
                    tracing::warn!(%error, "could not note when a device was last seen");
                }
            });
        }
        Some(Caller {
            device: Some(device.id.clone()),
            revoked: revoked.clone(),
        })
    }
}
