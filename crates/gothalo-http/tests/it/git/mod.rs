//! Diffs and branches.
