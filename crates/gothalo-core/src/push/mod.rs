//! What the bridge asks of a push service.
