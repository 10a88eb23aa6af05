//! Screens captured from the real agents.
