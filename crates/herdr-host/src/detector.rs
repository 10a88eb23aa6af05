//! The seam through which knowledge of agents is handed to the host.

use herdr_proto::AgentStatus;

/// Recognises agents by their process and reads their status from the screen.
///
/// It is called on each pane's own thread when the pane has printed something, so it should be
/// quick and must not block.
pub trait Detector: Send + Sync {
    /// The kinds that it knows. `agent.start` runs the program of the same name.
    fn kinds(&self) -> Vec<String>;

    /// The kind of agent that a process with these arguments is, if it is one.
    fn identify(&self, argv: &[String]) -> Option<String>;

    /// What the visible screen says about an agent of this kind. The screen has one line for each
    /// row, and no escape sequence but SGR.
    fn classify(&self, kind: &str, screen_ansi: &str) -> Detection;
}

/// What a [`Detector`] made of one screen.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Detection {
    /// The status, or `None` when the screen does not tell, which keeps the last one.
    pub status: Option<AgentStatus>,
    /// The name of the rule that matched, for `agent.explain`.
    pub rule: Option<String>,
}

/// The default: only `pane.report_agent` makes a pane an agent.
pub(crate) struct NoDetector;

impl Detector for NoDetector {
    fn kinds(&self) -> Vec<String> {
        Vec::new()
    }

    fn identify(&self, _argv: &[String]) -> Option<String> {
        None
    }

    fn classify(&self, _kind: &str, _screen_ansi: &str) -> Detection {
        Detection::default()
    }
}
