//! The fields of the host's requests: at each limit, just past it and far past it.

use serde_json::{Map, Value, json};

use super::host::{Host, searches, split, tree};
use super::text;

/// As much as a request has room for.
const FAR: usize = 1_000_000;

/// The method; its parameters with a field of some size; the limit; a size far past it; and the
/// refusal's code and words.
type Field = (
    &'static str,
    fn(usize) -> Value,
    usize,
    usize,
    &'static str,
    &'static str,
);

#[rustfmt::skip]
const FIELDS: &[Field] = &[
    ("workspace.rename", |n| json!({"workspace_id": "w1", "label": text(n)}), 4096, FAR, "invalid_params", "at most 4096 bytes"),
    ("tab.rename", |n| json!({"tab_id": "w1:t1", "label": text(n)}), 4096, FAR, "invalid_params", "at most 4096 bytes"),
    ("pane.rename", |n| json!({"pane_id": "w1:p1", "label": text(n)}), 4096, FAR, "invalid_params", "at most 4096 bytes"),
    ("pane.report_agent", |n| report(n, 1), 4096, FAR, "invalid_params", "at most 4096 bytes"),
    ("pane.report_agent", |n| report(1, n), 4096, FAR, "invalid_params", "at most 4096 bytes"),
    ("agent.rename", |n| json!({"target": "w1:p1", "name": text(n)}), 32, FAR, "invalid_agent_name", "up to 31 more"),
    ("pane.report_metadata", |n| metadata("tokens", tokens(0..n)), 16, 50_000, "invalid_metadata_token", "at most 16 tokens"),
    ("pane.report_metadata", |n| metadata("tokens", json!({text(n): "v"})), 32, FAR, "invalid_metadata_token", "1 to 32 ASCII"),
    ("pane.report_metadata", |n| metadata("source", text(n).into()), 80, FAR, "invalid_metadata_source", "1 to 80 ASCII"),
    ("pane.report_metadata", |n| metadata("ttl_ms", n.into()), 86_400_000, usize::MAX, "invalid_metadata_ttl", "from 1 to 86400000"),
    ("events.subscribe", |n| json!({"subscriptions": vec![json!({"type": "tab.moved"}); n]}), 2048, 45_000, "invalid_params", "at most 2048 subscriptions"),
    ("events.subscribe", |n| searches([text(n)].into_iter()), 8192, FAR, "invalid_regex", "at most 8192 bytes"),
    ("layout.apply", |n| json!({"root": tree(n)}), 24, 10_000, "invalid_layout", "at most 24 panes"),
    ("layout.apply", |n| json!({"root": nest(n, tree(1), |inner| split(tree(1), inner))}), 16, 100, "invalid_layout", "at most 16 deep"),
    ("agent.view.set", |n| json!({"source": text(n)}), 120, FAR, "invalid_agent_view", "120"),
    ("agent.view.set", |n| json!({"source": "s", "label": text(n)}), 32, FAR, "invalid_agent_view", "32"),
    ("agent.view.set", |n| json!({"source": "s", "sort": vec![json!({"field": "status"}); n]}), 8, 50_000, "invalid_agent_view", "at most 8 known"),
    ("agent.view.set", |n| view(among(n)), 32, 100_000, "invalid_agent_view", "32 values"),
    ("agent.view.set", |n| view(json!({"op": "all", "filters": vec![among(1); n - 1]})), 64, 20_000, "invalid_agent_view", "64 nodes"),
    ("agent.view.set", |n| view(nest(n, among(1), |inner| json!({"op": "not", "filter": inner}))), 8, 100, "invalid_agent_view", "8 levels"),
];

fn report(source: usize, agent: usize) -> Value {
    json!({"pane_id": "w1:p1", "source": text(source), "agent": text(agent), "state": "idle"})
}

pub(super) fn metadata(field: &str, value: Value) -> Value {
    let mut report = json!({"pane_id": "w1:p1", "source": "s", "title": "t"});
    report[field] = value;
    report
}

pub(super) fn tokens(numbers: std::ops::Range<usize>) -> Value {
    let token = |number| (format!("k{number}"), json!("v"));
    numbers.map(token).collect::<Map<_, _>>().into()
}

fn nest(depth: usize, innermost: Value, wrap: fn(Value) -> Value) -> Value {
    (1..depth).fold(innermost, |inner, _| wrap(inner))
}

fn view(filter: Value) -> Value {
    json!({"source": "s", "filter": filter})
}

fn among(values: usize) -> Value {
    json!({"op": "in", "field": "status", "values": vec!["idle"; values]})
}

#[tokio::test]
async fn a_field_is_taken_at_its_limit_and_refused_past_it() {
    let host = Host::start().await;
    for &(method, params, limit, far, code, sentence) in FIELDS {
        let case = async {
            host.ok(method, params(limit)).await;
            for size in [limit + 1, far] {
                host.refuses(method, params(size), code, sentence).await;
            }
        };
        host.case(&format!("{method} at {limit}"), case).await;
    }
}
