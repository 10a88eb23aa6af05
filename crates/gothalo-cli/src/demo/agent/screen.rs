//! Lays a scripted agent's screen out at the terminal's width.

pub(super) const ACCENT: &str = "\x1b[36m";
pub(super) const FAINT: &str = "\x1b[38;5;245m";

pub(super) struct Rows {
    width: usize,
    rows: Vec<String>,
}

impl Rows {
    pub(super) fn new(width: usize) -> Self {
        let rows = Vec::new();
        Self { width, rows }
    }

    /// Adds text that starts after `lead`, and goes on under itself.
    pub(super) fn put(&mut self, style: &str, lead: &str, text: &str) {
        let margin = " ".repeat(lead.chars().count());
        let layout = textwrap::Options::new(self.width.saturating_sub(1))
            .initial_indent(lead)
            .subsequent_indent(&margin);
        let rows = textwrap::wrap(text, layout).into_iter();
        self.rows
            .extend(rows.map(|row| format!("{style}{row}\x1b[0m")));
    }

    pub(super) fn blank(&mut self) {
        self.rows.push(String::new());
    }

    pub(super) fn rule(&mut self, stroke: char) {
        let rule = stroke.to_string().repeat(self.width);
        self.rows.push(format!("{FAINT}{rule}\x1b[0m"));
    }

    /// What draws the last `height` rows in one step, with the cursor hidden.
    pub(super) fn paint(&self, height: usize) -> String {
        let rows = self.rows[self.rows.len().saturating_sub(height)..].join("\r\n");
        format!("\x1b[?2026h\x1b[?25l\x1b[H\x1b[J{rows}\x1b[?2026l")
    }
}
