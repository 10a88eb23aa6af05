//! The view of the agent list that a script has asked a client to show.
//!
//! As in Herdr, a view never changes what `agent.list` answers. The host has no sidebar, so it
//! checks the view and remembers whose it is.

use herdr_proto::{
    AgentViewBuiltinField, AgentViewBuiltinSortField, AgentViewField, AgentViewFilter,
    AgentViewSetParams, AgentViewSortField,
};

use super::{
    State,
    metadata::{display_text, is_name, is_token_key},
};
use crate::answer::Outcome;

// These bounds are Herdr's.
const SOURCE_BYTES: usize = 120;
const LABEL_CHARS: usize = 32;
const SORT_FIELDS: usize = 8;
const FILTER_DEPTH: usize = 8;
const FILTER_NODES: usize = 64;
const FILTER_VALUES: usize = 32;

pub(super) struct AgentView {
    source: String,
    label: Option<String>,
}

impl State {
    pub(super) fn set_view(&mut self, params: AgentViewSetParams) -> Outcome {
        let source = source(&params.source)?.to_owned();
        let label = params
            .label
            .as_deref()
            .and_then(display_text)
            .filter(|label| label.chars().count() <= LABEL_CHARS);
        ensure!(
            label.is_some() == params.label.is_some(),
            InvalidAgentView,
            "a view's label is 1 to {LABEL_CHARS} characters"
        );
        let sortable = params.sort.iter().all(|sort| match &sort.field {
            AgentViewSortField::Builtin(field) => {
                !matches!(field, AgentViewBuiltinSortField::Other(_))
            }
            AgentViewSortField::Token(field) => is_token_key(&field.token),
            _ => false,
        });
        ensure!(
            sortable && params.sort.len() <= SORT_FIELDS,
            InvalidAgentView,
            "a view sorts by at most {SORT_FIELDS} known fields or tokens"
        );
        ensure!(
            params
                .filter
                .is_none_or(|filter| nodes(&filter, 1).is_some_and(|nodes| nodes <= FILTER_NODES)),
            InvalidAgentView,
            "a view's filter needs known fields, no empty list, and at most {FILTER_NODES} nodes, \
             {FILTER_DEPTH} levels and {FILTER_VALUES} values in a list"
        );
        self.view = Some(AgentView { source, label });
        self.describe_view()
    }

    /// Clears the view, unless `owner` is given and the view is another's.
    pub(crate) fn clear_view(&mut self, owner: Option<&str>) -> Outcome {
        let owner = owner.map(source).transpose()?;
        self.view
            .take_if(|view| owner.is_none_or(|owner| owner == view.source));
        self.describe_view()
    }

    fn describe_view(&self) -> Outcome {
        let view = self.view.as_ref();
        reply!(AgentViewReply {
            active: view.is_some(),
            source: view.map(|view| view.source.clone()),
            label: view.and_then(|view| view.label.clone()),
        })
    }
}

fn source(text: &str) -> Outcome<&str> {
    ensure!(
        is_name(text.trim(), SOURCE_BYTES, ":._-"),
        InvalidAgentView,
        "a view's source is 1 to {SOURCE_BYTES} ASCII letters, digits, ':', '.', '_' and '-'"
    );
    Ok(text.trim())
}

/// The size of a filter, if it is a valid one.
fn nodes(filter: &AgentViewFilter, depth: usize) -> Option<usize> {
    let leaf = |field: &AgentViewField| match field {
        AgentViewField::Builtin(field) => {
            (!matches!(field, AgentViewBuiltinField::Other(_))).then_some(0)
        }
        AgentViewField::Token(field) => is_token_key(&field.token).then_some(0),
        _ => None,
    };
    let below = match filter {
        _ if depth > FILTER_DEPTH => None,
        AgentViewFilter::All { filters, .. } | AgentViewFilter::Any { filters, .. }
            if !filters.is_empty() =>
        {
            filters.iter().map(|filter| nodes(filter, depth + 1)).sum()
        }
        AgentViewFilter::Not { filter, .. } => nodes(filter, depth + 1),
        AgentViewFilter::In { field, values, .. }
            if (1..=FILTER_VALUES).contains(&values.len()) =>
        {
            leaf(field)
        }
        AgentViewFilter::Eq { field, .. } | AgentViewFilter::Exists { field, .. } => leaf(field),
        _ => None,
    };
    Some(below? + 1)
}
