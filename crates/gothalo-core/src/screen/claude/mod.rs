//! The screens of Claude Code.
