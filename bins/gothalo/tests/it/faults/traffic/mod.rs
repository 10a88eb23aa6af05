//! What goes on throughout: agents ask, phones answer, devices come and go, and terminals are watched.

mod agents;
mod pairings;
mod phones;
mod terminals;

pub(super) use agents::Herd;
pub(super) use pairings::{Device, Pairings, Standing};
pub(super) use phones::Phone;
pub(super) use terminals::Terminals;
