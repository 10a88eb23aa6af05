//! One session's part of the model. Each record's JSON is kept until that record changes, so a new
//! status costs the same in a herd of any size, and the next snapshot little more than a copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use herdr_proto::{AgentInfo, AgentStatus, PaneInfo, SessionSnapshot};
use serde_json::{Map, Value, json};

use super::Agent;
use crate::PaneRef;
use crate::ids::qualify_all;

/// The lists that are joined across sessions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    Agents,
    Panes,
    Tabs,
    Workspaces,
    Layouts,
}

impl List {
    pub(super) const ALL: [(Self, &str); 5] = [
        (Self::Agents, "agents"),
        (Self::Panes, "panes"),
        (Self::Tabs, "tabs"),
        (Self::Workspaces, "workspaces"),
        (Self::Layouts, "layouts"),
    ];
}

/// The fields of an agent that are the bridge's to give, whatever Herdr sends under their names.
const OWN_FIELDS: [&str; 7] = [
    "state_change_seq",
    "attention_rank",
    "recency_rank",
    "needs_input",
    "branch",
    "last_activity_ts",
    "subagents",
];

/// The JSON of each record of a list, once it has been asked for.
type Texts = Vec<Option<Box<str>>>;

pub(super) struct View {
    pub(super) snapshot: Arc<SessionSnapshot>,
    pub(super) agents: BTreeMap<PaneRef, Agent>,
    texts: [Texts; 5],
}

impl View {
    pub(super) fn new(snapshot: Arc<SessionSnapshot>, agents: BTreeMap<PaneRef, Agent>) -> Self {
        let mut view = Self {
            snapshot: Arc::default(),
            agents: BTreeMap::new(),
            texts: Default::default(),
        };
        view.replace(snapshot, agents);
        view
    }

    /// Says whether the snapshot differs from the last.
    pub(super) fn replace(
        &mut self,
        new: Arc<SessionSnapshot>,
        agents: BTreeMap<PaneRef, Agent>,
    ) -> bool {
        fn keep_unchanged<T: PartialEq>(texts: &mut Texts, old: &[T], new: &[T]) {
            texts.resize(new.len(), None);
            for (text, (old, new)) in texts.iter_mut().zip(old.iter().zip(new)) {
                text.take_if(|_| old != new);
            }
        }
        self.agents = agents;
        if self.snapshot == new {
            return false;
        }
        let old = std::mem::replace(&mut self.snapshot, Arc::clone(&new));
        let [agents, panes, tabs, workspaces, layouts] = &mut self.texts;
        keep_unchanged(agents, &old.agents, &new.agents);
        keep_unchanged(panes, &old.panes, &new.panes);
        keep_unchanged(tabs, &old.tabs, &new.tabs);
        keep_unchanged(workspaces, &old.workspaces, &new.workspaces);
        keep_unchanged(layouts, &old.layouts, &new.layouts);
        true
    }

    /// Takes in a known agent's new status, and with it that of its pane, tab and workspace.
    pub(super) fn restate(&mut self, info: AgentInfo, fresh: &PaneInfo) {
        fn edit<'a, T>(
            records: &'a mut [T],
            texts: &mut Texts,
            is_it: impl Fn(&T) -> bool,
        ) -> Option<&'a mut T> {
            let index = records.iter().position(is_it)?;
            texts[index] = None;
            records.get_mut(index)
        }
        let whole = Arc::make_mut(&mut self.snapshot);
        let [agents, panes, tabs, workspaces, _] = &mut self.texts;
        if let Some(pane) = edit(&mut whole.panes, panes, |it| it.pane_id == info.pane_id) {
            pane.agent_status = info.agent_status.clone();
            pane.terminal_title.clone_from(&info.terminal_title);
            pane.revision = info.revision;
            // Sweeps go by this to tell the live screen from what the desk has scrolled back to.
            pane.scroll.clone_from(&fresh.scroll);
        }
        if let Some(tab) = edit(&mut whole.tabs, tabs, |it| it.tab_id == info.tab_id) {
            let own = whole.panes.iter().filter(|it| it.tab_id == info.tab_id);
            tab.agent_status = most_urgent(own.map(|pane| &pane.agent_status));
        }
        let id = &info.workspace_id;
        if let Some(workspace) = edit(&mut whole.workspaces, workspaces, |it| {
            it.workspace_id == *id
        }) {
            let own = whole.panes.iter().filter(|it| it.workspace_id == *id);
            workspace.agent_status = most_urgent(own.map(|pane| &pane.agent_status));
        }
        if let Some(agent) = edit(&mut whole.agents, agents, |it| it.pane_id == info.pane_id) {
            *agent = info;
        }
    }

    /// The records of one list as clients see them, except that agents lack the bridge's own fields.
    pub(super) fn records(&mut self, session: &str, list: List) -> impl Iterator<Item = &str> {
        let whole = &self.snapshot;
        let write = move |index: usize| {
            let mut record = match list {
                List::Agents => json!(whole.agents[index]),
                List::Panes => json!(whole.panes[index]),
                List::Tabs => json!(whole.tabs[index]),
                List::Workspaces => json!(whole.workspaces[index]),
                List::Layouts => json!(whole.layouts[index]),
            };
            if let (List::Agents, Value::Object(fields)) = (list, &mut record) {
                fields.retain(|name, _| !OWN_FIELDS.contains(&name.as_str()));
            }
            qualify_all(session, &mut record);
            record["session"] = session.into();
            record.to_string().into()
        };
        let texts = self.texts[list as usize].iter_mut().enumerate();
        texts.map(move |(index, text)| &**text.get_or_insert_with(|| write(index)))
    }

    /// Every field of the snapshot but the lists.
    pub(super) fn heading(&self) -> Map<String, Value> {
        let whole = &self.snapshot;
        let unlisted = SessionSnapshot {
            protocol: whole.protocol,
            version: whole.version.clone(),
            focused_pane_id: whole.focused_pane_id.clone(),
            focused_tab_id: whole.focused_tab_id.clone(),
            focused_workspace_id: whole.focused_workspace_id.clone(),
            extra: whole.extra.clone(),
            agents: Vec::new(),
            panes: Vec::new(),
            tabs: Vec::new(),
            workspaces: Vec::new(),
            layouts: Vec::new(),
        };
        let mut fields = json!(unlisted).as_object().cloned().unwrap_or_default();
        fields.retain(|name, _| List::ALL.iter().all(|(_, list)| list != name));
        fields
    }
}

/// The status that Herdr gives a tab or a workspace whose panes have these.
fn most_urgent<'a>(statuses: impl Iterator<Item = &'a AgentStatus>) -> AgentStatus {
    statuses
        .min_by_key(|status| attention_rank(status))
        .cloned()
        .unwrap_or_default()
}

/// How soon a status needs a person: 0 first.
pub(super) fn attention_rank(status: &AgentStatus) -> u8 {
    match status {
        AgentStatus::Blocked => 0,
        AgentStatus::Done => 1,
        AgentStatus::Working => 2,
        AgentStatus::Idle => 3,
        _ => 4,
    }
}
