//! Live terminals.

#[derive(Default)]
pub(crate) struct Terminals;
