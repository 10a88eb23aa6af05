//! Starting and stopping agents and panes, and the proxy.
