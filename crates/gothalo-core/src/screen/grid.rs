//! A screen as rows of styled text.
//!
//! Style matters because some agents mark the highlighted button, or a placeholder, by colour alone.

use vte::ansi::{Attr, Color, Handler, NamedColor, Processor};

/// The rows of a terminal, top to bottom, without the blank ones at the end.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Screen {
    /// The rows.
    pub rows: Vec<Row>,
}

/// One row of a screen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Row {
    /// The row's text, without trailing blanks.
    pub text: String,
    /// The same text in runs of one style, trailing blanks included.
    pub spans: Vec<Span>,
}

/// A run of text in one style.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    /// The text.
    pub text: String,
    /// How it is drawn.
    pub style: Style,
}

/// The attributes that agents use to convey state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Style {
    /// The text colour, unless it is the default.
    pub foreground: Option<Colour>,
    /// The background colour, unless it is the default.
    pub background: Option<Colour>,
    /// Bold.
    pub bold: bool,
    /// Faint.
    pub dim: bool,
    /// Italic.
    pub italic: bool,
    /// Foreground and background swapped.
    pub inverse: bool,
}

/// A terminal colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    /// An entry of the 256-colour palette.
    Indexed(u8),
    /// Red, green and blue.
    Rgb(u8, u8, u8),
}

impl Screen {
    /// Reads the text of a pane, plain or with colour sequences.
    pub fn parse(text: &str) -> Self {
        let mut pen = Pen::default();
        let text = text.trim_start_matches('\u{feff}');
        <Processor>::new().advance(&mut pen, text.as_bytes());
        pen.linefeed();
        let mut rows = pen.rows;
        while rows.pop_if(|row| row.text.is_empty()).is_some() {}
        Self { rows }
    }

    /// The screen as plain text.
    pub fn text(&self) -> String {
        let rows: Vec<_> = self.rows.iter().map(|row| row.text.as_str()).collect();
        rows.join("\n")
    }
}

#[derive(Default)]
struct Pen {
    rows: Vec<Row>,
    spans: Vec<Span>,
    style: Style,
}

impl Handler for Pen {
    fn input(&mut self, c: char) {
        // Claude Code pads with no-break spaces, which read the same.
        let c = if c == '\u{a0}' { ' ' } else { c };
        match self.spans.last_mut() {
            Some(span) if span.style == self.style => span.text.push(c),
            _ => self.spans.push(Span {
                text: c.into(),
                style: self.style,
            }),
        }
    }

    fn put_tab(&mut self, _count: u16) {
        self.input(' ');
    }

    fn linefeed(&mut self) {
        let spans = std::mem::take(&mut self.spans);
        let mut text: String = spans.iter().map(|span| span.text.as_str()).collect();
        text.truncate(text.trim_end().len());
        self.rows.push(Row { text, spans });
    }

    fn terminal_attribute(&mut self, attr: Attr) {
        let style = &mut self.style;
        match attr {
            Attr::Reset => *style = Style::default(),
            Attr::Bold => style.bold = true,
            Attr::Dim => style.dim = true,
            Attr::Italic => style.italic = true,
            Attr::Reverse => style.inverse = true,
            Attr::CancelBold => style.bold = false,
            Attr::CancelBoldDim => (style.bold, style.dim) = (false, false),
            Attr::CancelItalic => style.italic = false,
            Attr::CancelReverse => style.inverse = false,
            Attr::Foreground(colour) => style.foreground = colour_of(colour),
            Attr::Background(colour) => style.background = colour_of(colour),
            _ => {}
        }
    }
}

fn colour_of(colour: Color) -> Option<Colour> {
    match colour {
        Color::Named(named) if named <= NamedColor::BrightWhite => {
            Some(Colour::Indexed(named as u8))
        }
        Color::Named(_) => None,
        Color::Indexed(index) => Some(Colour::Indexed(index)),
        Color::Spec(rgb) => Some(Colour::Rgb(rgb.r, rgb.g, rgb.b)),
    }
}
