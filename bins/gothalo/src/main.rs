//! Run a herd of terminal coding agents from a phone.

fn main() {}
