//! Every source and format of `pane.read`.

use serde_json::{Value, json};

use crate::harness::{Session, either, has};

const SOURCES: [&str; 4] = ["visible", "recent", "recent_unwrapped", "detection"];

/// A session whose pane shows this on a clean screen, with no prompt after it.
fn showing(output: &str, last_line: &str) -> Session {
    let s = Session::start();
    s.write("screen", &format!("\x1b[H\x1b[2J\x1b[3J{output}"));
    s.run("w1:p1", "cat ~/screen -");
    s.await_line("w1:p1", last_line);
    s
}

fn read(s: &Session, source: &str, format: &str, lines: Option<u32>) -> Value {
    let params = json!({"pane_id": "w1:p1", "source": source, "format": format, "lines": lines});
    let expected = json!({"type": "pane_read", "read": {"pane_id": "w1:p1", "tab_id": "w1:t1",
        "workspace_id": "w1", "source": source, "format": format}});
    s.check("pane.read", params, expected)["read"].take()
}

fn numbers(from: u32, to: u32) -> String {
    (from..=to).map(|number| format!("{number}\n")).collect()
}

#[test]
fn text_has_no_styles_or_trailing_blanks_and_wraps_at_the_edge() {
    let long = "x".repeat(130);
    let s = showing(
        &format!("\x1b[31mred\x1b[0m  \n\n{long}\n世界 e\u{301}\nend\n"),
        "end",
    );
    let wrapped = format!(
        "red\n\n{}\n{}\n世界 e\u{301}\nend\n",
        &long[..120],
        &long[120..]
    );
    for source in ["visible", "recent", "detection"] {
        has(
            &read(&s, source, "text", None),
            json!({"text": wrapped, "truncated": false}),
        );
    }
    let unwrapped = format!("red\n\n{long}\n世界 e\u{301}\nend");
    assert_eq!(
        read(&s, "recent_unwrapped", "text", None)["text"],
        unwrapped
    );
}

#[test]
fn ansi_keeps_styles_except_for_detection() {
    let output = "\x1b[31mred\x1b[0m \x1b[1mbold\x1b[0m\n\x1b[48;2;1;2;3mrgb\x1b[0m\nend\n";
    let s = showing(output, "end");
    let styled = "\x1b[0m\x1b[38;5;1mred\x1b[0m \x1b[0m\x1b[1mbold\x1b[0m\r\n\
                  \x1b[0m\x1b[48;2;1;2;3mrgb\x1b[0m\r\nend";
    for source in ["visible", "recent", "recent_unwrapped"] {
        assert_eq!(read(&s, source, "ansi", None)["text"], styled, "{source}");
    }
    let plain = "red bold\nrgb\nend\n";
    assert_eq!(read(&s, "detection", "ansi", None)["text"], plain);
    let params = json!({"pane_id": "w1:p1", "source": "visible", "strip_ansi": false});
    s.check(
        "pane.read",
        params,
        json!({"read": {"format": "text", "text": plain}}),
    );
}

#[test]
fn the_screen_is_emulated_rather_than_logged() {
    let s = showing(
        "one\ntwo\nthree\n\x1b[2;1H\x1b[2K2\x1b[1;2HN\ta\x1b[4;1Hxxx\rend\n",
        "end",
    );
    assert_eq!(
        read(&s, "visible", "text", None)["text"],
        "oNe     a\n2\nthree\nend\n"
    );
}

#[test]
fn the_alternate_screen_hides_the_main_one() {
    let s = showing("main\n\x1b[?1049h\x1b[Hfull screen\n", "full screen");
    for source in SOURCES {
        let text = read(&s, source, "text", None)["text"].take();
        assert_eq!(text.as_str().unwrap().trim_end(), "full screen", "{source}");
    }
}

#[test]
fn recent_reaches_into_the_scrollback_up_to_a_thousand_rows() {
    let s = showing(&numbers(1, 1500), "1500");
    // The cursor's empty row counts as one of the rows of `recent`, but not of `visible`.
    for (source, lines, first, truncated) in [
        ("visible", None, 1462, false),
        ("visible", Some(3), 1498, true),
        ("visible", Some(2000), 1462, false),
        ("detection", None, 1462, false),
        ("detection", Some(3), 1498, true),
        ("recent", None, 1422, true),
        ("recent", Some(3), 1499, true),
        ("recent", Some(2000), 502, true),
    ] {
        let expected = json!({"text": numbers(first, 1500), "truncated": truncated});
        has(&read(&s, source, "text", lines), expected);
    }
    assert_eq!(
        read(&s, "recent_unwrapped", "text", Some(3))["text"],
        "1499\n1500"
    );
    assert_eq!(s.pane("w1:p1")["scroll"]["max_offset_from_bottom"], 1461);
}

#[test]
fn a_few_recent_rows_of_a_mostly_empty_screen_are_blank() {
    let s = showing("one\ntwo\nthree\n", "three");
    has(
        &read(&s, "visible", "text", Some(2)),
        json!({"text": "two\nthree\n", "truncated": true}),
    );
    has(
        &read(&s, "recent", "text", Some(2)),
        json!({"text": "", "truncated": true}),
    );
    for source in SOURCES {
        assert_eq!(read(&s, source, "text", Some(0))["text"], "", "{source}");
    }
}

#[test]
fn the_revision_of_a_read_counts_changes_only_on_our_host() {
    let s = Session::start();
    let revision = || {
        read(&s, "visible", "text", None)["revision"]
            .as_u64()
            .unwrap()
    };
    let before = revision();
    s.run("w1:p1", "echo changed");
    s.await_line("w1:p1", "changed");
    // Herdr always says 0. A real count lets a client wait for the next change.
    assert_eq!(revision() > before, either(false, true));
}
