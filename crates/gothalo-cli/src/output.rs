//! Writes to the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use comfy_table::{Table, presets};

/// Prints a line. A reader that has left, as `head` does, is no error.
pub(crate) fn print(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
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
