//! Identifiers. They are opaque strings, with a type each so that they cannot be mixed up.

use schemars::json_schema;
use serde_json::Value;

use crate::wire::{Decoded, Wire};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(String);

        impl $name {
            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        impl Wire for $name {
            fn decode(value: Value) -> Decoded<Self> {
                String::decode(value).map(Self)
            }

            fn encode(&self) -> Value {
                self.0.encode()
            }
        }

        standard_traits!($name, |_| json_schema!({"type": "string"}));
    )*};
}

ids! {
    /// Names a pane, such as `w1:p2`. It changes when the pane moves to another workspace.
    PaneId,
    /// Names a tab, such as `w1:t1`.
    TabId,
    /// Names a workspace, such as `w1`.
    WorkspaceId,
    /// Names the terminal inside a pane, wherever the pane moves.
    TerminalId,
}
