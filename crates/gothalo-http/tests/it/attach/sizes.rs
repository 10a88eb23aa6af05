use gothalo_core::PaneRef;
use gothalo_testkit::{Message, TestBridge, eventually};
use serde_json::json;

use super::Terminal;

/// The rows and columns that the pane's shell sees.
async fn size(bridge: &TestBridge, pane: &PaneRef) -> String {
    let file = bridge.home.write("size", "");
    bridge.backend.run(pane, "stty size > size").await;
    eventually("stty", async || {
        Some(
            std::fs::read_to_string(&file)
                .ok()?
                .strip_suffix('\n')?
                .to_owned(),
        )
    })
    .await
}

async fn becomes(bridge: &TestBridge, pane: &PaneRef, wanted: &str) {
    eventually(wanted, async || {
        (size(bridge, pane).await == wanted).then_some(())
    })
    .await;
}

async fn shell() -> (TestBridge, PaneRef, String) {
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    let own = size(&bridge, &pane).await;
    (bridge, pane, own)
}

#[tokio::test]
async fn looking_typing_and_bad_sizes_resize_nothing() {
    let (bridge, pane, own) = shell().await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    for (cols, rows) in [(0, 20), (50, 0), (1001, 20), (50, 70_000)] {
        terminal.resize(cols, rows).await;
    }
    for text in [
        "",
        "{",
        "[]",
        r#"{"type":"new"}"#,
        r#"{"type":"resize","cols":"50","rows":-1}"#,
    ] {
        terminal.socket.send(Message::text(text)).await;
    }
    terminal.send("echo is $(stty size)\r").await;
    terminal.shows(&format!("is {own}")).await;
}

#[tokio::test]
async fn the_latest_size_wins_and_each_goes_with_its_client() {
    let (bridge, pane, own) = shell().await;
    let mut watcher = Terminal::open_with(&bridge, &format!("pane={pane}&sizes=1")).await;
    let (mut first, mut second) = (
        Terminal::open(&bridge, &pane).await,
        Terminal::open(&bridge, &pane).await,
    );
    first.resize(50, 20).await;
    becomes(&bridge, &pane, "20 50").await;
    second.resize(70, 30).await;
    watcher
        .control(json!({"type": "size", "cols": 70, "rows": 30}))
        .await;
    second.socket.send(Message::Close(None)).await;
    becomes(&bridge, &pane, "20 50").await;
    drop(first);
    becomes(&bridge, &pane, &own).await;
    bridge.backend.run(&pane, "echo back$?").await;
    watcher.mirrors(&bridge, &pane, "back0").await;
}

#[tokio::test]
async fn a_size_outlasts_a_repaint_for_a_late_viewer() {
    let (bridge, pane, own) = shell().await;
    let mut first = Terminal::open(&bridge, &pane).await;
    first.resize(60, 30).await;
    becomes(&bridge, &pane, "30 60").await;
    first
        .send("until [ -e stop ]; do od -An -tx1 -w18 -N540 /dev/urandom; done\r")
        .await;
    let mut streamed = 0;
    while streamed < 200_000 {
        streamed += first.socket.next().await.len();
    }
    // Ctrl-C is lost when it reaches a command that is just ending.
    bridge.home.write("stop", "");
    let mut late = Terminal::open(&bridge, &pane).await;
    first.send("echo is $(stty size)\r").await;
    late.shows("is 30 60").await;
    drop(first);
    becomes(&bridge, &pane, &own).await;
}

#[tokio::test]
async fn a_silent_link_gives_its_size_back_until_it_is_heard_again() {
    let (bridge, pane, own) = shell().await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.resize(50, 20).await;
    becomes(&bridge, &pane, "20 50").await;
    // A socket that nobody reads answers no pings.
    becomes(&bridge, &pane, &own).await;
    terminal.catch_up().await;
    becomes(&bridge, &pane, "20 50").await;
}

#[tokio::test]
async fn a_shutdown_gives_the_size_back() {
    let (mut bridge, pane, own) = shell().await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.resize(50, 20).await;
    becomes(&bridge, &pane, "20 50").await;
    bridge.stop().await;
    assert_eq!(
        terminal.socket.closed().await,
        (1001, "the bridge is stopping".to_owned())
    );
    becomes(&bridge, &pane, &own).await;
}
