//! The conversation stream.
