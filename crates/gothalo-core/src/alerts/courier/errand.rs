//! One alert or dismiss on its way to one recipient.
//!
//! An errand learns from the store how far its alert has come, so running it twice sends nothing twice.

use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{Courier, Notice};
use crate::alerts::Purpose;
use crate::alerts::buttons::Grant;
use crate::alerts::log::{self, Slot};
use crate::alerts::roster::{self, Contact, Recipient};
use crate::alerts::rules::Objection;
use crate::alerts::sql::Text;
use crate::push::{Fate, Message, Outcome, Service, Subject, Target};
use crate::secret::hash;
use crate::{Result, Secret, StateSeq};

/// Seconds between tries while a service is out of reach, as when a laptop has just woken. After
/// the last, over an hour on, the message is given up until the next start or reconnect.
const RETRY_AFTER_S: [u64; 9] = [5, 15, 30, 60, 120, 300, 600, 1200, 1800];
/// A wait for a time of day looks at the wall clock this often, since timers stop while a laptop sleeps.
const CLOCK_CHECK: Duration = Duration::from_secs(15);
/// A send that a service keeps waiting checks this often that its device has not been revoked.
const REVOCATION_CHECK: Duration = Duration::from_secs(1);
/// How soon an alert is tried again when the store could not note it, as when the disk is full.
const STORE_RETRY: Duration = Duration::from_secs(5);

const NO_ADDRESS: &str = "the device was revoked, or its address dropped";

pub(super) struct Errand {
    pub(super) courier: Arc<Courier>,
    pub(super) subject: Subject,
    pub(super) to: Recipient,
    /// Cancelled when a newer errand waits in the lane, or the bridge stops.
    pub(super) outdated: CancellationToken,
}

/// Takes the fate of the first attempt, and is dropped if there is none to wait for.
type Report = Option<oneshot::Sender<Fate>>;

impl Errand {
    /// Sends the alert and then, if the recipient wants one, the reminder.
    pub(super) async fn show(
        self,
        notice: Arc<Notice>,
        report: oneshot::Sender<Fate>,
    ) -> Result<()> {
        let mut rules = self.courier.rules_changed.subscribe();
        let slot = |purpose| Slot {
            alert: notice.id,
            to: self.to.clone(),
            purpose,
        };
        self.carry(&notice, &slot(Purpose::Alert), Some(report), &mut rules)
            .await?;
        let Some((Fate::Accepted, sent_at)) = self.progress(&slot(Purpose::Alert)).await? else {
            return Ok(());
        };
        while notice.kind.is_waiting() && !notice.test && !self.outdated.is_cancelled() {
            let Some(contact) = self.contact().await? else {
                break;
            };
            let left = contact
                .rules
                .remind_after_s
                .map(|after| sent_at + i64::from(after) * 1000 - self.now());
            match left {
                Some(..=0) => {
                    return self
                        .carry(&notice, &slot(Purpose::Reminder), None, &mut rules)
                        .await;
                }
                Some(ms) => {
                    self.pause(
                        Duration::from_millis(ms.unsigned_abs()).min(CLOCK_CHECK),
                        &mut rules,
                    )
                    .await
                }
                None => self.pause(Duration::MAX, &mut rules).await,
            }
        }
        Ok(())
    }

    /// Takes down the pane's notification, if this recipient may have one.
    pub(super) async fn dismiss(self) -> Result<()> {
        let mut retries = RETRY_AFTER_S.into_iter();
        while !self.outdated.is_cancelled() && !self.try_dismiss().await? {
            let Some(wait) = retries.next() else { break };
            self.outdated
                .run_until_cancelled(sleep(Duration::from_secs(wait)))
                .await;
        }
        Ok(())
    }

    /// Gets one message to a final outcome, waiting for the rules and the service as needed.
    async fn carry(
        &self,
        notice: &Notice,
        slot: &Slot,
        mut report: Report,
        rules: &mut watch::Receiver<()>,
    ) -> Result<()> {
        if !matches!(
            self.progress(slot).await?,
            None | Some((Fate::Pending | Fate::Unreachable, _))
        ) {
            return Ok(());
        }
        let secrets = [Secret::random::<16>(), Secret::random::<32>()];
        let (mut retries, mut noted) = (RETRY_AFTER_S.into_iter(), None);
        while !self.outdated.is_cancelled() {
            let skipped = |why| Outcome::new(Fate::Skipped, why);
            let Some(contact) = self.contact().await? else {
                return self.record(slot, skipped(NO_ADDRESS)).await;
            };
            if let Err(why) = self.courier.channel(self.to.service) {
                return self.record(slot, skipped(why)).await;
            }
            let objection =
                contact
                    .rules
                    .objection(notice.kind, &notice.workspace, (self.courier.clock)());
            if let Some(objection) = objection.filter(|_| !notice.test) {
                report = None;
                // This alert will not cover the one before it.
                if noted.is_none() && slot.purpose == Purpose::Alert {
                    self.try_dismiss().await?;
                }
                match objection {
                    Objection::Never(why) => return self.record(slot, skipped(why)).await,
                    Objection::NotYet(why) if noted.replace(why) != Some(why) => {
                        let (slot, now) = (slot.clone(), self.now());
                        let pending = Outcome::new(Fate::Pending, why);
                        self.note(move |db| log::record(db, &slot, &pending, None, now))
                            .await;
                    }
                    Objection::NotYet(_) => {}
                }
                self.pause(CLOCK_CHECK, rules).await;
                continue;
            }
            let fate = match self.try_show(notice, slot, contact, &secrets).await {
                Err(error) if !notice.test => {
                    tracing::warn!(%error, "an alert is held up");
                    self.pause(STORE_RETRY, rules).await;
                    continue;
                }
                tried => tried?,
            };
            if let Some(report) = report.take() {
                // Nobody waits for the tally of an alert that is only being resumed.
                let _ = report.send(fate);
            }
            match retries
                .next()
                .filter(|_| fate == Fate::Unreachable && !notice.test)
            {
                Some(wait) => self.pause(Duration::from_secs(wait), rules).await,
                None => break,
            }
        }
        Ok(())
    }

    /// It fails, having sent nothing, if the store cannot note the attempt.
    async fn try_show(
        &self,
        notice: &Notice,
        slot: &Slot,
        contact: Contact,
        [receipt, token]: &[Secret; 2],
    ) -> Result<Fate> {
        let mut draft = notice.draft.clone().await;
        if self.outdated.is_cancelled() {
            return Ok(Fate::Skipped);
        }
        if contact.rules.private {
            draft = draft.private();
        }
        let mut alert = draft.alert;
        if contact.read_only {
            alert.buttons.actions.clear();
        }
        // Only Web Push hides a message from the service that carries it.
        if self.to.service == Service::WebPush {
            alert.buttons.receipt = Some(receipt.expose().into());
            if !alert.buttons.actions.is_empty() {
                alert.buttons.token = Some(token.expose().into());
                let grant = Grant {
                    pane: self.subject.pane.as_str().into(),
                    device: self.to.owner.clone(),
                    seq: StateSeq(alert.seq),
                    actions: alert.buttons.actions.clone(),
                    allow: draft.allow,
                };
                self.courier.grants.add(token, grant);
            }
        }
        // This is stored first, since the message may arrive even if its reply never does.
        let (ours, pane, now, test) = (
            slot.clone(),
            self.subject.pane.clone(),
            self.now(),
            notice.test,
        );
        let receipt = alert.buttons.receipt.as_ref().map(hash);
        self.write(move |db| {
            if !test {
                let row = params![pane, ours.to.owner, Text(ours.to.service), ours.alert];
                db.execute("REPLACE INTO alerts_showing VALUES (?, ?, ?, ?)", row)?;
            }
            log::record(db, &ours, &Outcome::new(Fate::Pending, ""), receipt, now)
        })
        .await?;

        let outcome = self
            .send(&contact.target, &Message::Alert(Box::new(alert)))
            .await;
        let (fate, slot, now) = (outcome.result, slot.clone(), self.now());
        if !matches!(fate, Fate::Accepted | Fate::Skipped) {
            tracing::warn!(device = contact.name, service = ?self.to.service, "alert not delivered: {}", outcome.detail);
        }
        self.note(move |db| {
            if fate == Fate::Gone {
                roster::forget(db, &contact.target)?;
            }
            log::record(db, &slot, &outcome, None, now)
        })
        .await;
        Ok(fate)
    }

    /// Says whether the matter is closed. A dismiss never drops an address: the next alert will.
    async fn try_dismiss(&self) -> Result<bool> {
        const ROW: &str = "FROM alerts_showing WHERE (pane, owner, service) = (?, ?, ?)";
        let key = || {
            (
                self.subject.pane.clone(),
                self.to.owner.clone(),
                Text(self.to.service),
            )
        };
        let (shown, to) = (key(), self.to.clone());
        let find = move |db: &mut Connection| {
            db.query_row(&format!("SELECT alert {ROW}"), shown, |row| row.get(0))
                .optional()
        };
        let Some(alert) = self.courier.store.run(find).await? else {
            return Ok(true);
        };
        let outcome = match self.contact().await? {
            Some(contact) => {
                self.send(&contact.target, &Message::Dismiss(self.subject.clone()))
                    .await
            }
            None => Outcome::new(Fate::Skipped, NO_ADDRESS),
        };
        let (closed, shown, now) = (outcome.result != Fate::Unreachable, key(), self.now());
        self.note(move |db| {
            if closed {
                db.execute(&format!("DELETE {ROW}"), shown)?;
            }
            log::record(
                db,
                &Slot {
                    alert,
                    to,
                    purpose: Purpose::Dismiss,
                },
                &outcome,
                None,
                now,
            )
        })
        .await;
        Ok(closed)
    }

    async fn send(&self, target: &Target, message: &Message) -> Outcome {
        let channel = match self.courier.channel(self.to.service) {
            Ok(channel) => channel,
            Err(why) => return Outcome::new(Fate::Skipped, why),
        };
        let revoked = async {
            sleep(REVOCATION_CHECK).await;
            while !matches!(self.contact().await, Ok(None)) {
                sleep(REVOCATION_CHECK).await;
            }
        };
        tokio::select! {
            outcome = channel.send(target, message, &self.outdated) => outcome,
            () = revoked => Outcome::new(Fate::Skipped, NO_ADDRESS),
        }
    }

    async fn pause(&self, longest: Duration, rules: &mut watch::Receiver<()>) {
        tokio::select! {
            () = sleep(longest) => {}
            _ = rules.changed() => {}
            () = self.outdated.cancelled() => {}
        }
    }

    async fn contact(&self) -> Result<Option<Contact>> {
        let to = self.to.clone();
        self.courier
            .store
            .run(move |db| roster::contact(db, &to))
            .await
    }

    async fn progress(&self, slot: &Slot) -> Result<Option<(Fate, i64)>> {
        let slot = slot.clone();
        self.courier
            .store
            .run(move |db| log::progress(db, &slot))
            .await
    }

    async fn record(&self, slot: &Slot, outcome: Outcome) -> Result<()> {
        let (slot, now) = (slot.clone(), self.now());
        self.write(move |db| log::record(db, &slot, &outcome, None, now))
            .await
    }

    /// Writes what the errand can go on without, so that a full disk does not end its retries.
    async fn note(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static) {
        if let Err(error) = self.write(work).await {
            tracing::warn!(%error, "a push was not recorded");
        }
    }

    async fn write(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static,
    ) -> Result<()> {
        let written = self.courier.store.run(|db| {
            let tx = db.transaction()?;
            work(&tx)?;
            tx.commit()
        });
        written.await
    }

    fn now(&self) -> i64 {
        (self.courier.clock)().as_millisecond()
    }
}
