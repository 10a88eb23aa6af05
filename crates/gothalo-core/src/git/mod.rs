//! The work in an agent's repository.
