//! The snapshot that clients read: every session's, merged and ranked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use herdr_proto::PaneId;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::model::Link;
use super::view::{List, View, attention_rank};
use super::{Facts, StateSeq};
use crate::PaneRef;
use crate::ids::DEFAULT_SESSION;

/// The state of all sessions at one moment, serialised once for every reader.
#[derive(Debug)]
pub struct Snapshot {
    json: String,
}

/// The fields that the bridge adds to an agent.
#[derive(Serialize)]
struct Additions<'a> {
    #[serde(flatten)]
    facts: &'a Facts,
    state_change_seq: StateSeq,
    attention_rank: u8,
    recency_rank: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_input: bool,
}

impl Snapshot {
    /// The JSON document: Herdr's reply to `session.snapshot`, with the bridge's additions.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// Joins the texts that the views keep. Every field but the lists is the default session's.
    pub(super) fn render(
        sessions: &mut BTreeMap<String, Link>,
        facts: &HashMap<PaneRef, Facts>,
        likely_bytes: usize,
    ) -> Self {
        let unavailable = sessions.iter().filter_map(|(name, link)| match link {
            Link::Down(reason) => Some(json!({ "session": name, "reason": reason })),
            _ => None,
        });
        let unavailable: Value = unavailable.collect();
        let mut views: Vec<(&str, &mut View)> = sessions
            .iter_mut()
            .filter_map(|(name, link)| Some((name.as_str(), link.view_mut()?)))
            .collect();
        views.sort_by_key(|(name, _)| *name != DEFAULT_SESSION);
        let mut heading = match views.first() {
            Some((DEFAULT_SESSION, view)) => view.heading(),
            _ => Map::new(),
        };
        heading.insert(
            "sessions".into(),
            views.iter().map(|(name, _)| *name).collect(),
        );
        heading.insert("unavailable_sessions".into(), unavailable);

        let additions = additions(&views, facts);
        let mut json = String::with_capacity(likely_bytes + likely_bytes / 32);
        json.push_str(r#"{"id":"gothalo:snapshot","result":{"snapshot":{"#);
        for (list, key) in List::ALL {
            json.extend(["\"", key, "\":["]);
            for ((name, view), additions) in views.iter_mut().zip(&additions) {
                let whole = Arc::clone(&view.snapshot);
                for (index, record) in view.records(name, list).enumerate() {
                    if !json.ends_with('[') {
                        json.push(',');
                    }
                    json.push_str(record);
                    let agent = whole.agents.get(index).filter(|_| list == List::Agents);
                    if let Some(added) = agent.and_then(|agent| additions.get(&agent.pane_id)) {
                        // Both are objects that have fields, so a comma can stand for `}{`.
                        json.pop();
                        json.extend([",", &added[1..]]);
                    }
                }
            }
            json.push_str("],");
        }
        json.extend([&Value::from(heading).to_string()[1..], "}}"]);
        json.shrink_to_fit();
        Self { json }
    }
}

/// For each view, the JSON of each agent's [`Additions`].
fn additions(
    views: &[(&str, &mut View)],
    facts: &HashMap<PaneRef, Facts>,
) -> Vec<HashMap<PaneId, String>> {
    let unknown = Facts::default();
    let mut agents = Vec::new();
    for (index, (_, view)) in views.iter().enumerate() {
        let own = view.agents.values();
        agents.extend(own.map(|agent| (index, agent, facts.get(agent.pane()).unwrap_or(&unknown))));
    }
    // Dated agents come first, newest first. For the rest a higher seq is a later change.
    agents.sort_by_key(|(_, agent, facts)| {
        let dated = facts.last_activity_ts.filter(|ts| *ts > 0);
        (
            Reverse(dated),
            Reverse(dated.is_none().then(|| agent.seq())),
            agent.pane(),
        )
    });
    let mut all = vec![HashMap::new(); views.len()];
    for (recency_rank, (view, agent, facts)) in agents.into_iter().enumerate() {
        let needs_input = agent.needs_input();
        let added = Additions {
            facts,
            state_change_seq: agent.seq(),
            attention_rank: if needs_input {
                0
            } else {
                attention_rank(agent.status())
            },
            recency_rank,
            needs_input,
        };
        let added = serde_json::to_string(&added).expect("these are plain JSON");
        all[view].insert(agent.info().pane_id.clone(), added);
    }
    all
}
