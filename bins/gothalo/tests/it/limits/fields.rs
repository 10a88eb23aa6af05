//! The fields of the bridge's requests: at each limit, just past it and far past it.

use gothalo_testkit::Phone;
use serde_json::{Value, json};

use super::{Bridge, KIB, MIB, assert_says, text};

/// As much as a body has room for.
const FAR: usize = 1_000_000;

/// The route; the body with a field of some size; the limit; a size far past it; the status at the
/// limit, where a later check may still object; and the refusal.
type Field = (
    &'static str,
    fn(usize) -> Value,
    usize,
    usize,
    u16,
    (u16, &'static str),
);

#[rustfmt::skip]
const FIELDS: &[Field] = &[
    ("/send", |n| json!({"pane": "w1:p1", "text": text(n)}), 256 * KIB, FAR, 200, (413, "over 256 KiB")),
    ("/answer", |n| json!({"pane": "w1:p1", "prompt_id": "1", "text": text(n)}), 256 * KIB, FAR, 200, (413, "over 256 KiB")),
    ("/agent/start", |n| json!({"kind": "none", "pane_id": "w1:p1", "prompt": text(n)}), 256 * KIB, FAR, 400, (413, "over 256 KiB")),
    ("/agent/restart", |n| json!({"pane_id": "w9:p9", "prompt": text(n)}), 256 * KIB, FAR, 404, (413, "over 256 KiB")),
    ("/pane/new", |n| json!({"workspace_id": "w1", "command": format!(": {}", text(n - 2))}), 4000, FAR, 200, (413, "over 4000 bytes")),
    ("/pair", |n| json!({"code": "00000000", "device_name": text(n)}), 200, FAR, 403, (400, "over 200 characters")),
    ("/register-token", |n| json!({"token": text(n)}), 4096, FAR, 200, (400, "over 4096 bytes")),
    ("/webpush/subscribe", subscription, 4096, FAR, 400, (400, "over 4096 bytes")),
    ("/alerts/rules", |n| json!({"muted_workspaces": vec!["w"; n]}), 1000, FAR / 4, 200, (400, "up to 1000 workspace ids")),
    ("/alerts/rules", |n| json!({"muted_workspaces": [text(n)]}), 256, FAR, 200, (400, "up to 256 bytes")),
    ("/alerts/rules", |n| json!({"remind_after_s": n}), 604_800, 1 << 31, 200, (400, "from 1 to 604800")),
];

/// At a service that is not allowed, so that nothing can be sent to it.
fn subscription(bytes: usize) -> Value {
    let origin = "https://push.invalid/";
    let endpoint = format!("{origin}{}", text(bytes - origin.len()));
    json!({"endpoint": endpoint, "keys": {"p256dh": "", "auth": ""}})
}

#[tokio::test]
async fn a_field_is_taken_at_its_limit_and_refused_past_it() {
    let bridge = Bridge::start().await;
    let (phone, backend) = (&bridge.daemon.phone, &bridge.daemon.backend);
    let pane = backend.shell(None).await;
    let sink = "stty raw -echo; echo $((6 * 7)) ready; cat >/dev/null";
    backend.run(&pane, sink).await;
    backend.wait_for(&pane, "42 ready").await;
    for &(path, body, limit, far, at_limit, (status, sentence)) in FIELDS {
        let case = async {
            let reply = phone.post(path, body(limit)).await;
            assert_eq!(reply.status, at_limit, "{path}: {}", reply.text);
            assert!(!reply.text.contains(sentence), "{path}: {}", reply.text);
            for size in [limit + 1, far] {
                let reply = phone.post(path, body(size)).await;
                assert_eq!(reply.error().0, status, "{path}: {}", reply.text);
                assert_says(&reply.text, sentence);
            }
        };
        bridge.case(&format!("{path} at {limit}"), case).await;
    }
}

#[tokio::test]
async fn an_idempotency_key_may_have_255_characters() {
    let bridge = Bridge::start().await;
    let post = async |length| {
        let (phone, key) = (&bridge.daemon.phone, text(length));
        let header = [("idempotency-key", key.as_str())];
        phone.request("POST", "/alerts/rules", &header, "{}").await
    };
    post(255).await.json();
    for length in [256, 60 * KIB] {
        let reply = bridge.case("a long key", post(length)).await;
        let refusal = (400, "Idempotency-Key must be 1 to 255 characters");
        assert_eq!(reply.error(), refusal);
    }
}

#[tokio::test]
async fn a_body_may_be_one_mebibyte_of_any_shape() {
    let bridge = Bridge::start().await;
    let phone = &bridge.daemon.phone;
    let padded = |bytes: usize| format!("{{}}{}", " ".repeat(bytes - 2));
    let nested = format!(r#"{{"pane":"w1:p1","params":{}"#, "[".repeat(FAR));
    let crowded = format!(r#"{{"pane":"w9:p9","x":[{}0]}}"#, "0,".repeat(FAR / 2));
    let named = json!({ "pane": text(FAR), "key": "up" }).to_string();
    for (name, path, body, status, sentence) in [
        ("full", "/alerts/rules", padded(MIB), 200, "kinds"),
        ("over", "/alerts/rules", padded(MIB + 1), 413, "over 1 MiB"),
        ("nested", "/herdr", nested.clone(), 400, "recursion limit"),
        ("nested", "/send", nested, 400, "recursion limit"),
        ("crowded", "/send", crowded, 502, "w9:p9"),
        ("a long name", "/send", named, 502, "aaa"),
    ] {
        let post = phone.request("POST", path, &[], body);
        let reply = bridge.case(name, post).await;
        assert_eq!(reply.status, status, "{name}: {}", reply.text);
        assert_says(&reply.text, sentence);
        assert!(reply.text.chars().count() <= 400, "{name}");
    }
}

#[tokio::test]
async fn the_newest_64_pairing_codes_work() {
    let bridge = Bridge::start().await;
    let config = bridge
        .daemon
        .program
        .home
        .path()
        .join(".gothalo/config.json");
    let config: Value = std::fs::read_to_string(config).unwrap().parse().unwrap();
    let token = config["admin_token"].as_str().unwrap();
    let admin = Phone::new(&bridge.daemon.phone.addr, token);
    let mut codes = Vec::new();
    for _ in 0..65 {
        codes.push(admin.post("/admin/pairing", json!({})).await.json()["code"].take());
    }
    for (code, status) in codes.iter().zip([403, 200]) {
        let reply = admin.post("/pair", json!({ "code": code })).await;
        assert_eq!(reply.status, status, "{}", reply.text);
    }
}
