//! Files and input that commands read: the configuration, the Go bridge's lists and transcripts.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::process::Stdio;

use gothalo_testkit::Program;
use serde_json::{Value, json};

use super::{KIB, MIB, assert_says, cap};

const SERVE: &[&str] = &["serve", "--addr", "127.0.0.1:0"];
const SCREEN: &[&str] = &["inspect", "screen", "--kind", "claude"];

async fn complaint(program: &Program, args: &[&str], input: impl Into<Stdio>) -> String {
    let output = cap::run(program, args, input).await;
    assert_eq!(output.status.code(), Some(1), "{args:?}: {output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn a_file_past_its_limit_is_named_with_the_limit() {
    let tls = [SERVE, &["--tls-cert", "tls.pem", "--tls-key", "tls.pem"]].concat();
    for (file, args, mebibytes) in [
        (".gothalo/config.json", SERVE, 1),
        (".gothalo/devices.json", SERVE, 16),
        ("tls.pem", &tls, 1),
        ("screen", &[SCREEN, &["screen"]].concat(), 4),
    ] {
        let (program, sentence) = (cap::program(), format!("over {mebibytes} MiB"));
        // The first byte too many is the start of a character.
        let path = program.home.write(file, " ".repeat(mebibytes * MIB) + "é");
        let just_past = complaint(&program, args, Stdio::null()).await;
        File::create(&path).unwrap().set_len(64 << 30).unwrap();
        let far_past = complaint(&program, args, Stdio::null()).await;
        for said in [just_past, far_past] {
            assert_says(&said, file);
            assert_says(&said, &sentence);
        }
    }
}

#[tokio::test]
async fn parameters_may_fill_their_limit_and_no_more() {
    let program = cap::program();
    for (last, sentence) in [("", "host is not running"), ("é", "over 2 MiB")] {
        let text = " ".repeat(2 * MIB - 2) + "{}" + last;
        let input = File::open(program.home.write("params", text)).unwrap();
        let said = complaint(&program, &["api", "ping", "-"], input).await;
        assert_says(&said, sentence);
    }
}

#[tokio::test]
async fn input_that_never_ends_is_refused() {
    let program = cap::program();
    fs::create_dir(program.home.path().join(".gothalo")).unwrap();
    for (args, sentence) in [
        (&[SCREEN, &["-"]].concat()[..], "over 4 MiB"),
        (&["api", "ping", "-"], "over 2 MiB"),
    ] {
        let zeros = File::open("/dev/zero").unwrap();
        assert_says(&complaint(&program, args, zeros).await, sentence);
    }
    symlink(
        "/dev/zero",
        program.home.path().join(".gothalo/config.json"),
    )
    .unwrap();
    let said = complaint(&program, SERVE, Stdio::null()).await;
    assert_says(&said, "over 1 MiB");
}

#[tokio::test]
async fn a_file_that_nests_without_end_is_refused() {
    let program = cap::program();
    program.home.write(".gothalo/config.json", "[".repeat(MIB));
    let said = complaint(&program, SERVE, Stdio::null()).await;
    assert_says(&said, "recursion limit");
}

/// The largest terminal, full of what each reader looks for.
#[tokio::test]
async fn a_screen_of_a_thousand_rows_and_columns_is_read() {
    let program = cap::program();
    let rule = "─".repeat(300);
    let rows = [&rule, "❯ 1. Yes", "› 1. Yes", "  2. No", "┃  a", "│ a │"];
    let screen = rows.map(|row| format!("{row}{:600}.\n", "")).concat();
    program.home.write("screen", screen.repeat(167));
    for reader in gothalo_core::screen::READERS {
        let args = ["inspect", "screen", "--kind", reader.kind(), "screen"];
        let output = cap::run(&program, &args, Stdio::null()).await;
        assert!(output.status.success(), "{output:?}");
        let card: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(card["agent_kind"], reader.kind());
    }
}

async fn texts(program: &Program, kind: &str, file: &str) -> Vec<Value> {
    let args = ["inspect", "transcript", "--kind", kind, file];
    let output = cap::run(program, &args, Stdio::null()).await;
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{file}: {} {said}", output.status);
    let entries = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    entries.map(|entry| entry.unwrap()["text"].take()).collect()
}

fn last_line() -> String {
    let record = json!({"type": "user", "message": {"content": "last"}});
    format!("\n{record}\n")
}

#[tokio::test]
async fn a_line_of_a_log_may_be_larger_than_memory() {
    let program = cap::program();
    let start = r#"{"type":"user","message":{"content":""#;
    let log = File::create(program.home.path().join("log")).unwrap();
    log.write_all_at(start.as_bytes(), 0).unwrap();
    let (end, at) = (r#""}}"#.to_owned() + &last_line(), cap::GROWTH + MIB);
    log.write_all_at(end.as_bytes(), at as u64).unwrap();
    let wanted = ["\0".repeat(20_000), "last".to_owned()];
    assert!(texts(&program, "claude", "log").await == wanted);

    program
        .home
        .write("deep", "[".repeat(8 * MIB) + &last_line());
    let wanted = ["[unreadable record]", "last"];
    assert_eq!(texts(&program, "claude", "deep").await, wanted);
}

#[tokio::test]
async fn a_message_of_many_parts_costs_no_more_than_they_do() {
    const PARTS: usize = 50_000;
    let program = cap::program();
    let part = json!({"type": "text", "text": "a"});
    let data = json!({"time": {"completed": 1}, "content": vec![part; PARTS]});
    let store = format!(
        "CREATE TABLE session_v2 (id, parent_id, directory);
         CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
         INSERT INTO session_v2 (id) VALUES ('s');
         INSERT INTO session_message VALUES ('m', 's', 'assistant', 1, 1, 1, '{data}');"
    );
    let db = rusqlite::Connection::open(program.home.path().join("db")).unwrap();
    db.execute_batch(&store).unwrap();
    assert_eq!(texts(&program, "opencode", "db").await.len(), PARTS);
}

/// A Zstandard frame of this many spaces, four bytes for each 128 KiB, and then the last line.
fn packed(spaces: usize) -> Vec<u8> {
    let block = |bytes: usize, kind: usize| (bytes << 3 | kind).to_le_bytes()[..3].to_vec();
    let (repeated, last_and_plain) = (0b010, 0b001);
    let run = [block(128 * KIB, repeated), vec![b' ']].concat();
    let head = b"\x28\xb5\x2f\xfd\x00\x38".to_vec();
    let end = [block(last_line().len(), last_and_plain), last_line().into()];
    [head, run.repeat(spaces / (128 * KIB)), end.concat()].concat()
}

#[tokio::test]
async fn a_log_that_unpacks_past_the_limit_is_refused_before_it_fills_the_disk() {
    let program = cap::program();
    program.home.write("large.jsonl.zst", packed(65 * MIB));
    assert_eq!(texts(&program, "claude", "large.jsonl.zst").await, ["last"]);

    program.home.write("bomb.jsonl.zst", packed(64 << 30));
    let args = ["inspect", "transcript", "--kind", "codex", "bomb.jsonl.zst"];
    let said = complaint(&program, &args, Stdio::null()).await;
    assert_says(&said, "it unpacks to more than 4 GiB");
}
