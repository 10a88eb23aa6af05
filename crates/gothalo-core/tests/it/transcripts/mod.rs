//! Stores written by the real agents.
