//! Passes allowed calls on to Herdr.
