//! The sockets, stopping, and coming back.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, net::UnixListener},
    path::Path,
};

use herdr_host::{Error, Host, HostConfig, session_socket_path};
use serde_json::{Value, json};

use crate::support::{Lines, PATIENCE, TestHost, eventually, text};

async fn answers(socket: &Path) -> bool {
    let mut lines = Lines::connect(socket).await;
    lines
        .send(&json!({"id": "1", "method": "ping", "params": {}}))
        .await;
    lines.result().await["type"] == "pong"
}

#[tokio::test]
async fn both_sockets_are_private_and_are_removed_on_stop() {
    let mut host = TestHost::start().await;
    let frames = text(&host.call("ping", json!({})).await["capabilities"]["terminal_socket"]);
    let sockets = [host.config.socket_path.clone(), frames.into()];
    for socket in &sockets {
        assert_eq!(
            fs::metadata(socket).expect("a socket").permissions().mode() & 0o777,
            0o600
        );
    }
    let mut events = host.subscribe(json!([])).await;
    assert_eq!(host.call("server.stop", json!({})).await["type"], "ok");
    let running = host.host.take().expect("a host");
    running.stopped().await;
    running.shutdown().await;
    assert_eq!(events.try_next().await, None);
    assert!(!sockets.iter().any(|socket| socket.exists()));
}

#[tokio::test]
async fn the_socket_is_never_seen_with_another_mode() {
    let dir = tempfile::tempdir().expect("a directory");
    for round in 0..20 {
        let socket = dir.path().join(format!("{round}.sock"));
        let (watched, began) = (socket.clone(), std::time::Instant::now());
        let first_sight = std::thread::spawn(move || {
            let looks = std::iter::repeat_with(|| fs::symlink_metadata(&watched).ok());
            looks
                .take_while(|_| began.elapsed() < PATIENCE)
                .flatten()
                .next()
        });
        let _host = Host::start(HostConfig::new(&socket)).await.expect("a host");
        let seen = first_sight.join().expect("no panic").expect("the socket");
        assert_eq!(seen.permissions().mode() & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_stale_socket_is_replaced_and_a_live_one_never() {
    let dir = tempfile::tempdir().expect("a directory");
    let socket = dir.path().join("herdr.sock");
    let start = || Host::start(HostConfig::new(&socket));

    let other = UnixListener::bind(&socket).expect("another server");
    assert!(matches!(start().await, Err(Error::AlreadyRunning(_))));
    drop(other);
    // A pane that another test is starting holds the listener until it has run its program.
    eventually("it is stale", async || {
        std::os::unix::net::UnixStream::connect(&socket).is_err()
    })
    .await;

    let (first, second) = tokio::join!(start(), start());
    assert!(matches!(
        (&first, &second),
        (Ok(_), Err(Error::AlreadyRunning(_))) | (Err(Error::AlreadyRunning(_)), Ok(_))
    ));
    assert!(answers(&socket).await);
}

#[tokio::test]
async fn a_path_that_cannot_be_the_socket_is_named_and_left_alone() {
    let dir = tempfile::tempdir().expect("a directory");
    let file = dir.path().join("notes");
    fs::write(&file, "mine").expect("a file");
    for socket in [
        file.clone(),
        file.join("herdr.sock"),
        dir.path().join("x".repeat(200)),
    ] {
        let error = Host::start(HostConfig::new(&socket))
            .await
            .expect_err("no host");
        assert!(
            error.to_string().contains(&*socket.to_string_lossy()),
            "{error}"
        );
    }
    assert_eq!(fs::read(&file).expect("the file"), b"mine");
}

#[tokio::test]
async fn a_directory_without_permission_is_reported_with_its_path() {
    let dir = tempfile::tempdir().expect("a directory");
    fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o500)).expect("a mode");
    let socket = dir.path().join("herdr.sock");
    match Host::start(HostConfig::new(&socket)).await {
        Err(Error::Socket { path, source }) => {
            assert_eq!(
                (path, source.kind()),
                (socket, std::io::ErrorKind::PermissionDenied)
            );
        }
        started => assert!(started.is_ok() && rustix::process::geteuid().is_root()),
    }
}

#[tokio::test]
async fn named_sessions_have_separate_sockets() {
    let dir = tempfile::tempdir().expect("a directory");
    let mut hosts = Vec::new();
    for (name, path) in [
        ("default", "herdr.sock"),
        ("work", "sessions/work/herdr.sock"),
    ] {
        let socket = session_socket_path(dir.path(), name).expect("a name");
        assert_eq!(socket, dir.path().join(path));
        hosts.push(Host::start(HostConfig::new(&socket)).await.expect("a host"));
        assert!(answers(&socket).await);
    }
    for name in ["", "..", "a/b", "a b"] {
        assert!(matches!(
            session_socket_path(dir.path(), name),
            Err(Error::SessionName(_))
        ));
    }
}

#[tokio::test]
async fn after_a_restart_panes_are_shells_in_their_directories() {
    let mut host = TestHost::start().await;
    fs::create_dir(host.home.join("deep")).expect("a directory");
    let first = host.shell().await;
    host.call(
        "pane.split",
        json!({"direction": "down", "ratio": 0.3, "focus": true}),
    )
    .await;
    let command = host.script("cat").await;
    host.call("tab.rename", json!({"tab_id": "w1:t2", "label": "logs"}))
        .await;
    let closed = host.shell().await;
    host.call("pane.close", json!({"pane_id": closed})).await;
    host.run(&first, "cd deep; echo mo''ved").await;
    host.sees(&first, "moved").await;
    eventually("it is saved without a clean stop", async || {
        String::from_utf8_lossy(&host.file("state/layout.json")).contains("/deep")
    })
    .await;

    let snapshot =
        async |host: &TestHost| host.call("session.snapshot", json!({})).await["snapshot"].take();
    let before: Value = snapshot(&host).await;
    host.restart().await;
    let after = snapshot(&host).await;
    for part in ["workspaces", "tabs", "layouts", "focused_pane_id"] {
        assert_eq!(after[part], before[part], "{part}");
    }
    assert_eq!(after["panes"][0]["cwd"], json!(host.home.join("deep")));
    assert_ne!(
        after["panes"][0]["terminal_id"],
        before["panes"][0]["terminal_id"]
    );
    host.run(&command, "echo $HERDR_PANE_ID").await;
    host.sees(&command, &format!("{command}$")).await;
    assert_eq!(host.shell().await, "w3:p1");
}

#[tokio::test]
async fn a_pane_that_has_exited_is_forgotten_in_time() {
    let mut host = TestHost::start().await;
    let (_, pane) = (host.shell().await, host.shell().await);
    let saved = || String::from_utf8_lossy(&host.file("state/layout.json")).contains(&pane);
    eventually("it is saved", async || saved()).await;
    host.run(&pane, "exit").await;
    eventually("it is forgotten", async || !saved()).await;
    host.restart().await;
    assert_eq!(
        host.refused("pane.get", json!({"pane_id": pane})).await,
        "pane_not_found"
    );
}

#[tokio::test]
async fn an_unreadable_saved_layout_is_set_aside() {
    let mut host = TestHost::start().await;
    host.host.take().expect("a host").shutdown().await;
    fs::write(host.home.join("state/layout.json"), "{broken").expect("a file");
    host.restart().await;
    assert_eq!(host.shell().await, "w1:p1");
    assert_eq!(host.file("state/layout.json.unreadable"), b"{broken");
}
