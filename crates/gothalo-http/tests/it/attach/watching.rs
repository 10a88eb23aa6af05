use gothalo_testkit::{Home, Phone, TestBridge, eventually, herdr_bin};
use serde_json::json;

use super::{Terminal, socket};

#[tokio::test]
async fn bad_requests_are_refused_before_the_upgrade() {
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    let stranger = Phone::new(&bridge.phone.addr, "wrong");
    let path = format!("/attach?pane={pane}");
    assert_eq!(stranger.socket(&path).await.unwrap_err().0, 401);
    assert_eq!(bridge.phone.get(&path).await.status, 426);
    for (query, status) in [
        ("", 400),
        ("?pane=", 400),
        ("?pane=w9:p9", 404),
        ("?pane=nowhere/w1:p1", 404),
    ] {
        let refusal = bridge
            .phone
            .socket(&format!("/attach{query}"))
            .await
            .unwrap_err();
        assert_eq!(refusal.0, status, "{query}: {refusal:?}");
    }
}

#[tokio::test]
async fn the_seed_fills_the_scrollback_and_no_line_is_lost_or_doubled() {
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    // The screen is left half empty, with lines above it.
    let script = r"seq -f line%g 200; printf '\033[20;1H\033[Jdone%s\n' 1";
    bridge.backend.run(&pane, script).await;
    bridge.backend.wait_for(&pane, "done1").await;

    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.mirrors(&bridge, &pane, "done1").await;
    let seed = String::from_utf8(terminal.frames[0].clone()).unwrap();
    assert!(
        seed.contains("line1\r\nline2\r\n") && !seed.contains("\x1b[H"),
        "{seed:?}"
    );
    let numbered = |text: &str| {
        text.lines()
            .filter(|line| line.starts_with("line"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let params =
        json!({"pane_id": pane.pane_id(), "source": "recent", "format": "ansi", "lines": 1000});
    let own = bridge.backend.call("pane.read", params).await;
    let own = numbered(own["read"]["text"].as_str().unwrap());
    assert!(own.len() > 150);
    assert_eq!(
        numbered(&terminal.read("recent", "ansi").await).len(),
        own.len()
    );
    assert!(terminal.controls.is_empty());
}

#[tokio::test]
async fn each_change_of_occupant_is_announced_and_followed_by_a_whole_screen() {
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    bridge.backend.run(&pane, "seq -f line%g 100").await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.shows("line100").await;
    let seeds = |terminal: &Terminal| {
        let frames = terminal.frames.iter();
        frames
            .filter(|frame| String::from_utf8_lossy(frame).contains("line1\r\n"))
            .count()
    };
    let seeded = seeds(&terminal);

    let mut report =
        json!({"pane_id": pane.pane_id(), "source": "test", "agent": "helper", "state": "idle"});
    bridge
        .backend
        .call("pane.report_agent", report.clone())
        .await;
    terminal
        .control(json!({"type": "mode", "agent": true}))
        .await;
    terminal.mirrors(&bridge, &pane, "line100").await;
    assert_eq!(seeds(&terminal), seeded);

    report.as_object_mut().unwrap().remove("state");
    bridge.backend.call("pane.release_agent", report).await;
    terminal
        .control(json!({"type": "mode", "agent": false}))
        .await;
    // The emulator goes on showing the same screen until the next one arrives.
    eventually("the seed", async || {
        terminal.catch_up().await;
        (seeds(&terminal) > seeded).then_some(())
    })
    .await;
    terminal.mirrors(&bridge, &pane, "line100").await;
    assert_eq!((seeds(&terminal), terminal.controls.len()), (seeded + 1, 2));
}

#[tokio::test]
async fn viewers_share_one_upstream() {
    let (bridge, link) = crate::linked().await;
    let agent = bridge.agent("helper").await;
    agent.show("first").await;
    link.exchanges();
    let mut first = Terminal::open(&bridge, &agent.pane).await;
    first.shows("first").await;
    // Opening an upstream begins with a ping, which finds out how the backend streams.
    let pings = || {
        link.exchanges()
            .iter()
            .filter(|(request, _)| request["method"] == "ping")
            .count()
    };
    assert!(pings() > 0);

    let mut second = Terminal::open(&bridge, &agent.pane).await;
    second.shows("first").await;
    drop(first);
    agent.show("second").await;
    second.shows("second").await;
    assert_eq!(pings(), 0);
}

#[tokio::test]
async fn a_slow_viewer_and_a_late_one_get_the_latest_screen_without_a_backlog() {
    let bridge = super::bridge().await;
    let agent = bridge.agent("helper").await;
    let (mut slow, mut quick) = (
        Terminal::open(&bridge, &agent.pane).await,
        socket(&bridge, &agent.pane).await,
    );
    let mut streamed = 0;
    for round in 0.. {
        let cell = |at: usize| {
            format!(
                "\x1b[38;5;{}m{}",
                (at + round) % 200 + 16,
                (at + round) % 10
            )
        };
        let row: String = (0..80).map(cell).collect();
        agent.show(&format!("{row}\n").repeat(30)).await;
        streamed += quick.next().await.len();
        if streamed > 1 << 20 {
            break;
        }
    }
    agent.show("the end").await;

    slow.mirrors(&bridge, &agent.pane, "the end").await;
    let received: usize = slow.frames.iter().map(Vec::len).sum();
    assert!(received < streamed / 2, "{received} of {streamed}");
    assert!(slow.frames.iter().all(|frame| frame.len() <= 32 * 1024));
    let mut late = Terminal::open(&bridge, &agent.pane).await;
    late.mirrors(&bridge, &agent.pane, "the end").await;
}

#[tokio::test]
async fn a_stream_that_ends_says_why() {
    let mut bridge = super::bridge().await;
    let (closed, exits, lost) = (
        bridge.backend.shell(None).await,
        bridge.backend.shell(None).await,
        bridge.backend.shell(None).await,
    );
    let mut sockets = [
        socket(&bridge, &closed).await,
        socket(&bridge, &exits).await,
        socket(&bridge, &lost).await,
    ];
    for socket in &mut sockets {
        // The seed came first, and this frame shows that the stream is open.
        socket.next().await;
    }
    bridge
        .backend
        .call("pane.close", json!({"pane_id": closed.pane_id()}))
        .await;
    bridge.backend.run(&exits, "exit").await;
    let mut ends = vec![sockets[0].closed().await, sockets[1].closed().await];
    bridge.backend.stop().await;
    ends.push(sockets[2].closed().await);

    assert!(
        ends.iter()
            .all(|(code, reason)| *code == 1000 && !reason.is_empty()),
        "{ends:?}"
    );
    if herdr_bin().is_none() {
        let reasons: Vec<_> = ends.iter().map(|(_, reason)| reason).collect();
        assert_eq!(
            reasons,
            [
                "the pane was closed",
                "the pane's program exited",
                "the host stopped"
            ]
        );
    }
}

#[tokio::test]
async fn a_pane_of_another_session_streams_and_takes_input() {
    let mut bridge = super::bridge().await;
    let work = bridge.add_session("work").await;
    let pane = work.shell(None).await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.send("echo in $((6*7))\r").await;
    terminal.shows("in 42").await;
    work.wait_for(&pane, "in 42").await;
}

/// A bridge whose backend has no terminal socket, with this script as its `herdr`.
async fn with_herdr(script: &'static str) -> (TestBridge, gothalo_testkit::FaultyLink) {
    let home = Home::default();
    let backend = gothalo_testkit::TestBackend::socket(&home, gothalo_core::DEFAULT_SESSION);
    let link = gothalo_testkit::FaultyLink::start(home.path().join("link.sock"), &backend);
    link.rewrite(|mut line| {
        if let Some(capabilities) = line.pointer_mut("/result/capabilities") {
            *capabilities = json!({"live_handoff": false});
        }
        Some(line)
    });
    let program = home.write_program("old-herdr", format!("#!/bin/sh\n{script}\n"));
    let socket = link.socket.clone();
    let bridge = TestBridge::start_in(home, move |config, home| {
        config.socket.clone_from(&socket);
        config.herdr_cli = Some(herdr_client::HerdrCli::new(&program, home.env.iter()));
    });
    (bridge.await, link)
}

#[tokio::test]
async fn a_herdr_too_old_to_stream_is_polled() {
    let (bridge, _link) = with_herdr("echo 'unknown command' >&2; exit 2").await;
    let pane = bridge.backend.shell(None).await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.resize(50, 20).await;
    terminal.send("echo polled $((6*7))\r").await;
    terminal.mirrors(&bridge, &pane, "polled 42").await;
    bridge
        .backend
        .call("pane.close", json!({"pane_id": pane.pane_id()}))
        .await;
    assert_eq!(terminal.socket.closed().await.0, 1000);
}

#[tokio::test]
async fn a_herdr_that_fails_is_reported_and_not_polled() {
    let (bridge, _link) = with_herdr("echo 'wrong protocol' >&2; exit 1").await;
    let pane = bridge.backend.shell(None).await;
    let (code, reason) = socket(&bridge, &pane).await.closed().await;
    assert!(
        code == 1011 && reason.starts_with("attach failed: wrong protocol"),
        "{code} {reason}"
    );
}

#[tokio::test]
async fn a_stream_that_is_taken_over_says_so() {
    let Some(herdr) = herdr_bin() else {
        // Nobody can take a stream from the built-in host, so a script plays Herdr's part.
        let script = r#"echo '{"type":"terminal.frame","seq":1,"encoding":"ansi","width":80,"height":24,"full":true,"bytes":""}'
echo '{"type":"terminal.closed","reason":"terminal attach taken over"}'"#;
        let (bridge, _link) = with_herdr(script).await;
        let mut socket = socket(&bridge, &bridge.backend.shell(None).await).await;
        return assert_eq!(
            socket.closed().await,
            (1000, "terminal attach taken over".to_owned())
        );
    };
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    let mut terminal = Terminal::open_with(&bridge, &format!("pane={pane}&sizes=1")).await;
    terminal.resize(50, 20).await;
    eventually("the resize", async || {
        terminal.catch_up().await;
        (terminal.controls.last()?["cols"] == 50).then_some(())
    })
    .await;
    let mut other = bridge.home.command(herdr);
    other.args([
        "terminal",
        "session",
        "control",
        pane.as_str(),
        "--takeover",
    ]);
    let _other = other
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(
        terminal.socket.closed().await,
        (1000, "terminal attach taken over".to_owned())
    );
}
