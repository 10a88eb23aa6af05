//! The commands for someone at the machine itself.
