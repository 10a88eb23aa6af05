//! The screens of OpenCode.
