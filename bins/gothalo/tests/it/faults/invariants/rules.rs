//! What must hold, as plain functions of the record, each with the records that it must refuse.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::faults::ledger::{Prompt, prompt_in};
use crate::faults::traffic::{Device, Standing};

type Verdict = Result<(), String>;

/// Every pane, by the bridge's id for it.
pub(in crate::faults) type View = BTreeMap<String, Row>;

#[derive(Debug, Clone, PartialEq)]
pub(in crate::faults) struct Row {
    terminal: String,
    /// Its agent's, if it has one.
    pub(in crate::faults) status: Option<String>,
    pub(in crate::faults) prompt: Option<usize>,
}

/// Each pane's record in a server's or the bridge's snapshot, and its row without a prompt.
pub(in crate::faults) fn rows(snapshot: &Value) -> Vec<(Value, Row)> {
    let list = |name: &str| snapshot[name].as_array().into_iter().flatten();
    let row = |pane: &Value| {
        let agent = list("agents").find(|agent| agent["pane_id"] == pane["pane_id"]);
        Row {
            terminal: pane["terminal_id"].as_str().unwrap().into(),
            status: agent.map(|agent| agent["agent_status"].as_str().unwrap().into()),
            prompt: None,
        }
    };
    list("panes")
        .map(|pane| (pane.clone(), row(pane)))
        .collect()
}

/// The prompt that a phone's notification for each pane tells of.
#[derive(Debug, Clone, Default)]
pub(in crate::faults) struct Tray(BTreeMap<String, usize>);

impl Tray {
    /// Any message replaces the pane's last.
    pub(in crate::faults) fn take_in(&mut self, message: &Value) {
        let pane = message["agent"].as_str().unwrap().to_owned();
        match message["detail"].as_str().and_then(prompt_in) {
            Some(prompt) => self.0.insert(pane, prompt),
            None => self.0.remove(&pane),
        };
    }
}

/// No prompt is answered twice or wrongly, and no reply lies about it.
pub(super) fn answers(prompts: &[Prompt]) -> Verdict {
    for (number, prompt) in prompts.iter().enumerate() {
        let Prompt { asks, keys, .. } = prompt;
        let applied: Vec<_> = asks
            .iter()
            .filter(|ask| ask.applied == Some(true))
            .collect();
        let unrefused = |key: &str| {
            asks.iter()
                .any(|it| it.key == key && it.applied != Some(false))
        };
        let wrong = match (&keys[..], &applied[..]) {
            ([_, _, ..], _) | (_, [_, _, ..]) => "was answered twice",
            ([key], [ask]) if key != ask.key => "got another answer than was applied",
            ([key], []) if !unrefused(key) => "got an answer that nobody gave it",
            ([], [_]) if !prompt.killed => "never got the answer that was applied",
            _ => continue,
        };
        return Err(format!("prompt {number} {wrong}: {prompt:?}"));
    }
    Ok(())
}

/// No acknowledged pairing or revocation is lost. `status` is what the device's bearer gets.
pub(super) fn device(device: &Device, listed: bool, status: u16) -> Verdict {
    match (device.standing, listed, status) {
        (Standing::Paired | Standing::InDoubt, true, 200) => Ok(()),
        (Standing::Revoked | Standing::InDoubt, false, 401) => Ok(()),
        _ => Err(format!("{device:?} gets {status}, and listed is {listed}")),
    }
}

/// A phone shows the true state.
pub(super) fn view(truth: &View, shown: &View) -> Verdict {
    same("a phone shows", shown, truth)
}

/// So does a terminal.
pub(super) fn screen(truth: &str, shown: &str) -> Verdict {
    let [truth, shown] =
        [truth, shown].map(|it| Vec::from_iter(it.trim_end().lines().map(str::trim_end)));
    same("a terminal shows", &shown, &truth)
}

/// Every open prompt has its notification, and no other prompt has one.
pub(super) fn alerts(truth: &View, tray: &Tray) -> Verdict {
    let open = truth
        .iter()
        .filter_map(|(pane, row)| Some((pane.clone(), row.prompt?)));
    same("a phone has alerts for", &tray.0, &open.collect())
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: &T, truth: &T) -> Verdict {
    if found == truth {
        return Ok(());
    }
    Err(format!("{what} {found:?}\nbut the truth is {truth:?}"))
}

mod tests {
    use serde_json::json;

    use super::*;
    use crate::faults::ledger::{Ask, command};

    fn blocked_at(prompt: usize) -> View {
        let row = Row {
            terminal: "t1".into(),
            status: Some("blocked".into()),
            prompt: Some(prompt),
        };
        [("w1:p1".into(), row)].into()
    }

    #[test]
    fn a_second_wrong_unasked_or_missing_key_is_caught() {
        let judge = |asks: &[(&'static str, Option<bool>)], keys: &[&str]| {
            let asks = asks.iter().map(|&(key, applied)| Ask {
                seq: 1,
                key,
                applied,
            });
            let verdict = answers(&[Prompt {
                asks: asks.collect(),
                keys: keys.iter().map(|&key| key.into()).collect(),
                ..Prompt::default()
            }]);
            verdict.err().unwrap_or_default()
        };
        let (yes, no) = (Some(true), Some(false));
        assert_eq!(judge(&[("1", yes), ("2", no)], &["1"]), "");
        assert_eq!(judge(&[("1", None), ("2", no)], &["1"]), "");
        assert!(judge(&[("1", yes), ("1", None)], &["1", "1"]).contains("twice"));
        assert!(judge(&[("1", yes), ("1", yes)], &["1"]).contains("twice"));
        assert!(judge(&[("1", yes), ("2", None)], &["2"]).contains("another answer"));
        assert!(judge(&[("1", no)], &["1"]).contains("nobody gave"));
        assert!(judge(&[], &["1"]).contains("nobody gave"));
        assert!(judge(&[("1", yes)], &[]).contains("never got"));
    }

    #[test]
    fn a_lost_pairing_or_revocation_is_caught() {
        let holds = |standing, listed, status| {
            let (id, bearer) = Default::default();
            device(
                &Device {
                    id,
                    bearer,
                    standing,
                },
                listed,
                status,
            )
            .is_ok()
        };
        assert!(holds(Standing::Paired, true, 200) && holds(Standing::Revoked, false, 401));
        assert!(!holds(Standing::Paired, false, 401));
        assert!(!holds(Standing::Revoked, true, 200));
        assert!(!holds(Standing::InDoubt, false, 200));
    }

    #[test]
    fn a_stale_view_or_screen_is_caught() {
        let truth = blocked_at(2);
        assert!(view(&truth, &truth).is_ok());
        assert!(view(&truth, &blocked_at(1)).is_err());
        assert!(view(&truth, &View::new()).is_err());
        assert!(view(&View::new(), &truth).is_err());
        assert!(screen("a\n$", "a  \n$ \n\n").is_ok());
        assert!(screen("a\nb\n$", "a\n$").is_err());
    }

    #[test]
    fn a_missing_outdated_or_withdrawn_alert_is_caught() {
        let alert =
            |prompt| json!({ "type": "alert", "agent": "w1:p1", "detail": command(prompt) });
        let (truth, mut tray) = (blocked_at(2), Tray::default());
        assert!(alerts(&truth, &tray).is_err());
        tray.take_in(&alert(1));
        assert!(alerts(&truth, &tray).is_err());
        tray.take_in(&alert(2));
        assert!(alerts(&truth, &tray).is_ok());
        assert!(alerts(&View::new(), &tray).is_err());
        tray.take_in(&json!({ "type": "dismiss", "agent": "w1:p1" }));
        assert!(alerts(&truth, &tray).is_err());
    }
}
