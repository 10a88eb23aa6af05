//! What phones have lately seen of one agent and done to it, whatever its seq was then.

use tokio::time::Instant;

/// It lasts as long as the agent does. Input that names no prompt is judged by it.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    /// When a card last showed one of its prompts.
    pub(crate) shown: Option<Instant>,
    /// When a phone last sent a refusal or a slash command.
    pub(crate) steered: Option<Instant>,
    /// The last message from a phone, and whether a phone has pressed Esc since.
    pub(crate) message: Option<(String, bool)>,
    /// Whether its composer has ever been read, which proves that its layout is a known one.
    pub(crate) has_composer: bool,
}
