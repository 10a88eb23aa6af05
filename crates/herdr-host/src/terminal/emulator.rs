//! The terminal emulator: output goes in; a grid, and answers to the program's queries, come out.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, mpsc},
    time::Instant,
};

use alacritty_terminal::{
    Term,
    event::{Event, EventListener, WindowSize},
    grid::Dimensions,
    term::{Config, Osc52, TermDamage},
    vte::ansi::{NamedColor, Processor, Rgb},
};

use super::{Size, bounded::Bounded, render};
use crate::limits::{OSC_BYTES, OSC_KEPT_BYTES, SCROLLBACK_ROWS, SYNC_TIME, TITLE_CHARS};

pub(super) struct Emulator {
    pub(super) term: Term<Listener>,
    pub(super) title: Option<String>,
    parser: Processor,
    events: mpsc::Receiver<Event>,
    sender: mpsc::Sender<Event>,
    osc: OscLimit,
    sync_began: Option<Instant>,
    /// The screen's rows as they were last rendered.
    rows: Vec<Arc<str>>,
}

pub(super) struct Listener(mpsc::Sender<Event>);

impl EventListener for Listener {
    fn send_event(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.cols.into()
    }
}

fn blank(size: Size, events: &mpsc::Sender<Event>) -> Term<Listener> {
    // The kitty keyboard protocol stays off, so a key is the same bytes from every client.
    let config = Config {
        scrolling_history: SCROLLBACK_ROWS,
        osc52: Osc52::Disabled,
        ..Config::default()
    };
    Term::new(config, &size, Listener(events.clone()))
}

impl Emulator {
    pub(super) fn new(size: Size) -> Self {
        let (sender, events) = mpsc::channel();
        Self {
            term: blank(size, &sender),
            title: None,
            parser: Processor::new(),
            events,
            sender,
            osc: OscLimit::default(),
            sync_began: None,
            rows: Vec::new(),
        }
    }

    pub(super) fn size(&self) -> Size {
        Size {
            cols: self.term.columns() as u16,
            rows: self.term.screen_lines() as u16,
        }
    }

    /// The screen's rows with their colours. Only those that output has touched are rendered again.
    pub(super) fn rows(&mut self) -> Vec<Arc<str>> {
        let count = self.term.screen_lines();
        let touched: Vec<_> = match self.term.damage() {
            TermDamage::Partial(lines) if self.rows.len() == count => {
                // A character in the first columns can undo a wide one that wrapped from the row above.
                let with_row_above =
                    |line: usize, left| line.saturating_sub(usize::from(left < 2))..=line;
                lines
                    .flat_map(|it| with_row_above(it.line, it.left))
                    .collect()
            }
            _ => (0..count).collect(),
        };
        self.term.reset_damage();
        self.rows.resize_with(count, Arc::default);
        for index in touched {
            self.rows[index] = render::row(self.term.grid(), index).into();
        }
        self.rows.clone()
    }

    /// Takes in output, and says whether the grid may have changed. The parser holds back a
    /// synchronized update until its end, so the grid never shows half of one.
    pub(super) fn feed(&mut self, output: &mut [u8]) -> bool {
        self.osc.apply(output);
        let held = self.parser.sync_bytes_count() + output.len();
        self.guarded(|this| this.parser.advance(&mut Bounded(&mut this.term), output));
        let changed = self.parser.sync_bytes_count() != held;
        let syncing = self.parser.sync_timeout().sync_timeout().is_some();
        if changed || self.sync_began.is_none() {
            self.sync_began = syncing.then(Instant::now);
        }
        changed
    }

    /// When the synchronized update in progress is given up on.
    pub(super) fn sync_deadline(&self) -> Option<Instant> {
        self.sync_began.map(|began| began + SYNC_TIME)
    }

    pub(super) fn end_sync(&mut self) {
        self.sync_began = None;
        self.guarded(|this| this.parser.stop_sync(&mut Bounded(&mut this.term)));
    }

    pub(super) fn resize(&mut self, size: Size) {
        self.guarded(|this| this.term.resize(size));
    }

    /// Output is foreign bytes, so a fault in the emulator costs the screen and not the pane.
    fn guarded(&mut self, step: impl FnOnce(&mut Self)) {
        let size = self.size();
        if catch_unwind(AssertUnwindSafe(|| step(self))).is_err() {
            tracing::error!("the terminal emulator failed, so a pane's screen was cleared");
            self.term = blank(size, &self.sender);
            self.parser = Processor::new();
        }
    }

    /// The answers owed to the program, which hangs without them.
    pub(super) fn answers(&mut self) -> String {
        let Size { cols, rows } = self.size();
        let mut answers = String::new();
        for event in self.events.try_iter() {
            match event {
                Event::PtyWrite(text) => answers += &text,
                Event::ColorRequest(index, format) => {
                    answers += &format(self.term.colors()[index].unwrap_or(default_color(index)));
                }
                Event::TextAreaSizeRequest(format) => {
                    answers += &format(WindowSize {
                        num_lines: rows,
                        num_cols: cols,
                        cell_width: 8,
                        cell_height: 16,
                    });
                }
                Event::Title(title) => {
                    let printable = title.chars().filter(|c| !c.is_control());
                    let title: String = printable.take(TITLE_CHARS).collect();
                    self.title = Some(title).filter(|title| !title.is_empty());
                }
                Event::ResetTitle => self.title = None,
                _ => {}
            }
        }
        answers
    }
}

/// The 256-colour palette, light on dark, since the host has no display to ask.
fn default_color(index: usize) -> Rgb {
    let rgb = |[r, g, b]: [usize; 3]| Rgb {
        r: r as u8,
        g: g as u8,
        b: b as u8,
    };
    match index {
        8 => rgb([127; 3]),
        0..16 => rgb([1, 2, 4].map(|bit| match (index & bit, index) {
            (0, _) => 0,
            (_, 0..8) => 205,
            _ => 255,
        })),
        16..232 => rgb([36, 6, 1].map(|step| match (index - 16) / step % 6 {
            0 => 0,
            level => 55 + 40 * level,
        })),
        232..256 => rgb([8 + 10 * (index - 232); 3]),
        _ if index == NamedColor::Background as usize => rgb([0; 3]),
        _ => rgb([229; 3]),
    }
}

/// The parser collects an operating system command without bound, so a long one is blanked here,
/// and one that never ends is cancelled.
#[derive(Default)]
struct OscLimit {
    after_escape: bool,
    length: Option<usize>,
}

impl OscLimit {
    fn apply(&mut self, output: &mut [u8]) {
        const CANCEL: u8 = 0x18;
        const IGNORED: u8 = 0;
        if !self.after_escape && self.length.is_none() && !output.contains(&0x1b) {
            return;
        }
        for byte in output {
            if self.length == Some(OSC_BYTES) {
                *byte = CANCEL;
            }
            self.length = match *byte {
                0x07 | CANCEL | 0x1a | 0x1b => None,
                b']' if self.after_escape => Some(0),
                _ => self.length.map(|length| length + 1),
            };
            if self.length > Some(OSC_KEPT_BYTES) {
                *byte = IGNORED;
            }
            // Bytes that cannot finish an escape sequence leave the parser inside it.
            self.after_escape = *byte == 0x1b
                || (self.after_escape && !matches!(*byte, CANCEL | 0x1a | 0x20..0x7f));
        }
    }
}

#[cfg(test)]
mod tests {
    use alacritty_terminal::index::{Column, Point};

    use super::*;
    use crate::limits::MARKS;

    #[test]
    fn endless_marks_on_one_character_are_not_hoarded() {
        for (start, column) in [("a", 0), ("日", 0), ("abcd", 3), ("ab日", 2)] {
            let mut pane = Emulator::new(Size { cols: 4, rows: 2 });
            pane.feed(&mut Vec::from(start));
            for _ in 0..3 {
                pane.feed(&mut "\u{301}".repeat(2000).into_bytes());
            }
            let cell = &pane.term.grid()[Point::new(0.into(), Column(column))];
            assert_eq!(Some(cell.c), start.chars().last());
            assert_eq!(cell.zerowidth(), Some(&['\u{301}'; MARKS][..]), "{start}");
        }
    }
}
