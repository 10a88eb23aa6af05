//! Reads the conversation that an agent stores for itself.
