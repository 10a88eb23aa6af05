//! Claude Code's screens, rebuilt around a given command or draft, for a replay agent to show.

use crate::ReplayAgent;

const WIDTH: usize = 80;

/// The dialog that asks leave to run `command`, with option `highlight` of three highlighted.
pub fn shell_dialog(command: &str, highlight: usize) -> String {
    let (rule, dashes) = ("─".repeat(WIDTH), "╌".repeat(WIDTH));
    let labels = [
        "Yes",
        "Yes, and always allow access to /home/dev/demo from this project",
        "No",
    ];
    let option = |(label, n)| format!(" {} {n}. {label}\n", if n == highlight { '❯' } else { ' ' });
    let options: String = labels.into_iter().zip(1..).map(option).collect();
    format!(
        "● I need the shell.\n\n{rule}\n Bash command\n Run a command\n{dashes}\n {command}\n{dashes}\n \
         Do you want to proceed?\n{options}\n tab to amend · esc to cancel"
    )
}

/// The message box, holding `draft`.
pub fn composer(draft: &str) -> String {
    let (rule, draft) = ("─".repeat(WIDTH), draft.replace('\n', "\n  "));
    format!("● All done.\n\n{rule}\n❯ {draft}\n{rule}\n  ⏸ manual mode on · ? for shortcuts")
}

/// The text of a bracketed paste, if `input` is one.
pub fn pasted(input: &str) -> Option<&str> {
    input.strip_prefix("\x1b[200~")?.strip_suffix("\x1b[201~")
}

impl ReplayAgent {
    /// Shows an empty message box that takes pastes and empties at Enter.
    pub async fn chat(&self) {
        let mut draft = String::new();
        self.on_input(move |input| {
            match input {
                "\r" => draft.clear(),
                _ => draft.push_str(pasted(input).unwrap_or(input)),
            }
            Some(composer(&draft))
        });
        self.show(&composer("")).await;
    }
}
