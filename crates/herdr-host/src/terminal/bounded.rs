//! Stands between the parser and the grid, so that no output can make a cell grow without end.

use alacritty_terminal::{
    Term,
    event::EventListener,
    term::cell::Flags,
    vte::ansi::{
        Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, Hyperlink, KeyboardModes,
        KeyboardModesApplyBehavior, LineClearMode, Mode, ModifyOtherKeys, PrivateMode, Rgb,
        ScpCharPath, ScpUpdateMode, StandardCharset, TabulationClearMode, cursor_icon::CursorIcon,
    },
};
use unicode_width::UnicodeWidthChar;

use crate::limits::MARKS;

pub(super) struct Bounded<'a, T>(pub(super) &'a mut Term<T>);

impl<T> Bounded<'_, T> {
    /// The combining marks on the character that was written last.
    fn marks(&self) -> usize {
        let grid = self.0.grid();
        let (row, cursor) = (&grid[grid.cursor.point.line][..], &grid.cursor);
        let written = &row[..(cursor.point.column.0 + usize::from(cursor.input_needs_wrap)).max(1)];
        let cell = match written {
            [.., wide, spacer] if spacer.flags.contains(Flags::WIDE_CHAR_SPACER) => Some(wide),
            _ => written.last(),
        };
        cell.and_then(|cell| cell.zerowidth()).map_or(0, <[_]>::len)
    }
}

macro_rules! pass_on {
    ($($method:ident($($name:ident: $ty:ty),*);)*) => {$(
        fn $method(&mut self, $($name: $ty),*) {
            self.0.$method($($name),*);
        }
    )*};
}

// A method that a new version adds would otherwise do nothing.
#[deny(clippy::missing_trait_methods)]
impl<T: EventListener> Handler for Bounded<'_, T> {
    fn input(&mut self, character: char) {
        if character.width() != Some(0) || self.marks() < MARKS {
            self.0.input(character);
        }
    }

    /// Neither reads nor frames show links, and each cell could hold one of its own.
    fn set_hyperlink(&mut self, _: Option<Hyperlink>) {}

    pass_on! {
        backspace(); bell(); carriage_return(); decaln(); linefeed(); newline(); reset_state();
        reverse_index(); substitute();

        goto(line: i32, column: usize); goto_col(column: usize); goto_line(line: i32);
        move_backward(n: usize); move_down(n: usize); move_down_and_cr(n: usize);
        move_forward(n: usize); move_up(n: usize); move_up_and_cr(n: usize);
        restore_cursor_position(); save_cursor_position();
        set_cursor_shape(shape: CursorShape); set_cursor_style(style: Option<CursorStyle>);

        clear_line(mode: LineClearMode); clear_screen(mode: ClearMode); delete_chars(n: usize);
        delete_lines(n: usize); erase_chars(n: usize); insert_blank(n: usize);
        insert_blank_lines(n: usize); scroll_down(n: usize); scroll_up(n: usize);
        set_scrolling_region(top: usize, bottom: Option<usize>);

        clear_tabs(mode: TabulationClearMode); move_backward_tabs(n: u16); move_forward_tabs(n: u16);
        put_tab(n: u16); set_horizontal_tabstop(); set_tabs(interval: u16);

        configure_charset(index: CharsetIndex, set: StandardCharset);
        set_active_charset(index: CharsetIndex); terminal_attribute(attribute: Attr);
        dynamic_color_sequence(prefix: String, index: usize, end: &str); reset_color(index: usize);
        set_color(index: usize, color: Rgb); set_scp(path: ScpCharPath, mode: ScpUpdateMode);

        report_mode(mode: Mode); set_mode(mode: Mode); unset_mode(mode: Mode);
        report_private_mode(mode: PrivateMode); set_private_mode(mode: PrivateMode);
        unset_private_mode(mode: PrivateMode);
        set_keypad_application_mode(); unset_keypad_application_mode();
        pop_keyboard_modes(n: u16); push_keyboard_mode(mode: KeyboardModes); report_keyboard_mode();
        set_keyboard_mode(mode: KeyboardModes, how: KeyboardModesApplyBehavior);
        report_modify_other_keys(); set_modify_other_keys(mode: ModifyOtherKeys);

        clipboard_load(which: u8, end: &str); clipboard_store(which: u8, base64: &[u8]);
        device_status(kind: usize); identify_terminal(intermediate: Option<char>);
        pop_title(); push_title(); set_title(title: Option<String>);
        set_mouse_cursor_icon(icon: CursorIcon); text_area_size_chars(); text_area_size_pixels();
    }
}
