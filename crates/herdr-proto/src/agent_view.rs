//! Filters and sort orders for the list of agents at the desk.

records! {
    /// One sort key.
    pub struct AgentViewSort {
        /// The property.
        field: AgentViewSortField,
        /// The direction.
        order: AgentViewSortOrder = AgentViewSortOrder::Asc,
    }

    /// Names a reported value.
    pub struct AgentViewToken {
        /// Its name.
        token: String,
    }

    /// Stands for a value that follows the focus.
    pub struct AgentViewContextValue {
        /// Which value.
        context: AgentViewContext,
    }

    /// Parameters of `agent.view.clear`.
    pub struct AgentViewClearParams {
        /// Clear only a view with this owner.
        source: Option<String>,
    }

    /// Parameters of `agent.view.set`.
    pub struct AgentViewSetParams {
        /// Who owns the view.
        source: String,
        /// The condition.
        filter: Option<AgentViewFilter>,
        /// The name shown to the user.
        label: Option<String>,
        /// Sort keys, the first deciding most.
        sort: Vec<AgentViewSort> as sparse,
    }

    /// The reply to `agent.view.set` and `agent.view.clear`.
    pub struct AgentViewReply {
        /// Whether it is in effect.
        active: bool,
        /// The name shown to the user.
        label: Option<String>,
        /// Who owns the view.
        source: Option<String>,
    }
}

tagged_enums! {
    /// A condition on agents.
    pub enum AgentViewFilter by "op" {
        /// Every condition holds.
        "all" => All {
            /// The conditions.
            filters: Vec<AgentViewFilter>,
        }
        /// At least one condition holds.
        "any" => Any {
            /// The conditions.
            filters: Vec<AgentViewFilter>,
        }
        /// The condition does not hold.
        "not" => Not {
            /// The condition.
            filter: Box<AgentViewFilter>,
        }
        /// The property has this value.
        "eq" => Eq {
            /// The property.
            field: AgentViewField,
            /// The value to compare with.
            value: AgentViewValue,
        }
        /// The property has one of these values.
        "in" => In {
            /// The property.
            field: AgentViewField,
            /// The values to compare with.
            values: Vec<AgentViewValue>,
        }
        /// The property is set.
        "exists" => Exists {
            /// The property.
            field: AgentViewField,
        }
    }
}

untagged_enums! {
    /// A property to filter by.
    pub enum AgentViewField {
        /// One that every agent has.
        Builtin(AgentViewBuiltinField),
        /// A reported value.
        Token(AgentViewToken),
    }

    /// A property to sort by.
    pub enum AgentViewSortField {
        /// One that every agent has.
        Builtin(AgentViewBuiltinSortField),
        /// A reported value.
        Token(AgentViewToken),
    }

    /// A value in a condition.
    pub enum AgentViewValue {
        /// Text.
        String(String),
        /// True or false.
        Bool(bool),
        /// A whole number.
        Number(u64),
        /// A value that follows the focus.
        Context(AgentViewContextValue),
    }
}

string_enums! {
    /// A property that every agent can be filtered by.
    pub enum AgentViewBuiltinField {
        Status = "status",
        WorkspaceId = "workspace_id",
        TabId = "tab_id",
        PaneId = "pane_id",
        Agent = "agent",
        Seen = "seen",
        StateChangeSeq = "state_change_seq",
    }

    /// A property that every agent can be sorted by.
    pub enum AgentViewBuiltinSortField {
        WorkspaceOrder = "workspace_order",
        TabOrder = "tab_order",
        PaneOrder = "pane_order",
        Attention = "attention",
        Status = "status",
        Agent = "agent",
        Seen = "seen",
        StateChangeSeq = "state_change_seq",
    }

    /// A value that follows the focus.
    pub enum AgentViewContext {
        CurrentWorkspaceId = "current_workspace_id",
        CurrentTabId = "current_tab_id",
    }

    /// The direction of a sort.
    pub enum AgentViewSortOrder {
        Asc = "asc",
        Desc = "desc",
    }
}
