//! The courier on a paused clock, over a real store. The clock starts at noon UTC.

use async_trait::async_trait;
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::*;
use crate::alerts::log::{self, About};
use crate::alerts::policy::Verdict;
use crate::alerts::{Decision, roster};
use crate::push::{Message, Outcome, Target};

const NOON: i64 = 1_800_014_400_000;
const PANE: &str = "w1:p1";

/// A service that notes each message as `<second> <token> <what>`.
struct Post {
    start: Instant,
    seen: Mutex<Vec<String>>,
    /// The service is out of reach until this second.
    down_until: Mutex<u64>,
}

#[async_trait]
impl Channel for Post {
    fn service(&self) -> Service {
        Service::Fcm
    }

    async fn send(&self, target: &Target, message: &Message, _: &CancellationToken) -> Outcome {
        let Target::Fcm(token) = target else {
            panic!("not a token")
        };
        if token == "slow" && matches!(message, Message::Alert(_)) {
            sleep(Duration::from_secs(14)).await;
        }
        let second = self.start.elapsed().as_secs();
        if second < *self.down_until.lock() {
            return Outcome::new(Fate::Unreachable, "down");
        }
        let what = match message {
            Message::Alert(alert) => &alert.body,
            Message::Dismiss(_) => "dismiss",
        };
        self.seen.lock().push(format!("{second} {token} {what}"));
        Outcome::new(Fate::Accepted, "")
    }
}

struct Scene {
    courier: Arc<Courier>,
    post: Arc<Post>,
    store: Store,
    _dir: tempfile::TempDir,
}

impl Scene {
    /// Each device's token is its id.
    async fn new(devices: &[(&'static str, Value)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path().into()).await.unwrap();
        let post = Arc::new(Post {
            start: Instant::now(),
            seen: Mutex::default(),
            down_until: Mutex::default(),
        });
        let scene = Self {
            courier: Self::courier(&post, &store),
            post,
            store,
            _dir: dir,
        };
        for (id, rules) in devices.iter().cloned() {
            scene
                .run(move |db| {
                    db.execute(
                        "INSERT INTO devices (id, name, bearer_hash, paired_at)
                         VALUES (?1, ?1, CAST(?1 AS BLOB), 0)",
                        [id],
                    )?;
                    roster::register(db, id, &Target::Fcm(id.into()))
                })
                .await;
            scene.set_rules(id, rules).await;
        }
        scene
    }

    fn courier(post: &Arc<Post>, store: &Store) -> Arc<Courier> {
        let config = AlertsConfig {
            channels: vec![post.clone()],
            ..AlertsConfig::default()
        };
        let start = post.start;
        let clock =
            move || Timestamp::from_millisecond(NOON + start.elapsed().as_millis() as i64).unwrap();
        Arc::new(Courier::new(config, store.clone(), Box::new(clock)))
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut rusqlite::Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> T {
        self.store.run(work).await.unwrap()
    }

    async fn set_rules(&self, id: &'static str, rules: Value) {
        self.run(move |db| roster::set_rules(db, id, &serde_json::from_value(rules).unwrap()))
            .await;
        self.courier.rules_changed.send_replace(());
    }

    async fn raise(&self, kind: Kind) -> impl Future<Output = Tally> + use<> {
        let about = About {
            pane: PANE.into(),
            agent: String::new(),
            title: String::new(),
        };
        let verdict = Verdict {
            from: None,
            to: String::new(),
            decision: Decision::Alerted,
            reason: String::new(),
        };
        self.run(move |db| log::decide(db, &about, &verdict, false, NOON))
            .await;
        self.deliver(kind).await
    }

    async fn deliver(&self, kind: Kind) -> impl Future<Output = Tally> + use<> {
        let id = self
            .run(|db| log::outstanding(db, &PANE.into()))
            .await
            .unwrap();
        let draft = std::future::ready(Draft::new(subject(), kind, "", ""))
            .boxed()
            .shared();
        let notice = Notice {
            id,
            subject: subject(),
            kind,
            workspace: "w1".into(),
            test: false,
            draft,
        };
        self.courier
            .deliver(notice, self.run(move |db| log::recipients(db, id)).await)
    }

    async fn resolve(&self) {
        self.run(|db| log::end(db, &PANE.into(), "answered", NOON))
            .await;
        self.courier.dismiss(subject()).await.unwrap();
    }

    async fn restart(&mut self) {
        self.courier.stop().await;
        self.courier = Self::courier(&self.post, &self.store);
        self.courier.resume("desk").await.unwrap();
    }

    /// What was sent in the next `seconds`, and since the last call.
    async fn after(&self, seconds: u64) -> Vec<String> {
        sleep(Duration::from_secs(seconds)).await;
        std::mem::take(&mut self.post.seen.lock())
    }

    async fn details(&self) -> Vec<String> {
        let entry = self.run(|db| log::entries(db, None, 1)).await.remove(0);
        entry
            .deliveries
            .into_iter()
            .map(|delivery| delivery.outcome.detail)
            .collect()
    }
}

fn subject() -> Subject {
    Subject {
        server_id: "desk".into(),
        pane: PANE.into(),
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_device_delays_no_other_and_its_dismiss_waits_its_turn() {
    let scene = Scene::new(&[("slow", json!({})), ("quick", json!({}))]).await;
    assert_eq!(
        scene.raise(Kind::Blocked).await.await,
        Tally {
            tried: 2,
            accepted: 1
        }
    );
    scene.resolve().await;
    assert_eq!(
        scene.after(60).await,
        [
            "0 quick Needs you",
            "6 quick dismiss",
            "14 slow Needs you",
            "14 slow dismiss"
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn an_alert_and_a_dismiss_outlast_a_store_that_cannot_write() {
    let scene = Scene::new(&[("a", json!({}))]).await;
    let refuse_writes = async |on: bool| {
        scene
            .run(move |db| db.pragma_update(None, "query_only", on))
            .await
    };
    *scene.post.down_until.lock() = 3;
    scene.raise(Kind::Blocked).await.await;
    refuse_writes(true).await;
    assert_eq!(scene.after(12).await, [""; 0]);
    refuse_writes(false).await;
    assert_eq!(scene.after(8).await, ["15 a Needs you"]);

    *scene.post.down_until.lock() = 30;
    scene.resolve().await;
    refuse_writes(true).await;
    assert_eq!(scene.after(60).await, ["40 a dismiss"]);
}

#[tokio::test(start_paused = true)]
async fn a_filtered_device_gets_neither_the_alert_nor_its_dismiss() {
    let scene = Scene::new(&[
        ("a", json!({"kinds": ["done"]})),
        ("b", json!({"muted_workspaces": ["w1"]})),
    ])
    .await;
    assert_eq!(scene.raise(Kind::Blocked).await.await, Tally::default());
    assert_eq!(scene.after(5).await, [""; 0]);
    scene.resolve().await;
    assert_eq!(scene.after(60).await, [""; 0]);
    assert_eq!(
        scene.details().await,
        ["this kind of alert is turned off", "the workspace is muted"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_alert_whose_successor_is_filtered_is_taken_down() {
    let scene = Scene::new(&[("a", json!({"kinds": ["blocked"]}))]).await;
    scene.raise(Kind::Blocked).await.await;
    scene.raise(Kind::Done).await.await;
    assert_eq!(scene.after(60).await, ["0 a Needs you", "0 a dismiss"]);
}

#[tokio::test(start_paused = true)]
async fn an_alert_waits_out_quiet_time_if_it_lasts() {
    let hours = json!({"quiet_hours": {"from": "11:00", "to": "12:10", "time_zone": "UTC"}});
    let snooze = |seconds: i64| json!({"snooze_until": NOON + seconds * 1000});
    let scene = Scene::new(&[
        ("a", hours),
        ("b", snooze(60)),
        ("c", snooze(9000)),
        ("d", snooze(9000)),
    ])
    .await;
    scene.raise(Kind::Blocked).await.await;
    assert_eq!(
        scene.after(700).await,
        ["60 b Needs you", "600 a Needs you"]
    );
    scene.set_rules("c", json!({})).await;
    assert_eq!(scene.after(1).await, ["700 c Needs you"]);
    scene.resolve().await;
    assert_eq!(scene.after(20_000).await.len(), 3);
    assert_eq!(scene.details().await[3], "snoozed; the alert ended first");
}

#[tokio::test(start_paused = true)]
async fn there_is_one_reminder_across_restarts_and_none_for_done() {
    let mut scene = Scene::new(&[("a", json!({"remind_after_s": 300}))]).await;
    scene.raise(Kind::Blocked).await.await;
    for sent in [&["0 a Needs you"][..], &["300 a Needs you"], &[], &[]] {
        assert_eq!(scene.after(200).await, sent);
        scene.restart().await;
        scene.deliver(Kind::Blocked).await.await;
    }
    scene.raise(Kind::Done).await.await;
    assert_eq!(scene.after(9000).await, ["800 a Finished"]);
}

#[tokio::test(start_paused = true)]
async fn an_outage_delays_an_alert_and_a_dismiss_and_a_restart_loses_neither() {
    let mut scene = Scene::new(&[("a", json!({}))]).await;
    *scene.post.down_until.lock() = 40;
    scene.raise(Kind::Blocked).await.await;
    assert_eq!(scene.after(100).await, ["50 a Needs you"]);

    *scene.post.down_until.lock() = 103;
    scene.raise(Kind::Done).await.await;
    scene.restart().await;
    scene.deliver(Kind::Done).await.await;
    assert_eq!(scene.after(100).await, ["105 a Finished"]);

    *scene.post.down_until.lock() = 210;
    scene.resolve().await;
    assert_eq!(scene.after(11).await, [""; 0]);
    scene.restart().await;
    assert_eq!(scene.after(9000).await, ["211 a dismiss"]);
}

#[tokio::test(start_paused = true)]
async fn an_alert_and_a_dismiss_are_each_still_tried_after_an_hour() {
    let scene = Scene::new(&[("a", json!({}))]).await;
    *scene.post.down_until.lock() = 3600;
    scene.raise(Kind::Blocked).await.await;
    assert_eq!(scene.after(5000).await, ["4130 a Needs you"]);

    *scene.post.down_until.lock() = 5000 + 3600;
    scene.resolve().await;
    assert_eq!(scene.after(5000).await, ["9130 a dismiss"]);
}

#[tokio::test(start_paused = true)]
async fn a_revoked_device_gets_nothing_that_was_still_waiting() {
    let scene = Scene::new(&[
        ("slow", json!({})),
        ("b", json!({"snooze_until": NOON + 60_000})),
    ])
    .await;
    scene.raise(Kind::Blocked).await.await;
    scene.run(|db| db.execute("DELETE FROM devices", [])).await;
    assert_eq!(scene.after(600).await, [""; 0]);
}
