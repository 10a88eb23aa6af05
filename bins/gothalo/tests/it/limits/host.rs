//! `gothalo host`, and what it is sent that never ends or that costs far more than it weighs.

use std::path::PathBuf;

use gothalo_testkit::{Program, eventually};
use rustix::process::Pid;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::Child;

use super::cap::{self, Cap};
use super::wire::never_finish;
use super::{KIB, MIB, assert_says, text};

/// A host with one pane, `w1:p1`. Its panes run `cat`.
pub(super) struct Host {
    pub(super) cap: Cap,
    pub(super) program: Program,
    _child: Child,
}

impl Host {
    pub(super) async fn start() -> Self {
        Self::with_room(cap::GROWTH).await
    }

    pub(super) async fn with_room(growth: usize) -> Self {
        let mut program = cap::program();
        program.home.env.set("SHELL", "/bin/cat");
        let child = program.command(&["host"]).spawn().unwrap();
        let socket = program.host_socket().with_added_extension("tty");
        eventually("the host", async || UnixStream::connect(&socket).await.ok()).await;
        let pid = Pid::from_raw(child.id().unwrap().cast_signed()).unwrap();
        let host = Self {
            cap: Cap::on(pid, growth),
            program,
            _child: child,
        };
        host.ok("workspace.create", json!({})).await;
        host
    }

    /// Runs one case within the cap, after which the host must still serve.
    pub(super) async fn case<T>(&self, name: &str, case: impl Future<Output = T>) -> T {
        let outcome = self.cap.holds(name, case).await;
        self.ok("pane.get", json!({"pane_id": "w1:p1"})).await;
        outcome
    }

    /// The first line of the answer, and the connection.
    pub(super) async fn open(&self, line: &str) -> (Value, BufReader<UnixStream>) {
        let stream = UnixStream::connect(self.program.host_socket()).await;
        let (mut stream, mut answer) = (BufReader::new(stream.unwrap()), String::new());
        // A host that turns the client away has closed by now, and its reason is there to read.
        let _ = stream.write_all(format!("{line}\n").as_bytes()).await;
        stream.read_line(&mut answer).await.unwrap();
        (answer.parse().expect("the host has died"), stream)
    }

    pub(super) async fn ok(&self, method: &str, params: Value) -> Value {
        let (mut answer, _) = self.open(&request(method, params)).await;
        assert!(answer["error"].is_null(), "{method}: {}", answer["error"]);
        answer["result"].take()
    }

    pub(super) async fn refuses(&self, method: &str, params: Value, code: &str, sentence: &str) {
        assert_refusal(&self.open(&request(method, params)).await.0, code, sentence);
    }

    /// A new pane in which a shell runs this script.
    async fn script(&self, script: &str) -> Value {
        let root = json!({"type": "pane", "command": ["/bin/sh", "-c", script]});
        let mut made = self.ok("layout.apply", json!({ "root": root })).await;
        let pane = made["layout"]["root"]["pane_id"].take();
        let ready = json!({"type": "substring", "value": "ready"});
        let wait = json!({"pane_id": pane, "source": "visible", "match": ready});
        self.ok("pane.wait_for_output", wait).await;
        pane
    }
}

pub(super) fn request(method: &str, params: Value) -> String {
    json!({"id": "1", "method": method, "params": params}).to_string()
}

#[track_caller]
fn assert_refusal(answer: &Value, code: &str, sentence: &str) {
    assert_eq!(answer["error"]["code"], code, "{:.600}", answer.to_string());
    assert_says(answer["error"]["message"].as_str().unwrap(), sentence);
}

/// A tree of this many panes, as shallow as can be.
pub(super) fn tree(panes: usize) -> Value {
    match panes {
        1 => json!({"type": "pane"}),
        _ => split(tree(panes / 2), tree(panes - panes / 2)),
    }
}

pub(super) fn split(first: Value, second: Value) -> Value {
    let mut node = json!({"type": "split", "direction": "down", "ratio": 0.5});
    (node["first"], node["second"]) = (first, second);
    node
}

pub(super) fn searches(patterns: impl Iterator<Item = String>) -> Value {
    let search = |pattern| {
        let wanted = json!({"type": "regex", "value": pattern});
        json!({"type": "pane.output_matched", "pane_id": "w1:p1", "source": "visible", "match": wanted})
    };
    json!({"subscriptions": patterns.map(search).collect::<Vec<_>>()})
}

#[tokio::test]
async fn a_line_may_be_one_mebibyte_and_must_come_in_time() {
    let host = Host::start().await;
    let ping = request("ping", json!({}));
    let padded = |bytes: usize| ping.clone() + &" ".repeat(bytes - ping.len());
    let (full, _) = host.case("full", host.open(&padded(MIB))).await;
    assert_eq!(full["result"]["type"], "pong");
    let (over, _) = host.case("over", host.open(&padded(MIB + 1))).await;
    assert_refusal(&over, "invalid_request", "longer than 1048576 bytes");
    let (nested, _) = host.case("nested", host.open(&"[".repeat(MIB))).await;
    assert_refusal(&nested, "invalid_request", "recursion limit");

    let api = host.program.host_socket();
    let frames = api.with_added_extension("tty");
    let opened = "{\"type\":\"terminal.open\",\"pane_id\":\"w1:p1\"}\n";
    let filler = text(64 * KIB);
    let refused = async |socket: &PathBuf, start: &str, piece: &str, sentence| {
        let stream = UnixStream::connect(socket).await.unwrap();
        let said = never_finish(stream, start.as_bytes(), piece.as_bytes()).await;
        assert_says(said.lines().last().unwrap(), sentence);
    };
    let lines = async {
        tokio::join!(
            refused(&api, "", &filler, "longer than 1048576 bytes"),
            refused(&frames, "", &filler, "longer than 1048576 bytes"),
            refused(&frames, opened, &filler, "longer than 1048576 bytes"),
            refused(&api, "{", "", "within 5 s"),
            refused(&frames, "{", "", "within 5 s"),
        )
    };
    host.case("lines that never end", lines).await;
}

#[tokio::test]
async fn a_small_request_cannot_take_much_memory() {
    let host = Host::start().await;
    let one = |pattern: String| searches([pattern].into_iter());
    let large = (0..2048).map(|number| format!(r"\w{{50}}{number}"));
    let mut inherited = tree(4096);
    inherited.pointer_mut(&"/first".repeat(12)).unwrap()["cwd"] = text(600 * KIB).into();
    #[rustfmt::skip]
    let bombs = [
        ("a repeated pattern", "events.subscribe", one("((a{999}){999}){999}".into()), "invalid_regex", "at most 4 MiB"),
        ("a pattern of classes", "events.subscribe", one(r"\w".repeat(300_000)), "invalid_regex", "at most 8192 bytes"),
        ("large patterns", "events.subscribe", searches(large), "invalid_regex", "at most 32 MiB"),
        ("a directory for every pane", "layout.apply", json!({"root": inherited}), "invalid_layout", "at most 24 panes"),
    ];
    for (name, method, params, code, sentence) in bombs {
        let refused = host.refuses(method, params, code, sentence);
        host.case(name, refused).await;
    }
    let same = searches(std::iter::repeat_n(r"\w{50}".to_owned(), 512));
    let accepted = host.ok("events.subscribe", same);
    host.case("one pattern for every pane", accepted).await;
}

#[tokio::test]
async fn four_mebibytes_may_wait_for_a_program_that_does_not_read() {
    let host = Host::start().await;
    let pane = host.script("stty raw -echo; echo ready; sleep 600").await;
    let input = json!({"pane_id": pane, "text": text(512 * KIB)});
    let case = async {
        for _ in 0..8 {
            host.ok("pane.send_text", input.clone()).await;
        }
        host.refuses("pane.send_text", input, "pane_send_failed", "4 MiB")
            .await;
    };
    host.case("unread input", case).await;
}

#[tokio::test]
async fn a_terminal_is_at_most_a_thousand_cells_each_way() {
    let host = Host::start().await;
    let frames = host.program.host_socket().with_added_extension("tty");
    let mut stream = BufReader::new(UnixStream::connect(frames).await.unwrap());
    let open = json!({"type": "terminal.open", "pane_id": "w1:p1"});
    let resize = json!({"type": "terminal.resize", "cols": 65535, "rows": 65535});
    let case = async {
        let lines = format!("{open}\n{resize}\n");
        stream.write_all(lines.as_bytes()).await.unwrap();
        let mut lines = stream.lines();
        loop {
            let frame: Value = lines.next_line().await.unwrap().unwrap().parse().unwrap();
            if frame["width"] != 120 {
                return frame;
            }
        }
    };
    let frame = host.case("a huge terminal", case).await;
    assert_eq!([&frame["width"], &frame["height"]], [1000, 1000]);
}

#[tokio::test]
async fn a_client_that_reads_nothing_is_disconnected() {
    let host = Host::start().await;
    let renames = json!({"subscriptions": [{"type": "tab.renamed"}]});
    let (_, mut deaf) = host.open(&request("events.subscribe", renames)).await;
    let case = async {
        // More than a socket holds.
        for number in 0..250 {
            let rename = json!({"tab_id": "w1:t1", "label": format!("{number:04096}")});
            host.ok("tab.rename", rename).await;
        }
        eventually("the close", async || deaf.write_all(b" ").await.err()).await;
    };
    host.case("a deaf subscriber", case).await;
}

#[tokio::test]
async fn a_long_title_is_cut_however_often_it_is_saved() {
    let host = Host::start().await;
    let saves = "\x1b[22t".repeat(4096);
    let output = format!("\x1b]0;{}\x07{saves}ready", text(MIB - 10));
    host.program.home.write("output", output);
    let case = async {
        let pane = json!({"pane_id": host.script("cat output; exec cat").await});
        let title = async || {
            let mut info = host.ok("pane.get", pane.clone()).await;
            Some(info["pane"]["terminal_title"].take()).filter(Value::is_string)
        };
        assert_eq!(eventually("the title", title).await, text(256));
    };
    host.case("a saved title", case).await;
}

#[tokio::test]
async fn a_manifest_or_an_agents_settings_past_the_limit_is_not_read() {
    let host = Host::start().await;
    let home = &host.program.home;
    let link = json!({"path": home.path().join("plugin")});
    let claude = json!({"target": "claude"});
    #[rustfmt::skip]
    let files = [
        ("plugin/herdr-plugin.toml", "plugin.link", link, 256 * KIB, "a = ", ["plugin_manifest_read_failed", "plugin_manifest_parse_failed"]),
        (".claude/settings.json", "integration.install", claude, 8 * MIB, "", ["integration_install_failed"; 2]),
    ];
    for (file, method, params, limit, start, [too_large, malformed]) in files {
        let sentence = format!("at most {limit} bytes");
        let case = async {
            let path = home.write(file, start.to_owned() + &"[".repeat(limit - start.len()));
            host.refuses(method, params.clone(), malformed, file).await;
            for size in [limit as u64 + 1, 64 << 30] {
                let file = std::fs::File::create(&path).unwrap();
                file.set_len(size).unwrap();
                host.refuses(method, params.clone(), too_large, &sentence)
                    .await;
            }
        };
        host.case(file, case).await;
    }
}
