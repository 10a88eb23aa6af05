use gothalo_testkit::{Message, PhoneSocket, ReplayAgent, eventually, screens};
use serde_json::json;

use super::{Terminal, socket};

/// Sends each part as a frame of its own, and gives what the program read.
async fn typed(socket: &mut PhoneSocket, agent: &ReplayAgent, parts: &[&[u8]]) -> String {
    for part in parts.iter().chain([&&b"\x07"[..]]) {
        socket.send(Message::binary(part.to_vec())).await;
    }
    let mut read = String::new();
    eventually("the input", async || {
        read += &agent.input().await;
        read.strip_suffix('\x07').map(str::to_owned)
    })
    .await
}

#[tokio::test]
async fn input_is_exact_however_it_is_split() {
    let bridge = super::bridge().await;
    let agent = bridge.agent("helper").await;
    let mut socket = socket(&bridge, &agent.pane).await;
    let keys = "\x1b[H\x1b[F\x1bOH\x1b[3~\x1b[5~\x1b[6~\x1bb\x1b\x7f\x1b[1;5C\x1b[Z\x1b[A\x03\0\r\n\t\x08é漢🦀\
        \x1b[200~one\rtwo\x1b[201~";
    let bytes: Vec<_> = keys.as_bytes().chunks(1).collect();
    for resized in [false, true] {
        if resized {
            socket
                .send(Message::text(r#"{"type":"resize","cols":60,"rows":20}"#))
                .await;
        }
        assert_eq!(typed(&mut socket, &agent, &[keys.as_bytes()]).await, keys);
        assert_eq!(typed(&mut socket, &agent, &bytes).await, keys);
    }
}

#[tokio::test]
async fn esc_alone_arrives_and_so_does_the_input_of_a_client_that_has_left() {
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    bridge
        .backend
        .run(
            &pane,
            "stty raw -echo; echo raw$?; head -c 1 | od -An -tx1; head -c 3 | od -An -tx1",
        )
        .await;
    bridge.backend.wait_for(&pane, "raw0").await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.send("\x1b").await;
    terminal.shows("1b").await;
    // Herdr takes bytes that are not UTF-8 only from a client that has sized the pane.
    terminal.resize(60, 20).await;
    terminal.send(b"a\xff").await;
    terminal.send("b").await;
    terminal.socket.send(Message::Close(None)).await;
    eventually("the bytes", async || {
        let screen = bridge.backend.screen(&pane).await;
        screen
            .split_whitespace()
            .collect::<String>()
            .contains("61ff62")
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn arrows_follow_the_programs_mode() {
    let bridge = super::bridge().await;
    let agent = bridge.agent("helper").await;
    let mut socket = socket(&bridge, &agent.pane).await;
    agent.print("\x1b[?1h").await;
    assert_eq!(
        typed(&mut socket, &agent, &[b"\x1b[", b"Ax\x1bOB"]).await,
        "\x1bOAx\x1bOB"
    );
    agent.print("\x1b[?1l").await;
    assert_eq!(typed(&mut socket, &agent, &[b"\x1b[D"]).await, "\x1b[D");
}

#[tokio::test]
async fn a_long_paste_arrives_whole() {
    let bridge = super::bridge().await;
    let pane = bridge.backend.shell(None).await;
    let paste = "a line with é\r".repeat(40_000);
    let command = format!(
        "stty raw -echo; echo raw$?; head -c {} > pasted; echo done$?",
        paste.len()
    );
    bridge.backend.run(&pane, &command).await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.shows("raw0").await;
    terminal.send(&paste).await;
    terminal.shows("done0").await;
    assert!(std::fs::read_to_string(bridge.home.path().join("pasted")).unwrap() == paste);
}

#[tokio::test]
async fn a_key_that_may_answer_a_prompt_spends_it_and_a_move_does_not() {
    let bridge = super::bridge().await;
    let (agent, seq) = bridge.blocked_agent("touch one").await;
    let mut socket = socket(&bridge, &agent.pane).await;
    let mut press = async |key: &'static str| {
        socket.send(Message::binary(key)).await;
        let mut read = String::new();
        eventually("the key", async || {
            read += &agent.input().await;
            (read == key).then_some(())
        })
        .await;
    };
    press("\x1b[B").await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, seq).await["applied"],
        true
    );
    assert_eq!(agent.input().await, "1");

    agent.report("working").await;
    bridge.phone.seq_when(&agent.pane, "working").await;
    agent.block(&screens::shell_dialog("touch two", 1)).await;
    let seq = bridge.phone.seq_when(&agent.pane, "blocked").await;
    press("1").await;
    assert_eq!(
        bridge.phone.approve(&agent.pane, seq).await["applied"],
        false
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn a_key_that_waited_behind_an_approval_is_not_pressed() {
    let bridge = super::bridge().await;
    let (agent, seq) = bridge.blocked_agent("touch one").await;
    let mut socket = socket(&bridge, &agent.pane).await;
    let race = async {
        eventually("the approval's key", async || {
            (agent.input().await == "1").then_some(())
        })
        .await;
        // The approval keeps its turn while it waits for the screen to change, which never happens.
        socket.send(Message::binary("\r")).await;
        socket.closed().await
    };
    let (approval, closed) = tokio::join!(bridge.phone.approve(&agent.pane, seq), race);
    assert_eq!(approval["applied"], json!(true));
    assert_eq!(
        closed,
        (
            1011,
            "input stopped: another request answered the prompt first".to_owned()
        )
    );
    assert_eq!(agent.input().await, "");
}

#[tokio::test]
async fn typing_reads_no_screen() {
    let (bridge, link) = crate::linked().await;
    let agent = bridge.agent("helper").await;
    let mut socket = socket(&bridge, &agent.pane).await;
    link.exchanges();
    assert_eq!(
        typed(&mut socket, &agent, &[&b"k"[..]; 20]).await,
        "k".repeat(20)
    );
    let exchanges = link.exchanges();
    let count = |method: &str| {
        exchanges
            .iter()
            .filter(|(request, _)| request["method"] == method)
            .count()
    };
    // Herdr gets a call for each key; that of the closing mark may still be open.
    // The built-in host takes them on its keyboard link.
    let calls = gothalo_testkit::herdr_bin().map_or(0, |_| 20);
    assert_eq!(count("pane.send_text").min(20), calls);
    assert_eq!(count("pane.read"), 0);
}
