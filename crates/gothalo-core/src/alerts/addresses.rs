//! How a device subscribes to a push service, and tells the bridge its address there.

use serde_json::{Map, Value};

use super::roster;
use crate::push::{Channel, Service, Subscription, Target};
use crate::{Bridge, Caller, DeviceId, ErrorKind, Result, Secret};

/// The name of the device that stands for the admin token, which has none of its own.
const ADMIN_DEVICE: &str = "web";
/// FCM's tokens are about 160 bytes long.
const FCM_TOKEN_BYTES: usize = 4096;
/// What a web client needs in order to reach Firebase. All are public by design.
const FIREBASE_KEYS: [&str; 9] = [
    "apiKey",
    "appId",
    "authDomain",
    "databaseURL",
    "measurementId",
    "messagingSenderId",
    "projectId",
    "storageBucket",
    "vapidKey",
];

impl Bridge {
    /// Sets where Firebase reaches the caller.
    pub async fn register_fcm_token(&self, caller: &Caller, token: &Secret) -> Result<()> {
        let target = fcm_target(token)?;
        self.register(self.device_of(caller).await?, target).await
    }

    /// The key that a browser subscribes with, in base64url.
    pub fn web_push_key(&self) -> Result<String> {
        Ok(self.web_push()?.public_key().unwrap_or_default().into())
    }

    /// Sets the caller's one Web Push subscription.
    pub async fn subscribe(&self, caller: &Caller, subscription: Subscription) -> Result<()> {
        let target = Target::WebPush(subscription);
        self.web_push()?
            .check(&target)
            .map_err(|why| ErrorKind::Invalid.because(why))?;
        self.register(self.device_of(caller).await?, target).await
    }

    /// Drops the caller's Web Push subscription, if it has one.
    pub async fn unsubscribe(&self, caller: &Caller) -> Result<()> {
        let Some(device) = self.known_device_of(caller) else {
            return Ok(());
        };
        self.0
            .store
            .run(move |db| roster::unregister(db, device.as_str(), Service::WebPush))
            .await
    }

    /// The Firebase web settings in the data directory's `firebase-web.json`.
    ///
    /// They are served to anyone, so other keys are left out: the file may be a private key by mistake.
    pub async fn firebase_config(&self) -> Result<Map<String, Value>> {
        let text = match tokio::fs::read_to_string(self.0.config.data_dir.join("firebase-web.json"))
            .await
        {
            Ok(text) => text,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err(ErrorKind::NotFound.because("this bridge has no firebase-web.json"));
            }
            Err(error) => {
                return Err(ErrorKind::Internal
                    .because("cannot read firebase-web.json")
                    .caused_by(error));
            }
        };
        let mut keys: Map<_, _> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| {
                ErrorKind::Internal.because(format_args!(
                    "firebase-web.json is not a JSON object (line {})",
                    error.line()
                ))
            })?;
        keys.retain(|key, _| FIREBASE_KEYS.contains(&key.as_str()));
        Ok(keys)
    }

    /// Called once a new device is stored, before it gets its reply. A bad token spoils no pairing.
    pub(crate) async fn device_paired(&self, device: &DeviceId, fcm_token: Option<Secret>) {
        let Some(token) = fcm_token.filter(|token| !token.expose().trim().is_empty()) else {
            return;
        };
        if let Err(error) = async { self.register(device.clone(), fcm_target(&token)?).await }.await
        {
            tracing::warn!(%error, %device, "the push token was not kept");
        }
    }

    async fn register(&self, device: DeviceId, target: Target) -> Result<()> {
        self.0
            .store
            .run(move |db| roster::register(db, device.as_str(), &target))
            .await
    }

    fn web_push(&self) -> Result<&dyn Channel> {
        self.0
            .alerts
            .courier
            .channel(Service::WebPush)
            .map_err(|why| ErrorKind::Unavailable.because(why))
    }

    /// The caller's device. For the admin token that is its stand-in, if one has been made.
    pub(super) fn known_device_of(&self, caller: &Caller) -> Option<DeviceId> {
        let stand_in = || {
            self.devices()
                .into_iter()
                .filter(|device| !device.read_only && device.expires_at.is_none())
                .rfind(|device| device.name == ADMIN_DEVICE)
        };
        caller.device().cloned().or_else(|| Some(stand_in()?.id))
    }

    /// The same, making the stand-in if there is none.
    pub(super) async fn device_of(&self, caller: &Caller) -> Result<DeviceId> {
        let caller = caller.clone();
        self.finish(|bridge| async move {
            let _alone = bridge.0.alerts.admin_device.lock().await;
            match bridge.known_device_of(&caller) {
                Some(device) => Ok(device),
                None => {
                    let added = bridge.add_device(ADMIN_DEVICE.into(), Default::default());
                    Ok(added.await?.0.id)
                }
            }
        })
        .await
    }
}

fn fcm_target(token: &Secret) -> Result<Target> {
    match token.expose().trim() {
        "" => Err(ErrorKind::Invalid.because("want {token}")),
        token if token.len() > FCM_TOKEN_BYTES => {
            Err(ErrorKind::Invalid
                .because(format_args!("the token is over {FCM_TOKEN_BYTES} bytes")))
        }
        token => Ok(Target::Fcm(token.into())),
    }
}
