//! Steps that many tests share.

use serde_json::{Value, json};

use super::{Session, eventually};

impl Session {
    /// What `pane.get` says.
    #[track_caller]
    pub(crate) fn pane(&self, pane: &str) -> Value {
        self.call("pane.get", json!({"pane_id": pane}))["pane"].take()
    }

    /// What `agent.get` says.
    #[track_caller]
    pub(crate) fn agent(&self, target: &str) -> Value {
        self.call("agent.get", json!({"target": target}))["agent"].take()
    }

    /// Opens an unfocused tab in `w1`, and gives its pane.
    pub(crate) fn new_tab(&self) -> String {
        let created = self.call("tab.create", json!({"workspace_id": "w1"}));
        created["root_pane"]["pane_id"].as_str().unwrap().to_owned()
    }

    /// Splits a pane, leaving the focus alone.
    pub(crate) fn split(&self, pane: &str, direction: &str, ratio: f64) {
        let params = json!({"target_pane_id": pane, "direction": direction, "ratio": ratio});
        self.call("pane.split", params);
    }

    /// Makes a pane count as the agent `bot` in this state.
    #[track_caller]
    pub(crate) fn report(&self, pane: &str, state: &str) {
        let params =
            json!({"pane_id": pane, "source": "custom:test", "agent": "bot", "state": state});
        self.ok("pane.report_agent", params);
    }

    #[track_caller]
    fn await_screen(&self, pane: &str, what: &str, holds: impl Fn(&str) -> bool) {
        eventually(what, || {
            let read = self.call("pane.read", json!({"pane_id": pane, "source": "visible"}));
            let text = read["read"]["text"].as_str().unwrap();
            holds(text).then_some(()).ok_or_else(|| text.to_owned())
        });
    }

    /// Waits until the shell shows an empty prompt.
    #[track_caller]
    pub(crate) fn await_prompt(&self, pane: &str) {
        self.await_screen(pane, "a prompt", |text| text.trim_end().ends_with('$'));
    }

    /// Waits until the screen has exactly this line.
    #[track_caller]
    pub(crate) fn await_line(&self, pane: &str, line: &str) {
        self.await_screen(pane, line, |text| text.lines().any(|seen| seen == line));
    }

    /// Types a command at the shell's prompt.
    #[track_caller]
    pub(crate) fn run(&self, pane: &str, command: &str) {
        self.await_prompt(pane);
        self.enter(pane, command);
    }

    /// Types a line, whatever is running.
    #[track_caller]
    pub(crate) fn enter(&self, pane: &str, line: &str) {
        let params = json!({"pane_id": pane, "text": line, "keys": ["enter"]});
        self.ok("pane.send_input", params);
    }

    /// Waits until a file in the home holds exactly this.
    #[track_caller]
    pub(crate) fn await_file(&self, relative: &str, expected: &str) {
        eventually(&format!("{expected:?} in {relative}"), || {
            let text = self.file(relative);
            (text == expected).then_some(()).ok_or(text)
        });
    }

    /// Waits until a pane no longer exists.
    #[track_caller]
    pub(crate) fn await_gone(&self, pane: &str) {
        eventually("the pane to go", || {
            let reply = self.begin("pane.get", json!({"pane_id": pane})).reply();
            let gone = reply["error"]["code"] == "pane_not_found";
            gone.then_some(()).ok_or(reply)
        });
    }
}
