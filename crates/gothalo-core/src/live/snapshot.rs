//! The snapshot that clients read: every session's, merged and ranked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use herdr_proto::AgentStatus;
use serde_json::{Map, Value, json};

use super::model::{Link, View};
use super::{Agent, Facts};
use crate::PaneRef;
use crate::ids::{DEFAULT_SESSION, qualify_all};

/// The lists that are joined across sessions. Every other field is the default session's.
const LISTS: [&str; 5] = ["agents", "panes", "tabs", "workspaces", "layouts"];

/// The state of all sessions at one moment, serialised once for every reader.
#[derive(Debug)]
pub struct Snapshot {
    json: String,
}

impl Snapshot {
    /// The JSON document: Herdr's reply to `session.snapshot`, with the bridge's additions.
    pub fn json(&self) -> &str {
        &self.json
    }

    pub(super) fn render(
        sessions: &BTreeMap<String, Link>,
        facts: &HashMap<PaneRef, Facts>,
    ) -> Self {
        let mut views: Vec<(&str, &View)> = sessions
            .iter()
            .filter_map(|(name, link)| Some((name.as_str(), link.view()?)))
            .collect();
        views.sort_by_key(|(name, _)| *name != DEFAULT_SESSION);
        let additions = additions(
            views.iter().flat_map(|(_, view)| view.agents.values()),
            facts,
        );

        let mut merged = Map::new();
        let mut lists = LISTS.map(|_| Vec::new());
        for (name, view) in &views {
            let mut own = json!(view.snapshot);
            qualify_all(name, &mut own);
            for (key, list) in LISTS.iter().zip(&mut lists) {
                let Value::Array(items) = own[key].take() else {
                    continue;
                };
                list.extend(items.into_iter().map(|mut item| {
                    item["session"] = (*name).into();
                    item
                }));
            }
            if let (DEFAULT_SESSION, Value::Object(own)) = (*name, own) {
                merged = own;
            }
        }
        let [agents, ..] = &mut lists;
        for agent in agents.iter_mut().filter_map(Value::as_object_mut) {
            let pane = agent.get("pane_id").and_then(Value::as_str);
            if let Some(Value::Object(added)) = pane.and_then(|pane| additions.get(pane)) {
                agent.extend(added.clone());
            }
        }
        merged.extend(
            LISTS
                .iter()
                .zip(lists)
                .map(|(key, list)| ((*key).to_owned(), list.into())),
        );
        merged.insert(
            "sessions".into(),
            views.iter().map(|(name, _)| *name).collect(),
        );
        let unavailable = sessions.iter().filter_map(|(name, link)| match link {
            Link::Down(reason) => Some(json!({ "session": name, "reason": reason })),
            _ => None,
        });
        merged.insert("unavailable_sessions".into(), unavailable.collect());
        let mut document = json!({ "id": "gothalo:snapshot", "result": {} });
        document["result"]["snapshot"] = merged.into();
        Self {
            json: document.to_string(),
        }
    }
}

/// The fields that the bridge adds to each agent, by pane id.
fn additions<'a>(
    agents: impl Iterator<Item = &'a Agent>,
    facts: &HashMap<PaneRef, Facts>,
) -> HashMap<&'a str, Value> {
    let unknown = Facts::default();
    let mut agents: Vec<_> = agents
        .map(|agent| (agent, facts.get(agent.pane()).unwrap_or(&unknown)))
        .collect();
    // Dated agents come first, newest first. For the rest a higher seq is a later change.
    agents.sort_by_key(|(agent, facts)| {
        let dated = facts.last_activity_ts.filter(|ts| *ts > 0);
        (
            Reverse(dated),
            Reverse(dated.is_none().then(|| agent.seq())),
            agent.pane(),
        )
    });
    let ranked = agents
        .into_iter()
        .enumerate()
        .map(|(recency, (agent, facts))| {
            let mut added = json!(facts);
            added["state_change_seq"] = json!(agent.seq());
            added["attention_rank"] = attention_rank(agent).into();
            added["recency_rank"] = recency.into();
            if agent.needs_input() {
                added["needs_input"] = true.into();
            }
            (agent.pane().as_str(), added)
        });
    ranked.collect()
}

fn attention_rank(agent: &Agent) -> u8 {
    match agent.status() {
        _ if agent.needs_input() => 0,
        AgentStatus::Blocked => 0,
        AgentStatus::Done => 1,
        AgentStatus::Working => 2,
        AgentStatus::Idle => 3,
        _ => 4,
    }
}
