//! The HTTP and WebSocket routes of the gothalo bridge.
