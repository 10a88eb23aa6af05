//! The record of how long each agent spent in each status.
