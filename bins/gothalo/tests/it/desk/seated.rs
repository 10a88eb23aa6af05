//! `run` and `attach` in a terminal.

use gothalo_core::PaneRef;
use gothalo_testkit::{TestBackend, eventually, herdr_bin};
use rustix::process::Signal;
use serde_json::json;

use super::{Desk, machine, size, started};

/// The end of what puts the terminal's modes back.
const RESET: &str = "\x1b[?2004l\x1b[0 q\x1b[?25h\x1b[?7h";

async fn has_size(backend: &TestBackend, pane: &PaneRef, wanted: impl Fn(&str) -> bool) {
    eventually("the pane's size", async || {
        backend
            .run(pane, r#"printf '\033[H\033[J<%s>\n' "$(stty size)""#)
            .await;
        let screen = backend.screen(pane).await;
        wanted(screen.strip_prefix('<')?.split_once('>')?.0).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_program_starts_at_the_terminals_size_and_its_last_words_stay() {
    let (program, _backend) = machine().await;
    let script = "echo size=$(stty size | tr ' ' x)";
    // Herdr drops the screen of a pane that ends before it has been drawn.
    let script = herdr_bin().map_or(script.to_owned(), |_| format!("{script}; read _"));
    let mut desk = Desk::open(&program, &["run", "sh", "-c", &script]);
    desk.wrote("size=25x90").await;
    desk.press("\r");
    desk.wrote("has ended").await;
    let status = eventually("the exit", async || desk.child.try_wait().unwrap()).await;
    assert!(status.success());
}

#[tokio::test]
async fn the_pane_follows_the_window_and_outlives_the_detach_key() {
    let (program, backend) = machine().await;
    let pane = started(&program, &["run", "sh"]).await;
    for detach in ["\x1c", "\x1b[92;5u"] {
        let mut desk = Desk::open(&program, &["attach", pane.as_str()])
            .seated()
            .await;
        has_size(&backend, &pane, |size| size == "25 90").await;
        desk.master.resize(size(70, 20)).unwrap();
        has_size(&backend, &pane, |size| size == "20 70").await;
        desk.press(&format!(
            "echo typed{} >> log\r{detach}echo more >> log\r",
            detach.len()
        ));
        assert_eq!(desk.exit().await, 0);
        desk.wrote(&format!("Detached. `gothalo attach {pane}`"))
            .await;
        has_size(&backend, &pane, |size| size != "20 70" && size != "25 90").await;
    }
    assert_eq!(
        std::fs::read_to_string(program.home.path().join("log")).unwrap(),
        "typed1\ntyped7\n"
    );
}

#[tokio::test]
async fn control_keys_reach_the_program_and_a_pasted_detach_key_is_text() {
    let (program, backend) = machine().await;
    let script = r"stty raw -echo; printf '\033[?2004h\033[>1uraw'; head -c 17 | od -An -tx1 | tr -d ' \n'; sleep 600";
    let pane = started(&program, &["run", "sh", "-c", script]).await;
    backend.wait_for(&pane, "raw").await;
    let mut desk = Desk::open(&program, &["attach", pane.as_str()])
        .seated()
        .await;
    desk.press("\x03\x1aé\x1b[200~\x1c\x1b[201~");
    backend
        .wait_for(&pane, "031ac3a91b5b3230307e1c1b5b3230317e")
        .await;
    desk.press("\x1c");
    assert_eq!(desk.exit().await, 0);
}

#[tokio::test]
async fn the_terminal_is_restored_after_a_signal_a_closed_pane_and_a_lost_server() {
    let (program, mut backend) = machine().await;
    let (pane, other) = (
        started(&program, &["run", "sh"]).await,
        started(&program, &["run", "sh"]).await,
    );
    for (signal, code) in [
        (Signal::TERM, 143),
        (Signal::HUP, 129),
        (Signal::INT, 130),
        (Signal::QUIT, 131),
    ] {
        let mut desk = Desk::open(&program, &["attach", pane.as_str()])
            .seated()
            .await;
        desk.signal(signal);
        assert_eq!(desk.exit().await, code);
        desk.wrote(RESET).await;
    }
    has_size(&backend, &pane, |size| size != "25 90").await;

    let mut desk = Desk::open(&program, &["attach", pane.as_str()])
        .seated()
        .await;
    backend
        .call("pane.close", json!({"pane_id": pane.pane_id()}))
        .await;
    assert_eq!(desk.exit().await, 0);
    assert!(desk.wrote("has ended").await.contains(RESET));

    let mut desk = Desk::open(&program, &["attach", other.as_str()])
        .seated()
        .await;
    backend.call("server.stop", json!({})).await;
    assert_eq!(desk.exit().await, 1);
    assert!(
        desk.wrote(&format!("error: lost {other}: "))
            .await
            .contains(RESET)
    );
    backend.stop().await;
}

#[tokio::test]
async fn a_named_sessions_pane_is_listed_and_attached_by_its_qualified_id() {
    let program = crate::program();
    let mut desk = Desk::open(
        &program,
        &[
            "run",
            "--detach",
            "--session",
            "work",
            "sh",
            "-c",
            "echo at-work; cat",
        ],
    );
    assert_eq!(desk.exit().await, 0);
    let pane = desk.wrote("\n").await.trim().to_owned();
    assert!(pane.starts_with("work/w1:"), "{pane}");
    assert!(program.stdout(&["ls"]).await.contains(&pane));
    Desk::open(&program, &["attach", &pane])
        .wrote("at-work")
        .await;
    Desk::open(
        &program,
        &["attach", "--session", "work", &pane["work/".len()..]],
    )
    .wrote("at-work")
    .await;
}

#[tokio::test]
async fn what_cannot_be_attached_is_named() {
    let (program, backend) = machine().await;
    let pane = started(&program, &["run", "sh"]).await;
    assert!(
        program
            .failure(&["attach", pane.as_str()])
            .await
            .contains("needs a terminal")
    );
    let mut desk = Desk::open(&program, &["attach", "w9:p9"]);
    assert_eq!(desk.exit().await, 1);
    desk.wrote("w9:p9 not found").await;
    backend
        .run(
            &pane,
            &format!("'{}' attach {pane}", program.path.display()),
        )
        .await;
    backend.wait_for(&pane, "itself").await;
}
