//! The scripted agents' dialogs. They look and take keys as Claude Code's do.

use super::keys::Key;
use super::screen::{ACCENT, FAINT, Rows};
use super::script::Question;

/// How a dialog was left.
pub(super) enum Outcome<T> {
    Answered(T),
    Declined,
}

pub(super) trait Dialog {
    type Answer;
    fn draw(&self, rows: &mut Rows);
    fn press(&mut self, key: Key) -> Option<Outcome<Self::Answer>>;
}

/// Asks leave to run a command or make an edit.
pub(super) struct Permission {
    pub(super) title: &'static str,
    pub(super) subject: &'static str,
    pub(super) body: Vec<String>,
    pub(super) question: String,
    pub(super) on_no: bool,
}

impl Dialog for Permission {
    type Answer = ();

    fn draw(&self, rows: &mut Rows) {
        rows.rule('─');
        rows.put(ACCENT, " ", self.title);
        rows.put("", " ", self.subject);
        rows.rule('╌');
        self.body.iter().for_each(|line| rows.put("", " ", line));
        rows.rule('╌');
        rows.put("", " ", &self.question);
        option(rows, " ", 1, !self.on_no, "Yes");
        option(rows, " ", 2, self.on_no, "No");
        rows.blank();
        rows.put(FAINT, " ", "enter to confirm · esc to cancel");
    }

    fn press(&mut self, key: Key) -> Option<Outcome<()>> {
        match (digit(&key), key) {
            (Some(1), _) => return Some(Outcome::Answered(())),
            (_, Key::Enter) if !self.on_no => return Some(Outcome::Answered(())),
            (Some(2), _) | (_, Key::Enter | Key::Escape | Key::Interrupt) => {
                return Some(Outcome::Declined);
            }
            (_, Key::Up | Key::Down) => self.on_no = !self.on_no,
            _ => {}
        }
        None
    }
}

/// One question, or several and then a review.
pub(super) struct Form {
    questions: &'static [Question],
    answers: Vec<String>,
    /// The highlighted row: the options, the text field, and among checkboxes the button.
    at: usize,
    checked: Vec<usize>,
    typed: String,
}

impl Form {
    pub(super) fn new(questions: &'static [Question]) -> Self {
        Self {
            questions,
            answers: Vec::new(),
            at: 0,
            checked: Vec::new(),
            typed: String::new(),
        }
    }

    fn summary(&self) -> String {
        let pairs = self.questions.iter().zip(&self.answers);
        let lines = pairs.map(|(question, answer)| format!("{}: {answer}", question.header));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn draw_question(&self, rows: &mut Rows, question: &Question) {
        rows.put("", "  ", question.text);
        rows.blank();
        let label = |text: &str, checked| match (question.multiple, checked) {
            (false, _) => text.to_owned(),
            (true, false) => format!("[ ] {text}"),
            (true, true) => format!("[✔] {text}"),
        };
        let indent = " ".repeat(if question.multiple { 11 } else { 7 });
        for (at, (name, description)) in question.options.iter().enumerate() {
            let name = label(name, self.checked.contains(&at));
            option(rows, "  ", at + 1, self.at == at, &name);
            rows.put(FAINT, &indent, description);
        }
        let field = question.options.len();
        let shown = match self.typed.as_str() {
            "" => label("Type something else", false),
            typed => label(typed, true),
        };
        option(rows, "  ", field + 1, self.at == field, &shown);
        if question.multiple {
            rows.put(
                "",
                if self.at > field {
                    "  ❯    "
                } else {
                    "       "
                },
                "Next",
            );
        }
    }

    /// The answer to the open question, if this key gives it.
    fn answer(&mut self, question: &Question, key: Key) -> Option<String> {
        let field = question.options.len();
        let mut picked = digit(&key).map(|digit| digit - 1);
        match key {
            Key::Text(text) if self.at == field => {
                self.typed.push_str(&text.replace('\n', " "));
                return None;
            }
            Key::Backspace if self.at == field => _ = self.typed.pop(),
            Key::Up => self.at = self.at.saturating_sub(1),
            Key::Down => self.at = (self.at + 1).min(field + usize::from(question.multiple)),
            Key::Enter if self.at < field => picked = Some(self.at),
            Key::Enter | Key::Tab => {
                let names = self.checked.iter().map(|&at| question.options[at].0);
                let all = names.chain([self.typed.as_str()]).filter(|n| !n.is_empty());
                return Some(all.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty());
            }
            _ => {}
        }
        match picked.filter(|&at| at <= field)? {
            at if at == field => self.at = field,
            at if !question.multiple => return Some(question.options[at].0.to_owned()),
            at if self.checked.contains(&at) => self.checked.retain(|&other| other != at),
            at => self.checked.push(at),
        }
        None
    }
}

impl Dialog for Form {
    type Answer = String;

    fn draw(&self, rows: &mut Rows) {
        let tabs = self.questions.iter().enumerate().map(|(at, question)| {
            let mark = if at < self.answers.len() { " ✔" } else { "" };
            format!("{}{mark}  ", question.header)
        });
        let bar = match self.questions {
            [only] => format!("Ask · {}", only.header),
            _ => format!("Ask  {}Submit", tabs.collect::<String>()),
        };
        rows.rule('─');
        rows.put(ACCENT, "  ", &bar);
        rows.blank();
        if let Some(question) = self.questions.get(self.answers.len()) {
            self.draw_question(rows, question);
        } else {
            rows.put("", "  ", &self.summary());
            rows.blank();
            option(rows, "  ", 1, self.at == 0, "Submit answers");
            option(rows, "  ", 2, self.at == 1, "Cancel");
        }
        rows.blank();
        rows.put(FAINT, "  ", "enter to select · esc to cancel");
    }

    fn press(&mut self, key: Key) -> Option<Outcome<String>> {
        if matches!(key, Key::Escape | Key::Interrupt) {
            return Some(Outcome::Declined);
        }
        let Some(question) = self.questions.get(self.answers.len()) else {
            if matches!(key, Key::Up | Key::Down) {
                self.at = 1 - self.at;
            }
            return match digit(&key).or((key == Key::Enter).then_some(self.at + 1))? {
                1 => Some(Outcome::Answered(self.summary())),
                2 => Some(Outcome::Declined),
                _ => None,
            };
        };
        let answer = self.answer(question, key)?;
        self.answers.push(answer);
        (self.at, self.checked, self.typed) = Default::default();
        (self.questions.len() == 1).then(|| Outcome::Answered(self.summary()))
    }
}

fn option(rows: &mut Rows, margin: &str, number: usize, highlighted: bool, label: &str) {
    let (style, mark) = if highlighted {
        (ACCENT, '❯')
    } else {
        ("", ' ')
    };
    rows.put(style, &format!("{margin}{mark} {number}. "), label);
}

fn digit(key: &Key) -> Option<usize> {
    match key {
        Key::Text(text) if text.len() == 1 => text.parse().ok().filter(|&digit| digit > 0),
        _ => None,
    }
}
