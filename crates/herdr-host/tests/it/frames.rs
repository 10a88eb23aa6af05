//! The frame socket, watched through a second emulator.

use alacritty_terminal::{
    Term,
    event::VoidListener,
    grid::Dimensions,
    index::{Column, Line, Point},
    term::{Config, TermMode, test::TermSize},
    vte::ansi::Processor,
};
use herdr_proto::terminal::{ClientMessage, ServerMessage};
use serde_json::json;

use crate::support::{Lines, TestHost, eventually, text};

struct Viewer {
    lines: Lines,
    term: Term<VoidListener>,
    frames: u64,
}

impl Viewer {
    async fn open(host: &TestHost, pane: &str) -> Self {
        let socket = text(&host.call("ping", json!({})).await["capabilities"]["terminal_socket"]);
        let lines = Lines::connect(socket.as_ref()).await;
        let term = Term::new(Config::default(), &TermSize::new(2, 1), VoidListener);
        let mut viewer = Self {
            lines,
            term,
            frames: 0,
        };
        viewer.send(ClientMessage::open(pane.into())).await;
        viewer
    }

    async fn send(&mut self, message: ClientMessage) {
        self.lines.send(&json!(message)).await;
    }

    /// Takes in one frame, or gives the reason for which the stream was closed.
    async fn next(&mut self) -> Result<(), String> {
        match serde_json::from_value(self.lines.next().await).expect("a message") {
            ServerMessage::Frame {
                seq,
                width,
                height,
                full,
                bytes,
                ..
            } => {
                self.frames += 1;
                let size = (usize::from(width), usize::from(height));
                assert_eq!((seq, full), (self.frames, size != self.size()));
                self.term.resize(TermSize::new(size.0, size.1));
                <Processor>::new().advance(&mut self.term, &bytes.0);
                Ok(())
            }
            ServerMessage::Closed { reason, .. } => Err(reason.expect("a reason")),
            other => panic!("{other:?}"),
        }
    }

    async fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            self.next().await.expect("an open stream");
        }
    }

    async fn closed(&mut self) -> String {
        loop {
            if let Err(reason) = self.next().await {
                return reason;
            }
        }
    }

    fn size(&self) -> (usize, usize) {
        (self.term.columns(), self.term.screen_lines())
    }

    fn screen(&self) -> String {
        let end = Point::new(self.term.bottommost_line(), self.term.last_column());
        self.term
            .bounds_to_string(Point::new(Line(0), Column(0)), end)
            .trim_end()
            .to_owned()
    }
}

#[tokio::test]
async fn the_first_frame_is_the_latest_state_and_input_is_exact() {
    let host = TestHost::start().await;
    let pane = host
        .script(
            r"stty raw -echo; seq 500; printf '\033[2J\033[Hnow\033[?2004h\033[?25l'; cat > typed",
        )
        .await;
    host.sees(&pane, "now").await;
    let mut viewer = Viewer::open(&host, &pane).await;
    viewer.next().await.expect("a frame");
    assert_eq!(
        (viewer.screen().as_str(), viewer.size()),
        ("now", (120, 40))
    );
    assert_eq!(
        *viewer.term.mode() & (TermMode::BRACKETED_PASTE | TermMode::SHOW_CURSOR),
        TermMode::BRACKETED_PASTE
    );

    let every_byte: Vec<u8> = (0..=255).collect();
    viewer.send(ClientMessage::input(every_byte.clone())).await;
    eventually("it arrives", async || host.file("typed") == every_byte).await;
}

#[tokio::test]
async fn what_a_client_types_just_before_leaving_arrives() {
    let host = TestHost::start().await;
    let pane = host.script("stty raw -echo; echo ready; cat > typed").await;
    host.sees(&pane, "ready").await;
    for count in 1..=20 {
        Viewer::open(&host, &pane)
            .await
            .send(ClientMessage::input("x"))
            .await;
        eventually("it arrives", async || host.file("typed").len() == count).await;
    }
}

#[tokio::test]
async fn a_size_holds_until_its_client_leaves_or_releases_it() {
    let host = TestHost::start().await;
    let pane = host.shell().await;
    let (mut desk, mut phone) = (
        Viewer::open(&host, &pane).await,
        Viewer::open(&host, &pane).await,
    );
    desk.send(ClientMessage::resize(200, 50)).await;
    phone.until(|viewer| viewer.size() == (200, 50)).await;
    phone.send(ClientMessage::resize(44, 30)).await;
    phone.send(ClientMessage::input("stty size\r")).await;
    desk.until(|viewer| viewer.screen().contains("30 44")).await;

    host.call("pane.split", json!({"direction": "right"})).await;
    drop(phone);
    desk.until(|viewer| viewer.size() == (200, 50)).await;
    desk.send(ClientMessage::release()).await;
    desk.until(|viewer| viewer.size() == (60, 40)).await;
}

#[tokio::test]
async fn a_slow_reader_skips_states_and_delays_nobody() {
    let host = TestHost::start().await;
    let pane = host
        .script("while read n; do seq -f \"%0100g $n\" 39; echo end $n; done")
        .await;
    let (mut slow, mut quick) = (
        Viewer::open(&host, &pane).await,
        Viewer::open(&host, &pane).await,
    );
    const STATES: u64 = 150;
    for n in 0..STATES {
        quick.send(ClientMessage::input(format!("{n}\r"))).await;
        quick
            .until(|viewer| viewer.screen().ends_with(&format!("end {n}")))
            .await;
    }
    let last = quick.screen();
    slow.until(|viewer| viewer.screen() == last).await;
    assert!(
        slow.frames < quick.frames,
        "{} of {}",
        slow.frames,
        quick.frames
    );
}

#[tokio::test]
async fn a_stream_ends_with_its_reason() {
    let mut host = TestHost::start().await;
    assert_eq!(
        Viewer::open(&host, "w9:p9").await.closed().await,
        "pane w9:p9 not found"
    );

    let mut viewer = Viewer::open(&host, &host.script("read line; echo farewell").await).await;
    viewer.send(ClientMessage::input("\r")).await;
    assert_eq!(viewer.closed().await, "the pane's program exited");
    assert!(viewer.screen().ends_with("farewell"));

    let pane = host.shell().await;
    let mut viewer = Viewer::open(&host, &pane).await;
    viewer.send(ClientMessage::resize(0, 0)).await;
    assert!(viewer.closed().await.contains("at least one column"));

    let mut viewer = Viewer::open(&host, &pane).await;
    viewer.next().await.expect("a frame");
    host.call("pane.close", json!({"pane_id": pane})).await;
    assert_eq!(viewer.closed().await, "the pane was closed");

    let mut viewer = Viewer::open(&host, "w1:p1").await;
    viewer.next().await.expect("a frame");
    host.restart().await;
    assert_eq!(viewer.closed().await, "the host stopped");
}

#[tokio::test]
async fn keys_that_a_keyboard_link_has_taken_come_before_any_later_call() {
    let host = TestHost::start().await;
    let capabilities = host.call("ping", json!({})).await["capabilities"].take();
    assert_eq!(capabilities["terminal_keyboard"], true);
    let open = async |pane: &str| {
        let mut link = Lines::connect(text(&capabilities["terminal_socket"]).as_ref()).await;
        let first = json!({"type": "terminal.keyboard", "pane_id": pane});
        link.send(&first).await;
        (link.next().await, link)
    };
    let closed =
        |reason| json!({"type": "terminal.closed", "reason": reason, "code": "pane_not_found"});
    assert_eq!(open("w9:p9").await.0, closed("pane w9:p9 not found"));

    let pane = host.script("exec cat").await;
    let (opened, mut link) = open(&pane).await;
    let taken = json!({"type": "terminal.taken"});
    assert_eq!(opened, taken);
    for _ in 0..30 {
        link.send(&json!(ClientMessage::input("k"))).await;
        assert_eq!(link.next().await, taken);
        let call = json!({"pane_id": pane, "text": "c"});
        host.call("pane.send_text", call).await;
    }
    host.sees(&pane, "(kc){30}").await;

    host.call("pane.close", json!({"pane_id": pane})).await;
    link.send(&json!(ClientMessage::input("k"))).await;
    assert_eq!(link.next().await, closed("the pane has ended"));
}
