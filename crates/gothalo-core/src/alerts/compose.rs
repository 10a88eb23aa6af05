//! The words of an alert, and the answers that its buttons may give.

use crate::push::{Action, Alert, AlertOption, Kind, Subject, cut};
use crate::screen::{Choice, Meaning, Prompt};

/// Code points in a body. A lock screen shows no more.
const BODY_CHARS: usize = 240;
/// Options that the app reads.
const OPTIONS: usize = 4;
/// The longest command or diff that may be allowed from a notification. More must be read in the app.
const ALLOWABLE_BYTES: usize = 1024;

/// An alert before it is fitted to a recipient.
#[derive(Debug, Clone, Default)]
pub(super) struct Draft {
    pub(super) alert: Alert,
    /// The option that [`Action::Allow`] picks.
    pub(super) allow: Option<u32>,
}

impl Draft {
    /// An alert that says only what happened, and where.
    pub(super) fn new(subject: Subject, kind: Kind, server_name: &str, title: &str) -> Self {
        let agent_title = if title.is_empty() {
            &subject.pane
        } else {
            title
        }
        .to_owned();
        let alert = Alert {
            subject,
            kind,
            title: match server_name {
                "" => agent_title.clone(),
                server => format!("{server} · {agent_title}"),
            },
            server_name: server_name.into(),
            agent_title,
            body: opening(kind).into(),
            ..Alert::default()
        };
        Self { alert, allow: None }
    }

    /// Adds the question, or the first line of the result.
    pub(super) fn say(&mut self, line: &str) {
        if !line.is_empty() {
            self.alert.body = cut(&format!("{} — {line}", self.alert.body), BODY_CHARS);
            if self.alert.kind.is_waiting() {
                self.alert.question = line.into();
            }
        }
    }

    pub(super) fn ask(&mut self, prompt: &Prompt) {
        self.say(&prompt.question);
        let label = |choice: &Choice| match (choice.label.trim(), &choice.key) {
            ("", _) => None,
            (label, Some(_)) => Some(label.to_owned()),
            (label, None) => Some(format!("{}. {label}", choice.index)),
        };
        let labels: Vec<_> = prompt.choices.iter().filter_map(label).collect();
        if !labels.is_empty() {
            self.alert.body = cut(
                &format!("{} · {}", self.alert.body, labels.join(" / ")),
                BODY_CHARS,
            );
        }
        self.alert.detail.clone_from(&prompt.detail);
        self.alert.options = options(&prompt.choices);

        let once = prompt
            .choices
            .iter()
            .find(|choice| choice.meaning == Meaning::AllowOnce);
        let readable = !prompt.detail_cut && prompt.detail.len() <= ALLOWABLE_BYTES;
        self.allow = once.filter(|_| readable).map(|choice| choice.index);
        let allow = self.allow.map(|_| Action::Allow);
        let decline = prompt.kind.is_permission().then_some(Action::Decline);
        self.alert.buttons.actions = allow.into_iter().chain(decline).collect();
    }

    /// The same alert with only what routes a tap. Its seq is 0, so nothing is approved unseen.
    pub(super) fn private(&self) -> Self {
        let mut bare = Self::new(self.alert.subject.clone(), self.alert.kind, "", "An agent");
        bare.alert.id = self.alert.id;
        bare
    }
}

fn opening(kind: Kind) -> &'static str {
    if kind.is_waiting() {
        "Needs you"
    } else {
        "Finished"
    }
}

/// The app's Reject button sends the first option that has a key, or failing that the first that is
/// not highlighted, which is often "always allow". So the last option is a keyed decline, and no
/// other has a key. Reject is not checked for staleness, so where the dialog offers no such key it
/// is Esc, which can grant nothing on whatever has taken the dialog's place.
fn options(choices: &[Choice]) -> Vec<AlertOption> {
    if choices.is_empty() {
        return Vec::new();
    }
    let option = |choice: &Choice| AlertOption {
        index: choice.index,
        label: choice.label.clone(),
        selected: choice.selected,
        key: choice.key.clone(),
    };
    let own = choices
        .iter()
        .find(|choice| choice.key.is_some() && choice.meaning == Meaning::Decline);
    let decline = own.map_or_else(
        || AlertOption {
            label: "Decline".into(),
            key: Some("esc".into()),
            ..AlertOption::default()
        },
        option,
    );
    let numbered = choices.iter().filter(|choice| choice.key.is_none());
    numbered
        .take(OPTIONS - 1)
        .map(option)
        .chain([decline])
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::screen::PromptKind;

    fn asking(prompt: &Prompt) -> Draft {
        let mut draft = Draft::new(Subject::default(), Kind::Blocked, "desk", "Fix cache");
        draft.ask(prompt);
        draft
    }

    #[test]
    fn a_long_body_is_cut_at_240_code_points_and_the_question_is_not() {
        let question = "語".repeat(300);
        let alert = asking(&Prompt {
            question: question.clone(),
            ..Prompt::default()
        })
        .alert;
        assert_eq!(alert.body, format!("Needs you — {}…", "語".repeat(227)));
        assert_eq!((alert.question, alert.options), (question, Vec::new()));
    }

    #[test]
    fn only_a_command_that_is_shown_whole_can_be_allowed() {
        let yes = Choice {
            index: 1,
            meaning: Meaning::AllowOnce,
            ..Choice::default()
        };
        let whole = Prompt {
            kind: PromptKind::Shell,
            choices: vec![yes],
            ..Prompt::default()
        };
        assert_eq!(
            asking(&whole).alert.buttons.actions,
            [Action::Allow, Action::Decline]
        );
        let long = Prompt {
            detail: "x".repeat(ALLOWABLE_BYTES + 1),
            ..whole.clone()
        };
        for partial in [
            long,
            Prompt {
                detail_cut: true,
                ..whole
            },
        ] {
            let draft = asking(&partial);
            assert_eq!(
                (draft.allow, draft.alert.buttons.actions),
                (None, vec![Action::Decline])
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn reject_always_declines_and_allow_never_lasts(menu in prop::collection::vec((0..4usize, any::<bool>()), 1..9)) {
            let meanings = [Meaning::AllowOnce, Meaning::AllowAlways, Meaning::Decline, Meaning::Other];
            let choice = |((meaning, keyed), index): ((usize, bool), u32)| Choice {
                index,
                meaning: meanings[meaning],
                key: keyed.then(|| format!("{:?}", meanings[meaning])),
                ..Choice::default()
            };
            let choices: Vec<_> = menu.into_iter().zip(1..).map(choice).collect();
            let draft = asking(&Prompt { choices: choices.clone(), ..Prompt::default() });

            let reject = draft.alert.options.iter().find_map(|option| option.key.as_deref());
            prop_assert!(matches!(reject, Some("esc" | "Decline")));
            prop_assert!(draft.alert.options.len() <= OPTIONS);
            prop_assert!(draft.allow.is_none_or(|index| choices[index as usize - 1].meaning == Meaning::AllowOnce));
        }
    }
}
