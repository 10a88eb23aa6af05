//! `pair --read-only --expires`, `gothalo audit`, and what the log never holds.

use gothalo_testkit::{Daemon, Phone};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::program;

async fn pair(daemon: &Daemon, args: &[&str], name: &str) -> (Value, Phone) {
    let printed = daemon.program.stdout(&[&["pair"], args].concat()).await;
    let payload: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    let phone = Phone::redeem(&daemon.phone.addr, payload["code"].as_str().unwrap(), name).await;
    (payload, phone)
}

async fn listing(daemon: &Daemon, args: &[&str]) -> Value {
    let printed = daemon.program.stdout(&[args, &["--json"]].concat()).await;
    serde_json::from_str(&printed).unwrap()
}

#[tokio::test]
async fn a_device_is_paired_on_terms_and_its_deeds_are_listed() {
    let daemon = Daemon::start(program()).await;
    let terms = ["--read-only", "--expires", "1D"];
    let (payload, wall) = pair(&daemon, &terms, "Wall").await;
    let keys: Vec<_> = payload.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["url", "code"]);
    let device = listing(&daemon, &["devices", "list"]).await["devices"][0].take();
    let [from, to] =
        ["paired_at", "expires_at"].map(|it| device[it].as_str().unwrap().split_once('T').unwrap());
    assert!(from.0 < to.0 && from.1 == to.1, "{device}");
    let table = daemon.program.stdout(&["devices", "list"]).await;
    assert!(
        table.contains(&format!("read-only, until {}", &to.0[..3])),
        "{table}"
    );

    let shell = daemon.backend.shell(None).await;
    let send = json!({ "pane": shell, "text": "typed" });
    assert_eq!(wall.post("/send", send.clone()).await.status, 403);
    daemon.phone.post("/send", send).await.json();
    let escape = json!({ "agent": "a&b\u{1b}[2J" });
    daemon.phone.post("/approve", escape).await.json();

    let table = daemon.program.stdout(&["audit", "-n", "3"]).await;
    let rows = table.lines().skip(1);
    let rows = rows.map(|row| row.split_whitespace().skip(2).collect::<Vec<_>>().join(" "));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            format!("{} Wall send denied", wall.id),
            format!("{} Test phone send {shell} done", daemon.phone.id),
            format!("{} Test phone approve a&b [2J refused", daemon.phone.id),
        ]
    );
    for (filter, value, actions) in [
        ("--pane", shell.as_str(), json!(["send"])),
        ("--pane", "a&b\u{1b}[2J", json!(["approve"])),
        ("--device", &wall.id, json!(["send", "pair"])),
    ] {
        let log = listing(&daemon, &["audit", filter, value]).await;
        let entries = log["entries"].as_array().unwrap().iter();
        assert_eq!(
            entries.map(|it| it["action"].clone()).collect::<Value>(),
            actions
        );
    }
}

#[tokio::test]
async fn a_time_that_is_not_understood_is_refused() {
    let program = program();
    for time in ["7", "0s", "-1h", "soon", "1mo", "99999999d"] {
        let output = program
            .output(&["pair", &format!("--expires={time}")])
            .await;
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && said.contains("such as 90m"),
            "{time}: {said}"
        );
    }
}

#[tokio::test]
async fn no_token_reaches_the_log() {
    let mut daemon = Daemon::start(program()).await;
    let (payload, phone) = pair(&daemon, &[], "Tablet").await;
    let config = std::fs::read(daemon.program.home.path().join(".gothalo/config.json")).unwrap();
    let config: Value = serde_json::from_slice(&config).unwrap();
    let tokens = [&payload["code"], &config["admin_token"]].map(|it| it.as_str().unwrap());
    let tokens = [tokens[0], tokens[1], &phone.token, "a-wrong-token"];
    // This makes one route fail with a 500, which is logged.
    daemon.program.home.write(".gothalo/firebase-web.json", "{");
    let stranger = Phone::new(&phone.addr, "");
    for token in tokens {
        let holder = Phone::new(&phone.addr, token);
        for path in [
            "/snapshot",
            "/attach",
            "/admin/devices",
            "/firebase-config",
            "/nowhere",
        ] {
            holder.get(path).await;
            stranger
                .get(&format!("{path}?pane=w9:p9&token={token}"))
                .await;
        }
        let _ = holder.socket("/events").await;
        holder
            .post("/pair", json!({ "code": token, "fcm_token": token }))
            .await;
        holder
            .post("/register-token", json!({ "token": token }))
            .await;
    }
    daemon.stop(Signal::TERM).await;
    let log = daemon.log();
    assert!(log.contains("a request failed"), "{log}");
    assert!(tokens.iter().all(|token| !log.contains(token)), "{log}");
}
