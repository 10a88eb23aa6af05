//! Paired devices. The store is the record; a copy in memory answers every request.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::sleep;

use super::{Caller, Rates, Terms};
use crate::audit::Outcome;
use crate::secret::{Hash, hash, random_hex};
use crate::store::Store;
use crate::{Bridge, ErrorKind, Result, Secret};

/// How stale `last_seen` may be. Writing it on every request would cost a disk flush each.
const LAST_SEEN_STEP: SignedDuration = SignedDuration::from_secs(60);
/// The longest wait for an expiry. Timers stand still while the machine sleeps, and the date does not.
const EXPIRY_CHECK: Duration = Duration::from_secs(1);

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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Device {
    /// Its id.
    pub id: DeviceId,
    /// What it calls itself.
    pub name: String,
    /// When it was paired.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub paired_at: Timestamp,
    /// When it last made a request, to the minute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_seen: Option<Timestamp>,
    /// Whether it may only watch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// When it will be revoked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires_at: Option<Timestamp>,
}

pub(crate) struct Devices {
    pub(super) admin: Caller,
    paired: Mutex<HashMap<Hash, (Device, Caller)>>,
    added: Notify,
}

impl Devices {
    pub(crate) async fn load(store: &Store, rates: Rates) -> Result<Self> {
        let time = |ms: i64| Timestamp::from_millisecond(ms).unwrap_or_default();
        let paired = store.run(move |db| {
            let mut all = db.prepare(
                "SELECT bearer_hash, id, name, paired_at, last_seen, read_only, expires_at FROM devices",
            )?;
            let rows = all.query_map([], |row| {
                let device = Device {
                    id: DeviceId(row.get(1)?),
                    name: row.get(2)?,
                    paired_at: time(row.get(3)?),
                    last_seen: row.get::<_, Option<i64>>(4)?.map(time),
                    read_only: row.get(5)?,
                    expires_at: row.get::<_, Option<i64>>(6)?.map(time),
                };
                let caller = Caller::new(Some(device.clone()), &rates);
                Ok((row.get(0)?, (device, caller)))
            });
            rows?.collect()
        });
        Ok(Self {
            admin: Caller::new(None, &rates),
            paired: Mutex::new(paired.await?),
            added: Notify::new(),
        })
    }

    fn callers(&self) -> Vec<Caller> {
        let paired = self.paired.lock();
        paired.values().map(|(_, it)| it.clone()).collect()
    }

    /// The device with this id, as a caller.
    pub(crate) fn caller(&self, id: &str) -> Option<Caller> {
        let mut callers = self.callers().into_iter();
        callers.find(|it| it.device().is_some_and(|it| it.0 == id))
    }
}

impl Bridge {
    /// Every paired device, newest first.
    pub fn devices(&self) -> Vec<Device> {
        let paired = self.0.devices.paired.lock();
        let mut all: Vec<_> = paired.values().map(|(device, _)| device.clone()).collect();
        all.sort_by(|a, b| (b.paired_at, &b.id).cmp(&(a.paired_at, &a.id)));
        all
    }

    /// Forgets a device. Its bearer stops working, and its streams and alerts end.
    pub async fn revoke(&self, id: &DeviceId) -> Result<Device> {
        let id = id.clone();
        self.finish(|bridge| async move { bridge.forget(id).await })
            .await
    }

    /// Revokes the calling device, which even a read-only one may do.
    pub async fn unpair(&self, caller: &Caller) -> Result<Device> {
        let not_paired = || ErrorKind::Forbidden.because("the admin token is not a paired device");
        let id = caller.device().cloned().ok_or_else(not_paired)?;
        let caller = caller.clone();
        self.finish(|bridge| async move { bridge.leave(&caller, id, "unpair").await })
            .await
    }

    async fn leave(&self, caller: &Caller, id: DeviceId, action: &str) -> Result<Device> {
        let device = self.forget(id).await?;
        self.record(caller, action, device.id.as_str(), Outcome::Done);
        Ok(device)
    }

    async fn forget(&self, id: DeviceId) -> Result<Device> {
        let (key, delete) = (id.0.clone(), "DELETE FROM devices WHERE id = ?");
        let store = &self.0.store;
        store.run(move |db| db.execute(delete, [key])).await?;
        let mut paired = self.0.devices.paired.lock();
        let found = paired.extract_if(|_, (device, _)| device.id == id).next();
        let (_, (device, caller)) =
            found.ok_or_else(|| ErrorKind::NotFound.because("no such device"))?;
        caller.0.revoked.cancel();
        Ok(device)
    }

    /// Revokes each device whose time is up.
    pub(crate) async fn drop_expired(&self) {
        for caller in self.0.devices.callers() {
            let Some(id) = caller.device().filter(|_| caller.has_expired()) else {
                continue;
            };
            // Its streams end even if the disk fails.
            caller.0.revoked.cancel();
            if let Err(error) = self.leave(&caller, id.clone(), "expire").await {
                tracing::warn!(%error, device = %id, "could not forget an expired device");
            }
        }
    }

    /// Does so for as long as the bridge runs.
    pub(crate) async fn expire_devices(self) {
        loop {
            let callers = self.0.devices.callers();
            match callers.iter().filter_map(Caller::expires_at).min() {
                None => self.0.devices.added.notified().await,
                Some(at) => {
                    let left = Duration::try_from(at.duration_since(Timestamp::now()));
                    sleep(left.unwrap_or(EXPIRY_CHECK).min(EXPIRY_CHECK)).await;
                    self.drop_expired().await;
                }
            }
        }
    }

    /// Stores a new device, durably, and gives its bearer.
    pub(crate) async fn add_device(&self, name: String, terms: Terms) -> Result<(Device, Secret)> {
        let (bearer, now) = (Secret::random::<32>(), Timestamp::now());
        let key = hash(bearer.expose());
        let lifetime = |seconds: u32| SignedDuration::from_secs(seconds.into());
        let device = Device {
            id: DeviceId(random_hex::<4>()),
            name,
            paired_at: now,
            last_seen: None,
            read_only: terms.read_only,
            expires_at: terms.expires_in_s.map(|seconds| now + lifetime(seconds)),
        };
        let row = device.clone();
        let insert = move |db: &mut rusqlite::Connection| {
            let (from, to) = (now.as_millisecond(), row.expires_at);
            let to = to.map(Timestamp::as_millisecond);
            db.execute(
                "INSERT INTO devices (id, name, bearer_hash, paired_at, read_only, expires_at)
                 VALUES (?, ?, ?, ?, ?, ?)",
                params![row.id.0, row.name, key, from, row.read_only, to],
            )
        };
        self.0.store.run(insert).await?;
        let caller = Caller::new(Some(device.clone()), &self.0.config.rates);
        self.record(&caller, "pair", device.id.as_str(), Outcome::Done);
        let devices = &self.0.devices;
        devices.paired.lock().insert(key, (device.clone(), caller));
        devices.added.notify_one();
        Ok((device, bearer))
    }

    pub(super) fn device_with(&self, bearer: &Hash) -> Option<Caller> {
        let mut paired = self.0.devices.paired.lock();
        let (device, caller) = paired.get_mut(bearer).filter(|(_, it)| !it.has_expired())?;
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
        Some(caller.clone())
    }
}
