//! Starting on what the Go bridge left in its data directory.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use gothalo_testkit::push::MockPush;
use gothalo_testkit::{Phone, Program};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Serving, assert_has, program};

const PIXEL: &str = "5f1c0d9e8a7b6c5d4e3f2a1b0c9d8e7f5f1c0d9e8a7b6c5d4e3f2a1b0c9d8e7f";
const TABLET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const DEVICES: &str = ".gothalo/devices.json";

fn devices() -> Value {
    json!([
        { "id": "0c5e91ab", "name": "Pixel", "bearer": PIXEL, "fcm_token": "pixel:test-only",
          "paired_at": "2026-03-04T09:15:02.123456789+01:00", "last_seen": "2026-03-05T18:00:41.5Z" },
        { "id": "77aa01ff", "name": "Tab\u{1b}[2Jlet", "bearer": TABLET, "fcm_token": "",
          "paired_at": "2026-03-06T00:00:00Z", "last_seen": "0001-01-01T00:00:00Z" },
        { "id": "9d9d9d9d", "name": "web", "bearer": "", "fcm_token": "",
          "paired_at": "2026-01-01T00:00:00-08:00", "last_seen": "0001-01-01T00:00:00Z" },
    ])
}

async fn status_for(bridge: &Serving, token: &str) -> u16 {
    Phone::new(&bridge.addr, token).get("/info").await.status
}

fn remove(program: &Program, name: &str) {
    fs::remove_file(program.home.path().join(".gothalo").join(name)).unwrap();
}

#[tokio::test]
async fn phones_history_and_identity_carry_over_and_the_files_stay_as_they_were() {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_millis();
    let timeline = json!([
        { "ts": now - 80 * 3_600_000, "pane": "w1:p1", "to": "idle", "title": null },
        { "ts": now - 9000, "pane": "w1:p1", "to": "working" },
        { "ts": now - 2000, "pane": "lab/w2:p1", "agent": "claude", "session": "lab", "workspace": "lab/w2",
          "title": "Fix cache", "from": "working", "to": "blocked", "prev_ms": 7000 },
    ]);
    let as_go: fn(&Value) -> String = |value| format!("{value:#}");
    let on_windows = |value: &Value| format!("\u{feff}{value:#}\n\n").replace('\n', "\r\n");
    for saved in [as_go, on_windows] {
        let (program, mock) = (crate::program(), MockPush::start().await);
        let dir = program.home.path().join(".gothalo");
        let config = json!({
            "data_dir": dir, "admin_token": "go-admin", "server_id": "3fa94c0e7b12d865", "server_name": "build-box",
            "transport": { "mode": "direct", "addr": "127.0.0.1:0", "public_url": "", "allowed_origins": null },
            "push": { "service_account_path": dir.join("serviceAccount.json"), "project_id": "", "fcm_url": mock.origin() },
        });
        let files = [
            ("config", &config),
            ("devices", &devices()),
            ("timeline", &timeline),
            ("serviceAccount", &mock.service_account()),
        ]
        .map(|(name, value)| {
            let text = saved(value);
            (
                program.home.write(&format!(".gothalo/{name}.json"), &text),
                text,
            )
        });

        let mut bridge = Serving::start(&program, &[]).await;
        let admin = Phone::new(&bridge.addr, "go-admin");
        let listed = admin.get("/admin/devices").await.json();
        let brief = |n: usize| {
            ["name", "paired_at", "last_seen"].map(|key| listed["devices"][n][key].as_str())
        };
        assert_eq!(
            brief(0),
            [Some("Tab [2Jlet"), Some("2026-03-06T00:00:00Z"), None]
        );
        let pixel = [
            "Pixel",
            "2026-03-04T08:15:02.123Z",
            "2026-03-05T18:00:41.5Z",
        ];
        assert_eq!(brief(1), pixel.map(Some));
        assert_eq!(
            Phone::new(&bridge.addr, "")
                .get("/info?token=")
                .await
                .status,
            401
        );
        admin.post("/testpush", json!({})).await.json();
        mock.nth("pixel:test-only", 0).await;
        let log = bridge.log();
        assert!(!log.contains("warning") && !log.contains(PIXEL), "{log}");

        // A second start adds nothing.
        bridge.stop(Signal::TERM).await;
        let bridge = Serving::start(&program, &[]).await;
        let phone = Phone::new(&bridge.addr, PIXEL);
        assert_eq!(
            phone.get("/info").await.json()["server_id"],
            "3fa94c0e7b12d865"
        );
        let mut earlier = timeline[1].clone();
        earlier["session"] = "default".into();
        assert_eq!(
            phone.get("/timeline").await.json()["entries"],
            json!([timeline[2], earlier])
        );
        for (path, text) in files {
            assert_eq!(fs::read_to_string(path).unwrap(), text);
        }
    }
}

#[tokio::test]
async fn a_revoked_device_stays_revoked_even_if_the_note_or_the_store_is_lost() {
    let program = program();
    program.home.write(DEVICES, devices().to_string());
    let mut bridge = Serving::start(&program, &[]).await;
    program.stdout(&["devices", "revoke", "0c5e91ab"]).await;
    for (lost, tablet) in [
        (None, 200),
        (Some("devices.json.imported"), 200),
        (Some("gothalo.db"), 401),
    ] {
        bridge.stop(Signal::TERM).await;
        lost.inspect(|name| remove(&program, name));
        bridge = Serving::start(&program, &[]).await;
        assert_eq!(status_for(&bridge, PIXEL).await, 401, "{lost:?}");
        assert_eq!(status_for(&bridge, TABLET).await, tablet, "{lost:?}");
    }
    assert_has(&bridge.log(), &["an earlier store took in"]);
}

#[tokio::test]
async fn a_malformed_list_names_its_line_and_is_taken_in_once_it_is_mended() {
    let program = program();
    let good = format!("{:#}", devices());
    for (bad, line) in [
        (String::new(), "it is empty"),
        (good.replacen("\"Pixel\",", "\"Pixel\"", 1), "line 5"),
        (good.replace("2026-03-06T00:00:00Z", "yesterday"), "line 15"),
        (
            good.replacen("\"bearer\"", "\"token\"", 1),
            "`bearer` at line 9",
        ),
    ] {
        program.home.write(DEVICES, &bad);
        let said = program.failure(&["serve"]).await;
        assert_has(&said, &["error: cannot take in", "devices.json", line]);
        assert!(!said.contains(PIXEL));
    }
    program.home.write(DEVICES, good);
    program
        .home
        .write(".gothalo/timeline.json", "[\n{\"ts\":1,");
    let bridge = Serving::start(&program, &[]).await;
    assert_has(&bridge.log(), &["timeline.json: EOF", "line 2"]);
    assert_eq!(status_for(&bridge, PIXEL).await, 200);
    assert_eq!(
        bridge.admin().get("/timeline").await.json()["entries"],
        json!([])
    );
}

#[tokio::test]
async fn every_variable_of_the_go_bridge_beats_the_file() {
    let mut program = program();
    let file = json!({
        "admin_token": "from-file", "server_name": "from-file",
        "transport": { "addr": "nowhere", "public_url": "https://file.example", "allowed_origins": ["https://file.example"] },
    });
    program.home.write("named.json", file.to_string());
    program.home.write(
        "elsewhere/config.json",
        r#"{"server_id": "3fa94c0e7b12d865"}"#,
    );
    for (name, value) in [
        ("GOTHALO_DIR", "elsewhere"),
        ("GOTHALO_SERVER_NAME", "from-env"),
        ("GOTHALO_MODE", "relay"),
        ("GOTHALO_PUBLIC_URL", "HTTPS://env.example/"),
        (
            "GOTHALO_ALLOWED_ORIGINS",
            "https://a.example, https://b.example/",
        ),
        ("GOTHALO_ALLOWED_HOSTS", "a.example, b.example"),
        ("WATCHER", "poll"),
        // This keeps the built-in host, which a test would have to stop, from being started there.
        ("HERDR_SOCK", "absent.sock"),
    ] {
        program.home.env.set(name, value);
    }
    let bridge = Serving::start(&program, &["--config", "named.json"]).await;
    assert_has(
        &bridge.log(),
        &[r#"is "relay", but there is only "direct""#],
    );
    let admin = bridge.admin();
    let info = admin.get("/info").await.json();
    assert_eq!(
        [&info["server_name"], &info["server_id"]],
        ["from-env", "3fa94c0e7b12d865"]
    );
    let code = admin.post("/admin/pairing", json!({})).await.json();
    assert_eq!(code["url"], "https://env.example");
    for (origin, echoed) in [("https://b.example", true), ("https://file.example", false)] {
        let reply = admin
            .request("GET", "/info", &[("origin", origin)], "")
            .await;
        assert_eq!(
            reply.header("access-control-allow-origin") == origin,
            echoed
        );
    }
    for (host, served) in [("b.example", true), ("file.example", false)] {
        let reply = admin.request("GET", "/info", &[("host", host)], "").await;
        assert_eq!(reply.status == 200, served, "{reply:?}");
    }
    assert_eq!(status_for(&bridge, "from-file").await, 401);
    assert!(!program.home.path().join(".gothalo").exists());
}

#[tokio::test]
async fn an_unknown_key_gets_its_line_and_the_nearest_and_letter_case_does_not_matter() {
    let program = program();
    let text = r#"{
        "Server_Name": "build-box", "SERVER_ID": "",
        "server_nmae": "x",
        "public_url": "x",
        "transport": {"allowed-origins": [], "token": "x"},
        "push": {"projectId": "x"},
        "colour": "x"
    }"#;
    let file = program.home.write(".gothalo/config.json", text);
    let bridge = Serving::start(&program, &[]).await;
    let prefix = format!("warning: {}, ", file.display());
    let log = bridge.log().replace(" is unknown and ignored", "");
    assert_eq!(
        log.lines()
            .filter_map(|line| line.strip_prefix(&prefix))
            .collect::<Vec<_>>(),
        [
            r#"line 3: the key "server_nmae"; did you mean "server_name"?"#,
            r#"line 4: the key "public_url"; did you mean "public_url" inside "transport"?"#,
            r#"line 5: the key "allowed-origins"; did you mean "allowed_origins"?"#,
            r#"line 5: the key "token"; did you mean "admin_token" at the top level?"#,
            r#"line 6: the key "projectId"; did you mean "project_id"?"#,
            r#"line 7: the key "colour""#,
        ]
    );
    let info = bridge.admin().get("/info").await.json();
    let saved: Value = fs::read_to_string(file).unwrap().parse().unwrap();
    assert_eq!(info["server_name"], "build-box");
    assert_eq!(
        [&saved["SERVER_ID"], &saved["server_id"]],
        [&info["server_id"], &Value::Null]
    );
}

#[tokio::test]
async fn saving_the_servers_id_leaves_the_rest_of_the_text_with_a_repeated_section() {
    let program = program();
    let own = r#"{
	"transport": {"public_url": "https://box.example"},
	"transport": {"allowed_hosts": ["other.example"]}"#;
    let file = program
        .home
        .write(".gothalo/config.json", format!("{own}\n}}\n"));
    let bridge = Serving::start(&program, &[]).await;
    assert_has(&bridge.log(), &["line 3: transport is there again"]);
    let id = &bridge.admin().get("/info").await.json()["server_id"];
    let saved = fs::read_to_string(file).unwrap();
    assert_eq!(saved, format!("{own},\n\t\"server_id\": {id}\n}}\n"));
}

#[tokio::test]
async fn a_value_that_cannot_work_is_named_and_never_quoted() {
    let program = program();
    let deep = "[".repeat(100_000);
    for (text, complaint) in [
        (
            "{\n\"admin_token\": 8675309}".as_bytes(),
            "line 2: admin_token must be text",
        ),
        (
            b"{\"push\": {\n\n\"keep_awake\": \"8675309\"\n}}",
            "line 3: push.keep_awake must be true or false",
        ),
        (
            br#"{"transport": {"allowed_origins": "8675309"}}"#,
            "transport.allowed_origins must be a list",
        ),
        (br#"["8675309"]"#, "the file must be an object"),
        (
            br#"{"transport": {"public_url": "box.example:5338"}}"#,
            "needs http:// or https://",
        ),
        (
            br#"{"transport": {"public_url": "https://me:8675309@box.example"}}"#,
            "no user name",
        ),
        (b"\xff\xfe{\0}\0", "save it as UTF-8"),
        (
            b"{\n  // the office\n}",
            "line 2 column 3; JSON takes no comments",
        ),
        (deep.as_bytes(), "recursion limit"),
    ] {
        program.home.write(".gothalo/config.json", text);
        let said = program.failure(&["serve"]).await;
        assert!(
            said.contains(complaint) && !said.contains("8675309"),
            "{said}"
        );
    }
}
