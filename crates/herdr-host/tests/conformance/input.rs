//! The bytes that keys and text become.

use serde_json::json;

use crate::harness::Session;

/// A session whose pane prints `modes`, then copies its raw input to `~/input`.
fn listening(modes: &str) -> Session {
    let s = Session::start();
    let command = format!(r"stty raw -echo; printf '{modes}ready\r\n'; cat > ~/input");
    s.run("w1:p1", &command);
    s.await_line("w1:p1", "ready");
    s
}

#[track_caller]
fn assert_keys(s: &Session, table: &[(&str, &str)]) {
    let mut expected = String::new();
    for (key, bytes) in table {
        s.ok("pane.send_keys", json!({"pane_id": "w1:p1", "keys": [key]}));
        expected.push_str(bytes);
    }
    s.await_file("input", &expected);
}

#[test]
fn named_keys_become_their_bytes() {
    let table = [
        ("enter", "\r"),
        ("Return", "\r"),
        ("esc", "\x1b"),
        ("escape", "\x1b"),
        ("tab", "\t"),
        ("backspace", "\x7f"),
        ("bs", "\x7f"),
        ("space", " "),
        (" ENTER ", "\r"),
        ("up", "\x1b[A"),
        ("down", "\x1b[B"),
        ("right", "\x1b[C"),
        ("left", "\x1b[D"),
        ("f1", "\x1bOP"),
        ("f4", "\x1bOS"),
        ("f5", "\x1b[15~"),
        ("F12", "\x1b[24~"),
    ];
    assert_keys(&listening(""), &table);
}

#[test]
fn characters_and_their_names_are_typed() {
    let table = [
        ("a", "a"),
        ("A", "A"),
        ("1", "1"),
        ("é", "é"),
        ("+", "+"),
        ("?", "?"),
        ("plus", "+"),
        ("minus", "-"),
        ("comma", ","),
        ("period", "."),
        ("slash", "/"),
        ("backslash", "\\"),
        ("quote", "'"),
        ("double_quote", "\""),
        ("semicolon", ";"),
        ("colon", ":"),
        ("percent", "%"),
        ("ampersand", "&"),
        ("backtick", "`"),
    ];
    assert_keys(&listening(""), &table);
}

#[test]
fn chords_become_their_bytes() {
    let table = [
        ("ctrl+c", "\x03"),
        ("C-c", "\x03"),
        ("control+j", "\n"),
        ("Ctrl+h", "\x08"),
        ("ctrl+space", "\0"),
        ("alt+x", "\x1bx"),
        ("alt+enter", "\x1b\r"),
        ("shift+a", "A"),
        ("shift+tab", "\x1b[Z"),
        ("ctrl+up", "\x1b[1;5A"),
        ("shift+left", "\x1b[1;2D"),
        ("shift+enter", "\x1b[27;2;13~"),
    ];
    assert_keys(&listening(""), &table);
}

#[test]
fn arrows_follow_the_application_cursor_mode() {
    assert_keys(
        &listening(r"\033[?1h"),
        &[("up", "\x1bOA"), ("left", "\x1bOD")],
    );
}

#[test]
fn one_unknown_key_sends_nothing_at_all() {
    let s = listening("");
    for key in ["", "nonsense", "ctrl+", "ctrl", "a+b", "prefix+c", "C-d"] {
        let keys = json!({"pane_id": "w1:p1", "keys": ["y", key]});
        s.refuses("pane.send_keys", keys, "invalid_key");
        let input = json!({"pane_id": "w1:p1", "text": "yes", "keys": [key]});
        s.refuses("pane.send_input", input, "invalid_key");
    }
    assert_keys(&s, &[("n", "n")]);
}

#[test]
fn text_arrives_unchanged_and_before_its_keys() {
    let s = listening("");
    s.ok(
        "pane.send_text",
        json!({"pane_id": "w1:p1", "text": "世界\n\x1b[A"}),
    );
    s.ok(
        "pane.send_input",
        json!({"pane_id": "w1:p1", "text": "a\nb", "keys": ["tab", "enter"]}),
    );
    s.await_file("input", "世界\n\x1b[Aa\nb\t\r");
}

#[test]
fn only_send_input_brackets_a_paste() {
    let s = listening(r"\033[?2004h");
    s.ok("pane.send_text", json!({"pane_id": "w1:p1", "text": "raw"}));
    s.ok(
        "pane.send_input",
        json!({"pane_id": "w1:p1", "keys": ["tab"]}),
    );
    s.enter("w1:p1", "a\nb");
    s.await_file("input", "raw\t\x1b[200~a\nb\x1b[201~\r");
}

#[test]
fn a_long_text_arrives_whole() {
    let s = listening("");
    let text = "0123456789".repeat(10_000);
    s.ok("pane.send_text", json!({"pane_id": "w1:p1", "text": text}));
    s.await_file("input", &text);
}

#[test]
fn the_terminal_answers_a_cursor_query() {
    listening(r"\033[5;1H\033[6n").await_file("input", "\x1b[5;1R");
}
