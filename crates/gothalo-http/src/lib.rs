//! The HTTP and WebSocket routes of the gothalo bridge.

mod outbound;

pub use outbound::HttpClient;
