//! A phone's terminal emulator.

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::Config;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::vte::ansi::Processor;

/// Draws what `/attach` sends. It starts at 80 by 24.
pub struct Emulator {
    term: Term<VoidListener>,
    parser: Processor,
}

impl Default for Emulator {
    fn default() -> Self {
        let config = Config {
            scrolling_history: 0,
            ..Config::default()
        };
        Self {
            term: Term::new(config, &TermSize::new(80, 24), VoidListener),
            parser: Processor::new(),
        }
    }
}

impl Emulator {
    /// Takes another size.
    pub fn resize(&mut self, cols: usize, rows: usize) {
        self.term.resize(TermSize::new(cols, rows));
    }

    /// Takes in output.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.parser.advance(&mut self.term, bytes);
    }

    /// The text on its screen.
    pub fn text(&self) -> String {
        let end = Point::new(self.term.bottommost_line(), self.term.last_column());
        self.term
            .bounds_to_string(Point::new(Line(0), Column(0)), end)
    }
}
