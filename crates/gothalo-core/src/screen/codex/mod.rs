//! The screens of Codex.
