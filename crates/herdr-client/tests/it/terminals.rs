use std::sync::mpsc;

use herdr_client::{Error, ErrorKind, HerdrCli, TerminalInput, TerminalStream};
use herdr_proto::terminal::{ClientMessage, ServerMessage};
use herdr_proto::{
    ErrorCode, PaneInfo, PaneLayoutRect, PaneLayoutSnapshot, PaneReadResult, PaneScrollInfo,
};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::stage::{Peer, Stage, closing_reason, frame, soon, until};

async fn open(stage: &Stage, cli: Option<&HerdrCli>) -> Result<TerminalStream, Error> {
    TerminalStream::open(&stage.client, cli, &"w1:p1".into()).await
}

/// Opens a stream on a scripted terminal socket whose first line is `first`.
async fn on_socket(first: ServerMessage) -> (Result<TerminalStream, Error>, Peer) {
    let stage = Stage::new();
    let (api, terminals) = (stage.listen("api.sock"), stage.listen("term.sock"));
    let server = async {
        let capabilities =
            json!({"live_handoff": false, "terminal_socket": stage.path("term.sock")});
        Peer::answer(
            &api,
            json!({"type": "pong", "version": "1", "protocol": 22, "capabilities": capabilities}),
        )
        .await;
        let mut peer = Peer::accept(&terminals).await;
        assert_eq!(
            peer.read().await,
            json!({"type": "terminal.open", "pane_id": "w1:p1"})
        );
        peer.write(json!(first)).await;
        peer
    };
    tokio::join!(open(&stage, None), server)
}

fn hello() -> ServerMessage {
    ServerMessage::frame(1, 80, 24, true, "hello")
}

#[tokio::test]
async fn the_socket_carries_frames_exact_input_and_sizes() {
    let (stream, mut peer) = on_socket(hello()).await;
    let mut stream = stream.unwrap();
    let first = frame(&mut stream, |_| true).await;
    assert_eq!(
        (first.cols, first.rows, first.full, &first.bytes[..]),
        (
            80,
            24,
            true,
            &b"\x1b[?2026h\x1b[0m\x1b[H\x1b[Jhello\x1b[?2026l"[..]
        )
    );

    let handle = stream.handle();
    handle.send(*b"\xff\x1b[H").await.unwrap();
    handle.resize(0, 5).await.unwrap_err();
    handle.resize(50, 20).await.unwrap();
    handle.release().await.unwrap();
    assert_eq!(
        peer.read().await,
        json!({"type": "terminal.input", "bytes": "/xtbSA=="})
    );
    assert_eq!(
        peer.read().await,
        json!({"type": "terminal.resize", "cols": 50, "rows": 20})
    );
    assert_eq!(peer.read().await, json!({"type": "terminal.release"}));

    peer.write(json!({"type": "terminal.bell"})).await;
    peer.write(json!(ServerMessage::closed("the pane closed")))
        .await;
    assert_eq!(closing_reason(&mut stream).await, "the pane closed");
    handle.send("late").await.unwrap_err();
}

#[tokio::test]
async fn a_long_paste_gets_through_while_no_frames_are_read_and_none_is_lost() {
    let (stream, mut peer) = on_socket(hello()).await;
    let mut stream = stream.unwrap();
    for seq in 2..20 {
        peer.write(json!(ServerMessage::frame(
            seq,
            80,
            24,
            false,
            seq.to_string()
        )))
        .await;
    }
    let paste: Vec<u8> = (0..=250).cycle().take(1_500_000).collect();
    let server = async {
        let mut typed = Vec::new();
        while typed.len() < paste.len() {
            match serde_json::from_value(peer.read().await).unwrap() {
                ClientMessage::Input {
                    bytes: Some(bytes), ..
                } => typed.extend(bytes.0),
                other => panic!("{other:?}"),
            }
        }
        typed
    };
    let handle = stream.handle();
    let (sent, typed) = tokio::join!(handle.send(paste.clone()), server);
    assert!(sent.is_ok() && typed == paste);
    frame(&mut stream, |frame| frame.full).await;
    for seq in 2..20 {
        assert_eq!(frame(&mut stream, |_| true).await.bytes, seq.to_string());
    }
    drop(stream);
    assert!(
        peer.read().await.is_null(),
        "a handle does not keep the stream open"
    );
}

#[tokio::test]
async fn every_end_has_a_reason() {
    let (refused, _) = on_socket(ServerMessage::closed("no such pane")).await;
    assert!(refused.unwrap_err().to_string().ends_with("no such pane"));

    for (last, says) in [
        ("", "went away"),
        ("{\"type\":\"terminal.frame\"}\n", "missing field `seq`"),
    ] {
        let (stream, mut peer) = on_socket(hello()).await;
        peer.write_bytes(last.as_bytes()).await;
        drop(peer);
        let reason = closing_reason(&mut stream.unwrap()).await;
        assert!(reason.contains(says), "{reason}");
    }
}

/// Acts as Herdr's two commands do, and logs its arguments and input.
const HERDR: &str = r#"
[ -S "$HERDR_SOCKET_PATH" ] || exit 1
echo "$*" >> "$HOME/log"
if [ "$3" = control ] && [ -e "$HOME/attached" ]; then
    echo '{"type":"terminal.closed","reason":"already has an attached client"}'; exit
fi
echo $$ > "$HOME/pid"
echo '{"type":"terminal.frame","seq":1,"encoding":"ansi","width":'$6',"height":'$8',"full":true,"bytes":""}'
[ "$3" = observe ] && exec sleep 600
while read -r line; do
    echo "$line" >> "$HOME/log"
    case $line in *release*) echo '{"type":"terminal.closed","reason":"detached"}'; exit; esac
done"#;

/// A server without a terminal socket, whose pane is 90 by 30. It passes on what is typed.
fn herdr_api(
    stage: &Stage,
    shell_pid: Option<u32>,
) -> (AbortOnDropHandle<()>, mpsc::Receiver<Value>) {
    let listener = stage.listen("api.sock");
    let (typed_in, typed) = mpsc::channel();
    let scroll = Some(PaneScrollInfo {
        viewport_rows: 30,
        ..Default::default()
    });
    let pane = PaneInfo {
        terminal_id: "term_1".into(),
        scroll,
        ..Default::default()
    };
    let area = PaneLayoutRect {
        width: 90,
        height: 30,
        ..Default::default()
    };
    let layout = PaneLayoutSnapshot {
        area,
        ..Default::default()
    };
    let read = PaneReadResult {
        text: "still".into(),
        ..Default::default()
    };
    let server = tokio::spawn(async move {
        loop {
            let mut peer = Peer::accept(&listener).await;
            let request = peer.read().await;
            let result = match request["method"].as_str().unwrap() {
                "ping" => json!({"type": "pong", "version": "0.8.2", "protocol": 20}),
                "pane.get" => json!({"type": "pane_info", "pane": pane}),
                "pane.layout" => json!({"type": "pane_layout", "layout": layout}),
                "pane.read" => json!({"type": "pane_read", "read": read}),
                "pane.process_info" => {
                    json!({"type": "pane_process_info", "process_info": {"pane_id": "", "shell_pid": shell_pid}})
                }
                "pane.send_text" => {
                    typed_in.send(request["params"]["text"].clone()).unwrap();
                    json!({"type": "ok"})
                }
                other => panic!("{other}"),
            };
            peer.write(json!({"id": request["id"], "result": result}))
                .await;
        }
    });
    (AbortOnDropHandle::new(server), typed)
}

#[tokio::test]
async fn on_herdr_looking_and_typing_take_no_control() {
    let stage = Stage::new();
    let (_api, typed) = herdr_api(&stage, None);
    let stream = open(&stage, Some(&stage.program(HERDR))).await.unwrap();
    let handle = stream.handle();
    handle.send(*b"\x1b[3~\xe2\x82").await.unwrap();
    handle.send(*b"\xac\r").await.unwrap();
    handle.send(*b"a\xffb").await.unwrap_err();
    handle.release().await.unwrap();
    assert_eq!(
        typed.try_iter().collect::<Vec<_>>(),
        ["\x1b[3~", "\u{20ac}\r"]
    );
    assert_eq!(
        stage.read("log"),
        "terminal session observe term_1 --cols 90 --rows 30\n"
    );

    let pid = rustix::process::Pid::from_raw(stage.read("pid").trim().parse().unwrap()).unwrap();
    drop(stream);
    until(async || rustix::process::test_kill_process(pid).is_err()).await;
}

#[tokio::test]
async fn on_herdr_a_size_is_put_back_on_release_and_on_drop() {
    let stage = Stage::new();
    let _api = herdr_api(&stage, None);
    let mut stream = open(&stage, Some(&stage.program(HERDR))).await.unwrap();
    let handle = stream.handle();
    handle.send(*b"\xe2").await.unwrap();
    handle.resize(50, 20).await.unwrap();
    frame(&mut stream, |frame| frame.cols == 50).await;
    handle.send(*b"\x82\xac").await.unwrap();
    handle.release().await.unwrap();
    frame(&mut stream, |frame| frame.cols == 90).await;
    handle.resize(40, 10).await.unwrap();
    drop(stream);

    let expected = [
        "terminal session observe term_1 --cols 90 --rows 30",
        "terminal session control term_1 --cols 50 --rows 20",
        r#"{"type":"terminal.input","bytes":"4oKs"}"#,
        r#"{"type":"terminal.resize","cols":90,"rows":30}"#,
        r#"{"type":"terminal.release"}"#,
        "terminal session observe term_1 --cols 90 --rows 30",
        "terminal session control term_1 --cols 40 --rows 10",
        r#"{"type":"terminal.resize","cols":90,"rows":30}"#,
        r#"{"type":"terminal.release"}"#,
    ];
    until(async || stage.read("log").lines().count() >= expected.len()).await;
    assert_eq!(stage.read("log").lines().collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn on_herdr_another_controller_is_not_taken_over() {
    let stage = Stage::new();
    let (_api, typed) = herdr_api(&stage, None);
    std::fs::write(stage.path("attached"), "").unwrap();
    let stream = open(&stage, Some(&stage.program(HERDR))).await.unwrap();
    let error = stream.handle().resize(50, 20).await.unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("already has an attached client"),
        "{error}"
    );
    stream.handle().send("x").await.unwrap();
    assert_eq!(typed.try_recv().unwrap(), "x");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn on_herdr_the_picture_follows_the_terminals_real_size() {
    use portable_pty::{CommandBuilder, PtySize};

    let size = |cols, rows| PtySize {
        cols,
        rows,
        ..Default::default()
    };
    let pty = portable_pty::native_pty_system()
        .openpty(size(77, 30))
        .unwrap();
    let mut shell = pty.slave.spawn_command(CommandBuilder::new("cat")).unwrap();
    let stage = Stage::new();
    let _api = herdr_api(&stage, shell.process_id());
    let mut stream = open(&stage, Some(&stage.program(HERDR))).await.unwrap();
    assert_eq!(frame(&mut stream, |_| true).await.cols, 77);
    pty.master.resize(size(101, 33)).unwrap();
    let next = frame(&mut stream, |_| true).await;
    assert_eq!((next.cols, next.rows, next.full), (101, 33, true));
    shell.kill().unwrap();
}

#[tokio::test]
async fn a_herdr_that_cannot_stream_is_told_from_one_that_fails() {
    let stage = Stage::new();
    let _api = herdr_api(&stage, None);
    for cli in [None, Some(stage.program("echo usage >&2; exit 2"))] {
        let error = soon(open(&stage, cli.as_ref())).await.unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::NoTerminalStreams),
            "{error}"
        );
    }
    let error = open(
        &stage,
        Some(&stage.program("echo 'wrong protocol' >&2; exit 1")),
    )
    .await
    .unwrap_err();
    assert!(error.to_string().contains("wrong protocol"), "{error}");
}

async fn polled(stage: &Stage) -> TerminalStream {
    TerminalStream::open_or_poll(&stage.client, None, &"w1:p1".into())
        .await
        .unwrap()
}

#[tokio::test]
async fn a_polled_stream_repaints_a_screen_that_has_not_changed() {
    let stage = Stage::new();
    let _api = herdr_api(&stage, None);
    let mut stream = polled(&stage).await;
    let first = frame(&mut stream, |_| true).await;
    assert!(first.full && String::from_utf8_lossy(&first.bytes).contains("still"));
    stream.handle().repaint().await.unwrap();
    assert_eq!(frame(&mut stream, |_| true).await, first);
}

#[tokio::test]
async fn a_polled_stream_takes_a_character_in_parts() {
    let stage = Stage::new();
    let (_api, typed) = herdr_api(&stage, None);
    let stream = polled(&stage).await;
    let handle = stream.handle();
    handle.send(*b"a\xe2\x82").await.unwrap();
    handle.send(*b"\xac\r").await.unwrap();
    handle.send(*b"a\xffb").await.unwrap_err();
    assert_eq!(typed.try_iter().collect::<Vec<_>>(), ["a", "\u{20ac}\r"]);
}

#[tokio::test]
async fn a_key_takes_the_keyboard_link_only_where_the_host_has_one_and_fails_alike() {
    for has_link in [false, true] {
        let stage = Stage::new();
        let (api, terminals) = (stage.listen("api.sock"), stage.listen("term.sock"));
        let host = async {
            let mut capabilities =
                json!({"live_handoff": false, "terminal_socket": stage.path("term.sock")});
            if has_link {
                capabilities["terminal_keyboard"] = true.into();
            }
            let pong = json!({"type": "pong", "version": "1", "protocol": 22, "capabilities": capabilities});
            Peer::answer(&api, pong).await;
            let mut frames = Peer::accept(&terminals).await;
            frames.write(json!(hello())).await;
            if has_link {
                let mut keys = Peer::accept(&terminals).await;
                assert_eq!(keys.read().await["type"], "terminal.keyboard");
                keys.write(json!({"type": "terminal.taken"})).await;
                assert_eq!(keys.read().await["text"], "k");
                keys.write(json!({"type": "terminal.closed", "reason": "full", "code": "pane_send_failed"})).await;
            } else {
                let mut call = Peer::accept(&api).await;
                assert_eq!(call.read().await["params"]["text"], "k");
                call.write(json!({"error": {"code": "pane_send_failed", "message": "full"}}))
                    .await;
            }
            frames
        };
        let typist = async {
            let stream = open(&stage, None).await.unwrap();
            stream.handle().press(TerminalInput::Text("k".into())).await
        };
        let (_frames, pressed) = tokio::join!(host, typist);
        assert_eq!(
            pressed.unwrap_err().code(),
            Some(&ErrorCode::PaneSendFailed)
        );
    }
}
