//! `/pane/new` and `/pane/close`.

use gothalo_testkit::{Home, TestBridge, eventually};
use serde_json::json;

use super::pane_count;

#[tokio::test]
async fn a_pane_is_made_unfocused_seen_at_once_and_closed() {
    let mut bridge = TestBridge::start().await;
    let lab = bridge.add_session("lab").await;
    let first = lab.shell(None).await;
    let dir = bridge
        .home
        .write("a dir/file", "")
        .parent()
        .unwrap()
        .to_owned();
    let mut events = bridge.phone.events().await;

    let split = bridge.phone.post("/pane/new", json!({ "split_from": first, "workspace_id": "lab/w9", "direction": "right", "cwd": dir })).await.json();
    assert_eq!(
        split,
        json!({ "pane_id": "lab/w1:p2", "tab_id": "lab/w1:t1", "workspace_id": "lab/w1" })
    );
    let row = &bridge.phone.snapshot().await["panes"][1];
    assert_eq!(
        (&row["pane_id"], &row["focused"], &row["cwd"]),
        (&split["pane_id"], &json!(false), &json!(dir))
    );
    assert_eq!(
        events
            .until(|f| f["source"] == "gothalo" && f["type"] == "pane_created")
            .await
            .pop()
            .unwrap()["payload"],
        split
    );

    let tab = bridge
        .phone
        .post(
            "/pane/new",
            json!({ "workspace_id": "lab/w1", "label": "logs", "split_from": "" }),
        )
        .await
        .json();
    assert_eq!(
        [
            &tab["tab_id"],
            &bridge.phone.snapshot().await["tabs"][1]["label"]
        ],
        ["lab/w1:t2", "logs"]
    );

    let close = json!({ "pane_id": tab["pane_id"] });
    assert_eq!(
        bridge.phone.post("/pane/close", close.clone()).await.json(),
        json!({ "closed": true, "pane_id": "lab/w1:p3" })
    );
    assert_eq!(
        bridge.phone.snapshot().await["tabs"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        events
            .until(|f| f["source"] == "gothalo" && f["type"] == "pane_closed")
            .await
            .pop()
            .unwrap()["payload"],
        close
    );
    assert_eq!(bridge.phone.post("/pane/close", close).await.error().0, 404);
}

#[tokio::test]
async fn a_bad_request_makes_no_pane() {
    let bridge = TestBridge::start().await;
    bridge.backend.shell(None).await;
    let (home, file) = (bridge.home.path().display(), bridge.home.write("file", ""));
    let in_dir = |cwd: String| json!({ "workspace_id": "w1", "cwd": cwd });
    for (body, status, cause) in [
        (json!({}), 400, "want split_from or workspace_id"),
        (
            json!({ "split_from": "w1:p1", "direction": "up" }),
            400,
            "unknown variant `up`",
        ),
        (in_dir("relative".into()), 400, "not an absolute path"),
        (in_dir(format!("{home}/")), 400, "ends in a slash"),
        (in_dir(format!("{home}/bin/..")), 400, "`..`"),
        (in_dir(format!("{home}/missing")), 400, "not found"),
        (in_dir(format!("{home}/\0")), 400, "cannot be used"),
        (in_dir(file.display().to_string()), 400, "not a directory"),
        (
            json!({ "workspace_id": "w1", "command": "x".repeat(4001) }),
            413,
            "command is over",
        ),
        (json!({ "split_from": "w1:p9" }), 404, "pane_not_found"),
        (json!({ "workspace_id": "w9" }), 404, "workspace_not_found"),
        (
            json!({ "workspace_id": "lab/w1" }),
            404,
            "session \"lab\" not found",
        ),
    ] {
        let reply = bridge.phone.post("/pane/new", body).await;
        assert!(
            reply.error().0 == status && reply.text.contains(cause),
            "{cause}: {reply:?}"
        );
    }
    assert_eq!(pane_count(&bridge).await, 1);
}

#[tokio::test]
async fn a_command_survives_a_shell_that_swallows_input_while_it_starts() {
    let mut home = Home::default();
    // It looks like a shell at its prompt, and throws away the first two lines that it is sent.
    let startup = home.write("startup", "printf '$ '; read line; read line\n");
    home.env.set("ENV", startup);
    let bridge = TestBridge::start_in(home, |_, _| {}).await;
    bridge.backend.shell(None).await;

    let body = json!({ "workspace_id": "w1", "cwd": bridge.home.path(), "command": "echo ran >> log; echo ended" });
    let pane = bridge.phone.post("/pane/new", body).await.json()["pane_id"]
        .as_str()
        .unwrap()
        .into();
    eventually("the command", async || {
        std::fs::read_to_string(bridge.home.path().join("log")).ok()
    })
    .await;
    bridge.backend.wait_for(&pane, "ended\n").await;
    assert_eq!(
        std::fs::read_to_string(bridge.home.path().join("log")).unwrap(),
        "ran\n"
    );
}
