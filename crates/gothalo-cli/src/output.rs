//! Writes to the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{Table, presets};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Prints a line. A reader that has left, as `head` does, is no error.
pub(crate) fn print(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints labelled lines, with the values aligned.
pub(crate) fn print_fields(fields: &[(&str, String)]) -> io::Result<()> {
    let width = fields.iter().map(|(label, _)| label.len() + 1).max();
    let width = width.unwrap_or_default();
    fields.iter().try_for_each(|(label, value)| {
        let (label, value) = (format!("{label}:"), value.replace(char::is_control, " "));
        print(format_args!("{label:width$} {value}"))
    })
}

/// A word as a person would type it in a shell.
pub(crate) fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    shell_words::quote(&word.as_ref().to_string_lossy()).into_owned()
}

/// A time in this machine's zone.
pub(crate) fn local_time(at: Timestamp, format: &str) -> String {
    let zoned = at.to_zoned_datetime(TimeZone::system());
    zoned.strftime(format).to_string()
}

/// Prints aligned columns. Cells may come from agents or phones, so control characters are taken out.
pub(crate) fn print_table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(
        rows.into_iter()
            .map(|row| row.map(|cell| cell.replace(char::is_control, " "))),
    );
    table
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 2)));
    print(table.trim_fmt())
}
