//! What a client can ask about alerts: its rules, the log, and a test.

use futures_util::FutureExt;
use rusqlite::params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compose::Draft;
use super::courier::Notice;
use super::log::{self, About};
use super::policy::Verdict;
use super::{Decision, Delivery, LogEntry, Rules, roster};
use crate::clock::unix_ms;
use crate::push::Kind;
use crate::secret::hash;
use crate::{Bridge, Caller, ErrorKind, PaneRef, Result, Secret, StateSeq};

/// Entries in one reading of the log.
const MOST_ENTRIES: u32 = 500;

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
}
