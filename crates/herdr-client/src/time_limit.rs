//! How long each method may take.

use std::time::Duration;

use serde_json::Value;

/// The limit for an ordinary call. Herdr gives up on its own main loop after 5 s, and its error
/// says more than ours.
pub(crate) const DEFAULT: Duration = Duration::from_secs(10);

/// What Herdr allows an agent to start in when the caller does not say.
const AGENT_START: Duration = Duration::from_secs(30);

/// For methods that check out or delete a whole working tree, or start another server.
const SLOW_WORK: Duration = Duration::from_secs(120);

/// The time that the server is entitled to, plus `margin`. A wait that names no timeout is
/// entitled to for ever.
pub(crate) fn of(method: &str, params: &Value, margin: Duration) -> Duration {
    let asked = |params: &Value| params["timeout_ms"].as_u64().map(Duration::from_millis);
    let entitled = match method {
        "agent.wait" | "events.wait" | "pane.wait_for_output" => asked(params),
        "agent.prompt" if !params["wait"].is_null() => asked(&params["wait"]),
        "agent.start" => asked(params).or(Some(AGENT_START)),
        "worktree.create" | "worktree.remove" | "server.live_handoff" => Some(SLOW_WORK),
        _ => Some(Duration::ZERO),
    };
    entitled.unwrap_or(Duration::MAX).saturating_add(margin)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wait_gets_its_own_time_and_the_margin() {
        let seconds = |method, params| of(method, &params, DEFAULT).as_secs();
        assert_eq!(seconds("pane.read", json!({"timeout_ms": 60_000})), 10);
        assert_eq!(seconds("agent.wait", json!({"timeout_ms": 60_000})), 70);
        assert_eq!(seconds("events.wait", json!({})), u64::MAX);
        assert_eq!(seconds("agent.prompt", json!({})), 10);
        assert_eq!(
            seconds("agent.prompt", json!({"wait": {"timeout_ms": 5000}})),
            15
        );
        assert_eq!(seconds("agent.prompt", json!({"wait": {}})), u64::MAX);
        assert_eq!(seconds("agent.start", json!({})), 40);
        assert_eq!(seconds("worktree.create", json!([])), 130);
    }
}
