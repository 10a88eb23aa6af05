//! Real full-screen programs, driven with the keys of a client that knows no modes.

use gothalo_core::PaneRef;
use gothalo_testkit::{TestBridge, eventually};

use super::Terminal;

async fn running(command: &str) -> (TestBridge, PaneRef, Terminal) {
    let bridge = super::bridge().await;
    bridge.home.write(
        "text",
        (1..=300)
            .map(|n| format!("row {n} of é漢字 text\n"))
            .collect::<String>(),
    );
    let pane = bridge.backend.shell(None).await;
    let mut terminal = Terminal::open(&bridge, &pane).await;
    terminal.send(format!("{command}; echo left$?\r")).await;
    (bridge, pane, terminal)
}

#[tokio::test]
#[ignore = "needs vim, less and top"]
async fn vim_draws_and_takes_cursor_keys_and_pastes() {
    let (bridge, pane, mut terminal) =
        running("vim -u NONE -i NONE -N -n -c 'set autoindent number' text").await;
    terminal.mirrors(&bridge, &pane, "row 30 of").await;
    let asked_for_marks = |frame: &Vec<u8>| frame.windows(8).any(|at| at == b"\x1b[?2004h");
    assert!(terminal.frames.iter().any(asked_for_marks));
    terminal.send("i\x1b[B\x1b[F>\x1b[H<\x1b[3~").await;
    terminal
        .mirrors(&bridge, &pane, "<ow 2 of é漢字 text>")
        .await;
    // Without its marks, this paste would be indented further at each line.
    terminal.send("\x1b[H\x1b[200~  a\r  b\r\x1b[201~").await;
    terminal.mirrors(&bridge, &pane, "3   b").await;
    terminal.send("\x1b[6~\x1b[6~").await;
    terminal.mirrors(&bridge, &pane, "row 90 of").await;
    terminal.send("\x1b:wq\r").await;
    terminal.mirrors(&bridge, &pane, "left0").await;
    let saved = std::fs::read_to_string(bridge.home.path().join("text")).unwrap();
    assert!(
        saved.starts_with("row 1 of é漢字 text\n  a\n  b\n<ow 2 of é漢字 text>\nrow 3"),
        "{saved:.80}"
    );
}

#[tokio::test]
#[ignore = "needs vim, less and top"]
async fn less_draws_and_takes_cursor_keys() {
    let (bridge, pane, mut terminal) = running("less text").await;
    terminal.mirrors(&bridge, &pane, "row 30 of").await;
    for (keys, top) in [
        ("\x1b[B\x1b[B\x1b[B\x1b[A", "row 3 of"),
        ("\x1b[F", "row 26"),
        ("\x1b[H", "row 1 of"),
    ] {
        terminal.send(keys).await;
        eventually(top, async || {
            terminal
                .mirrors(&bridge, &pane, "row")
                .await
                .starts_with(top)
                .then_some(())
        })
        .await;
    }
    terminal.resize(40, 12).await;
    terminal.send("\x1b[6~").await;
    eventually("a short screen", async || {
        let screen = terminal.mirrors(&bridge, &pane, "row").await;
        (screen.lines().count() == 12 && !screen.starts_with("row 1 of")).then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs vim, less and top"]
async fn top_draws() {
    let (bridge, pane, mut terminal) = running("top").await;
    let first = terminal.mirrors(&bridge, &pane, "PID").await;
    eventually("another screen", async || {
        (terminal.mirrors(&bridge, &pane, "PID").await != first).then_some(())
    })
    .await;
    terminal.send("q").await;
    terminal.mirrors(&bridge, &pane, "left0").await;
}
