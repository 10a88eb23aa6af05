//! One state of a terminal, and the bytes that take another terminal from an older state to it.

use std::{fmt::Write, sync::Arc};

use alacritty_terminal::{
    term::TermMode,
    vte::ansi::{CursorShape, CursorStyle},
};

use super::{Size, emulator::Emulator};

/// The modes that change what a client's terminal sends, with their numbers.
const INPUT_MODES: [(TermMode, u16); 8] = [
    (TermMode::APP_CURSOR, 1),
    (TermMode::MOUSE_REPORT_CLICK, 1000),
    (TermMode::MOUSE_DRAG, 1002),
    (TermMode::MOUSE_MOTION, 1003),
    (TermMode::FOCUS_IN_OUT, 1004),
    (TermMode::UTF8_MOUSE, 1005),
    (TermMode::SGR_MOUSE, 1006),
    (TermMode::BRACKETED_PASTE, 2004),
];

/// All that a client needs in order to show a pane and type into it.
#[derive(Debug, PartialEq)]
pub(crate) struct Picture {
    pub(crate) size: Size,
    rows: Vec<Arc<str>>,
    cursor: (i32, usize),
    cursor_style: CursorStyle,
    mode: TermMode,
}

impl Picture {
    pub(super) fn of(emulator: &mut Emulator) -> Self {
        let (rows, size, grid) = (emulator.rows(), emulator.size(), emulator.term.grid());
        let shown = TermMode::SHOW_CURSOR | TermMode::APP_KEYPAD;
        let shown = INPUT_MODES.iter().fold(shown, |all, (mode, _)| all | *mode);
        Self {
            size,
            rows,
            cursor: (grid.cursor.point.line.0, grid.cursor.point.column.0),
            cursor_style: emulator.term.cursor_style(),
            mode: *emulator.term.mode() & shown,
        }
    }

    /// Draws this picture on a terminal of the same size that shows `shown`, or anything at all.
    pub(crate) fn paint(&self, shown: Option<&Self>) -> String {
        // Wrapping is off while rows are drawn: a client that thinks a character wider than we
        // do would otherwise spill into the next row, or scroll.
        let mut out = String::from("\x1b[?2026h\x1b[?25l\x1b[?7l\x1b[0m");
        for (index, row) in self.rows.iter().enumerate() {
            if shown.is_none_or(|shown| shown.rows.get(index) != Some(row)) {
                let _ = write!(out, "\x1b[{};1H\x1b[2K{row}", index + 1);
            }
        }
        let _ = write!(
            out,
            "\x1b[?7h\x1b[{};{}H",
            self.cursor.0 + 1,
            self.cursor.1 + 1
        );

        let changed = shown.map_or(TermMode::all(), |shown| shown.mode ^ self.mode);
        // Resetting one mouse mode turns all of them off in xterm, so resets go first.
        for (modes, action) in [(changed - self.mode, 'l'), (changed & self.mode, 'h')] {
            for (_, number) in INPUT_MODES.iter().filter(|(mode, _)| modes.contains(*mode)) {
                let _ = write!(out, "\x1b[?{number}{action}");
            }
            if modes.contains(TermMode::APP_KEYPAD) {
                out.push_str(if action == 'h' { "\x1b=" } else { "\x1b>" });
            }
        }
        if shown.is_none_or(|shown| shown.cursor_style != self.cursor_style) {
            let steady = u8::from(!self.cursor_style.blinking);
            let code = match self.cursor_style.shape {
                CursorShape::Underline => 3 + steady,
                CursorShape::Beam => 5 + steady,
                // A steady block is also what a program gets by default, so the client's own
                // default stands for it.
                _ => 1 - steady,
            };
            let _ = write!(out, "\x1b[{code} q");
        }
        if self.mode.contains(TermMode::SHOW_CURSOR) {
            out.push_str("\x1b[?25h");
        }
        out + "\x1b[?2026l"
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::{super::render, *};

    const SIZE: Size = Size { cols: 12, rows: 4 };
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "word ", "a long line that wraps", "e\u{301}", "\r\n漢字", "\r\n", "\t", "\x1b[2J", "\x1b[H",
        "\x1b[3;9H", "\x1b[K", "\x1b[1;31m", "\x1b[7m ", "\x1b[2;94m", "\x1b[48;2;1;2;3m",
        "\x1b[38;5;200m", "\x1b[0m", "\x1b[?25l", "\x1b[?25h", "\x1b[?1h", "\x1b[?1l", "\x1b=",
        "\x1b>", "\x1b[?2004h", "\x1b[?2004l", "\x1b[?1000h", "\x1b[?1003h", "\x1b[?1003l",
        "\x1b[?1006h", "\x1b[?1049h", "\x1b[?1049l", "\x1b[5 q", "\x1b[0 q",
    ];

    /// With [`PIECES`], every kind of sequence that changes a cell or moves the cursor.
    #[rustfmt::skip]
    const EDITS: &[&str] = &[
        "x", "漢", "\u{301}", "\x08", "\r", "\n", "\x1bM", "\x1bD", "\x1bE", "\x1b7", "\x1b8", "\x1bc",
        "\x1b#8", "\x1b[A", "\x1b[2B", "\x1b[11C", "\x1b[D", "\x1b[E", "\x1b[F", "\x1b[12G", "\x1b[2d",
        "\x1b[J", "\x1b[1J", "\x1b[3J", "\x1b[1K", "\x1b[2K", "\x1b[L", "\x1b[M", "\x1b[2P", "\x1b[2@",
        "\x1b[2X", "\x1b[S", "\x1b[T", "\x1b[3b", "\x1b[Z", "\x1b[I", "\x1b[2;3r", "\x1b[r", "\x1b[4h",
        "\x1b[4l", "\x1b[?6h", "\x1b[?6l", "\x1b[?7l", "\x1b[?7h", "\x1b[?3h", "\x1b[s", "\x1b[u",
        "\x1b[?2026h", "\x1b[?2026l",
    ];

    fn feed(emulator: &mut Emulator, text: &str) {
        emulator.feed(&mut text.as_bytes().to_vec());
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::with_cases(200)
        })]

        #[test]
        fn a_client_fed_the_frames_shows_the_pane(
            steps in prop::collection::vec(prop::collection::vec(prop::sample::select(PIECES), 0..6), 1..8),
        ) {
            let (mut pane, mut client) = (Emulator::new(SIZE), Emulator::new(SIZE));
            feed(&mut client, "left over\x1b[?1002h\x1b[45m");
            let mut shown = None;
            for step in steps {
                feed(&mut pane, &step.concat());
                let picture = Picture::of(&mut pane);
                feed(&mut client, &picture.paint(shown.as_ref()));
                prop_assert_eq!(&Picture::of(&mut client), &picture);
                shown = Some(picture);
            }
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::with_cases(2000)
        })]

        #[test]
        fn no_row_of_a_picture_is_stale(
            steps in prop::collection::vec(
                (prop::collection::vec(prop::sample::select([PIECES, EDITS].concat()), 0..5), 0..200u16),
                1..30,
            ),
        ) {
            let mut pane = Emulator::new(SIZE);
            for (output, size) in steps {
                feed(&mut pane, &output.concat());
                if size < 9 {
                    pane.resize(Size { cols: 11 + size / 3, rows: 3 + size % 3 });
                }
                let afresh = (0..pane.size().rows.into()).map(|row| render::row(pane.term.grid(), row));
                let afresh: Vec<Arc<str>> = afresh.map(Arc::from).collect();
                prop_assert_eq!(Picture::of(&mut pane).rows, afresh);
            }
        }
    }

    #[test]
    fn half_a_synchronized_update_is_never_shown() {
        let mut pane = Emulator::new(SIZE);
        feed(&mut pane, "old");
        let before = Picture::of(&mut pane);
        feed(&mut pane, "\x1b[?2026h\x1b[2J\x1b[Hne");
        assert_eq!(Picture::of(&mut pane), before);
        assert!(pane.sync_deadline().is_some());
        feed(&mut pane, "w\x1b[?2026l");
        assert_eq!(&*Picture::of(&mut pane).rows[0], "new");
        assert_eq!(pane.sync_deadline(), None);
    }

    #[test]
    fn a_synchronized_update_is_shown_once_it_holds_two_mebibytes() {
        let mut pane = Emulator::new(SIZE);
        feed(&mut pane, "\x1b[?2026hnew");
        let filler = "\0".repeat(4096);
        (1..512).for_each(|_| feed(&mut pane, &filler));
        assert_eq!(&*Picture::of(&mut pane).rows[0], "");
        feed(&mut pane, &filler);
        assert_eq!(&*Picture::of(&mut pane).rows[0], "new");
    }

    #[test]
    fn a_character_keeps_32_marks_wherever_the_cursor_goes_next() {
        let (marks, kept) = ("\u{301}\x1b[999b", "\u{301}".repeat(32));
        for start in ["e", "漢", "0123456789ab", "0123456789漢"] {
            let mut pane = Emulator::new(SIZE);
            feed(&mut pane, &format!("{start}{marks}\x1b[3;1H"));
            assert_eq!(*Picture::of(&mut pane).rows[0], format!("{start}{kept}"));
        }
    }

    #[test]
    fn a_title_that_never_ends_is_cut_off() {
        let mut pane = Emulator::new(SIZE);
        feed(&mut pane, "\x1b]0;");
        feed(&mut pane, &"x".repeat(crate::limits::OSC_BYTES));
        feed(&mut pane, "\r\nback");
        assert_eq!(&*Picture::of(&mut pane).rows[1], "back");
    }
}
