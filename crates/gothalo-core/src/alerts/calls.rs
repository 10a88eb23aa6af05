//! What a client can ask about alerts.

use futures_util::FutureExt;
use rusqlite::params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::compose::Draft;
use super::courier::Notice;
use super::log::{self, About};
use super::policy::Verdict;
use super::{Decision, Delivery, LogEntry, Rules, roster};
use crate::clock::unix_ms;
use crate::push::{Channel, Kind, Service, Subscription, Target};
use crate::secret::hash;
use crate::{Bridge, Caller, DeviceId, ErrorKind, PaneRef, Result, Secret, StateSeq};

/// The name of the device that stands for the admin token, which has none of its own.
const ADMIN_DEVICE: &str = "web";
/// FCM's tokens are about 160 bytes long.
const FCM_TOKEN_BYTES: usize = 4096;
/// Entries in one reading of the log.
const MOST_ENTRIES: u32 = 500;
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

/// What came of a test alert.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestAlert {
    /// Its entry in the log, where late outcomes and acknowledgements appear.
    pub id: i64,
    /// How many messages a service took.
    pub accepted: usize,
    /// What became of each.
    pub deliveries: Vec<Delivery>,
}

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

    /// The caller's rules, or those of `owner`: `ntfy`, or for the admin token any device's id.
    pub async fn alert_rules(&self, caller: &Caller, owner: Option<&str>) -> Result<Rules> {
        let Some(owner) = self.owner(caller, owner)? else {
            return Ok(Rules::default());
        };
        self.0.store.run(move |db| roster::rules(db, &owner)).await
    }

    /// Replaces the rules that [`Bridge::alert_rules`] gives. Alerts that wait follow the new ones.
    pub async fn set_alert_rules(
        &self,
        caller: &Caller,
        owner: Option<&str>,
        mut rules: Rules,
    ) -> Result<Rules> {
        if owner == Some(roster::NTFY) {
            self.permit(caller, "alerts/rules", roster::NTFY)?;
        }
        rules.check()?;
        rules.kinds.sort();
        rules.kinds.dedup();
        let owner = match self.owner(caller, owner)? {
            Some(owner) => owner,
            None => self.device_of(caller).await?.to_string(),
        };
        self.finish(|bridge| async move {
            let stored = bridge
                .0
                .store
                .run(move |db| roster::set_rules(db, &owner, &rules).map(|()| rules))
                .await;
            bridge.0.alerts.courier.rules_changed.send_replace(());
            stored
        })
        .await
    }

    /// The latest decisions, newest first: at most `limit`, and never over 500.
    pub async fn alert_log(&self, pane: Option<PaneRef>, limit: u32) -> Result<Vec<LogEntry>> {
        self.0
            .store
            .run(move |db| log::entries(db, pane.as_ref(), limit.min(MOST_ENTRIES)))
            .await
    }

    /// Notes that an alert has reached the calling device.
    pub async fn acknowledge_alert(&self, caller: &Caller, id: i64) -> Result<()> {
        let device = self
            .known_device_of(caller)
            .map(|device| device.to_string());
        let update = "UPDATE alert_deliveries SET acknowledged_at = coalesce(acknowledged_at, ?)
                      WHERE alert = ? AND owner = ? AND purpose = 'alert' AND service != ''";
        match self
            .0
            .store
            .run(move |db| db.execute(update, params![unix_ms(), id, device]))
            .await?
        {
            0 => Err(ErrorKind::NotFound.because("this device has no such alert")),
            _ => Ok(()),
        }
    }

    /// Notes that the Web Push message with this receipt has arrived.
    pub async fn acknowledge_receipt(&self, receipt: &Secret) -> Result<()> {
        let receipt = hash(receipt.expose());
        let update = "UPDATE alert_deliveries SET acknowledged_at = coalesce(acknowledged_at, ?)
                      WHERE receipt_hash = ? AND owner IN (SELECT id FROM devices)";
        match self
            .0
            .store
            .run(move |db| db.execute(update, params![unix_ms(), receipt]))
            .await?
        {
            0 => Err(ErrorKind::Unauthorized.because("unauthorized")),
            _ => Ok(()),
        }
    }

    /// Sends everyone a sample alert, even in their quiet time, and waits a few seconds for the services.
    pub async fn test_alert(&self) -> Result<TestAlert> {
        const TITLE: &str = "Test notification";
        self.finish(|bridge| async move {
            let (courier, pane, kind) = (
                &bridge.0.alerts.courier,
                PaneRef::from("test-agent"),
                Kind::Blocked,
            );
            let about = About {
                pane: pane.clone(),
                agent: String::new(),
                title: TITLE.into(),
            };
            let reason = "a test was asked for".into();
            let verdict = Verdict {
                from: None,
                to: "blocked".into(),
                decision: Decision::Alerted,
                reason,
            };
            let ntfy = courier.has_ntfy();
            let raised = bridge.0.store.run(move |db| {
                let tx = db.transaction()?;
                let id = log::decide(&tx, &about, &verdict, ntfy, unix_ms())?;
                let recipients = log::recipients(&tx, id)?;
                tx.commit().map(|()| (id, recipients))
            });
            let (id, recipients) = raised.await?;

            let subject = bridge.subject(&pane);
            let mut draft = Draft::new(subject.clone(), kind, &bridge.0.config.server_name, TITLE);
            draft.alert.id = id;
            let draft = std::future::ready(draft).boxed().shared();
            let notice = Notice {
                id,
                subject,
                kind,
                workspace: String::new(),
                test: true,
                draft,
            };
            let tally = courier.deliver(notice, recipients).await;
            let accepted = tally.accepted;
            bridge.announce_push(pane.into(), kind, TITLE.into(), StateSeq(0), tally);
            let deliveries = bridge
                .0
                .store
                .run(move |db| log::deliveries(db, id))
                .await?;
            Ok(TestAlert {
                id,
                accepted,
                deliveries,
            })
        })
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

    fn owner(&self, caller: &Caller, named: Option<&str>) -> Result<Option<String>> {
        let own = self
            .known_device_of(caller)
            .map(|device| device.to_string());
        match named {
            None | Some("") => Ok(own),
            Some(named) if named == roster::NTFY || own.as_deref() == Some(named) => {
                Ok(Some(named.into()))
            }
            Some(_) if !caller.is_admin() => {
                Err(ErrorKind::Forbidden.because("those are another device's rules"))
            }
            Some(named)
                if self
                    .devices()
                    .iter()
                    .any(|device| device.id.as_str() == named) =>
            {
                Ok(Some(named.into()))
            }
            Some(_) => Err(ErrorKind::NotFound.because("no such device")),
        }
    }

    fn known_device_of(&self, caller: &Caller) -> Option<DeviceId> {
        let stand_in = || {
            self.devices()
                .into_iter()
                .filter(|device| !device.read_only && device.expires_at.is_none())
                .rfind(|device| device.name == ADMIN_DEVICE)
        };
        caller.device().cloned().or_else(|| Some(stand_in()?.id))
    }

    async fn device_of(&self, caller: &Caller) -> Result<DeviceId> {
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
