//! Live terminals.
