//! Looking at a pane after it has printed: which agent runs in it, and what its screen says.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::process::Pid;

use super::{Terminal, process, render::View};
use crate::{Detection, Detector, limits::LOOK_INTERVAL};

/// A program may start, or replace itself, without printing. The processes are therefore looked
/// at again this long after the last activity, and then the pane costs nothing until the next.
const SECOND_LOOKS: [Duration; 3] = [
    Duration::from_millis(100),
    Duration::from_millis(500),
    Duration::from_secs(2),
];

/// How long after output the first look comes. By then an echo has left for its client.
const FIRST_LOOK: Duration = Duration::from_millis(1);

/// Listing a group walks many processes, so a pane that keeps printing does it rarely.
const GROUP_SCAN_INTERVAL: Duration = Duration::from_millis(250);

/// What a pane's thread tells the writer, when it differs from the time before.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Observation {
    pub(crate) agent: Option<AgentProcess>,
    pub(crate) detection: Detection,
    pub(crate) title: Option<String>,
    pub(crate) cwd: Option<PathBuf>,
}

/// A running agent.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct AgentProcess {
    pub(crate) kind: String,
    pub(crate) pid: Pid,
}

pub(super) struct Observer {
    detector: Arc<dyn Detector>,
    last: Observation,
    classified: Option<u64>,
    scanned: Option<(Pid, Instant)>,
    /// The last group that was looked for among all processes.
    searched: Option<Pid>,
    looked: Option<Instant>,
    active: Instant,
    /// When the activity began that has not been looked at.
    stirred: Instant,
    /// How many looks have been taken since the last activity.
    looks: usize,
}

impl Observer {
    pub(super) fn new(detector: Arc<dyn Detector>) -> Self {
        Self {
            detector,
            last: Observation::default(),
            classified: None,
            scanned: None,
            searched: None,
            looked: None,
            active: Instant::now(),
            stirred: Instant::now(),
            looks: 0,
        }
    }

    pub(super) fn note_activity(&mut self) {
        self.active = Instant::now();
        if std::mem::take(&mut self.looks) > 0 {
            self.stirred = self.active;
        }
    }

    /// When to look next: soon after a quiet spell, at a bounded rate while output lasts.
    pub(super) fn due(&self) -> Option<Instant> {
        match self.looks.checked_sub(1) {
            None => Some(self.stirred + FIRST_LOOK).max(self.looked.map(|at| at + LOOK_INTERVAL)),
            Some(index) => SECOND_LOOKS.get(index).map(|delay| self.active + *delay),
        }
    }

    /// What has changed, if anything. A detector that panics costs one look, not the pane.
    pub(super) fn look(&mut self, terminal: &Terminal) -> Option<Observation> {
        let seen = catch_unwind(AssertUnwindSafe(|| self.observe(terminal)));
        self.looks += 1;
        self.looked = Some(Instant::now());
        seen.ok().flatten()
    }

    fn observe(&mut self, terminal: &Terminal) -> Option<Observation> {
        let agent = self.find_agent(terminal);
        if agent != self.last.agent {
            self.classified = None;
        }
        let detection = match &agent {
            None => Detection::default(),
            Some(_) if self.classified == Some(terminal.revision()) => self.last.detection.clone(),
            Some(agent) => {
                let screen = terminal.read(View::SCREEN_ANSI);
                let detection = self.detector.classify(&agent.kind, &screen.text);
                self.classified = Some(screen.revision);
                detection
            }
        };
        let seen = Observation {
            agent,
            detection,
            title: terminal.facts.lock().title.clone(),
            cwd: process::cwd(terminal.pid),
        };

        (seen != self.last).then(|| {
            self.last = seen.clone();
            seen
        })
    }

    fn find_agent(&mut self, terminal: &Terminal) -> Option<AgentProcess> {
        let identify = |pid| {
            let argv = Some(process::argv(pid)).filter(|argv| !argv.is_empty())?;
            let kind = self.detector.identify(&argv)?;
            Some(AgentProcess { kind, pid })
        };
        let foreground = terminal.foreground()?;

        // An agent may lend the terminal to an editor or a tool. It has left only when it has
        // ended, or when the pane's shell has the terminal back.
        if let Some(known) = self
            .last
            .agent
            .as_ref()
            .and_then(|agent| identify(agent.pid))
        {
            let group = process::group_of(known.pid);
            if group == Some(foreground) {
                return Some(known);
            }
            if foreground != terminal.pid {
                return identify(foreground).or(Some(known));
            }
        }
        if let Some(leader) = identify(foreground) {
            return Some(leader);
        }
        let just_scanned = self
            .scanned
            .is_some_and(|(group, at)| group == foreground && at.elapsed() < GROUP_SCAN_INTERVAL);
        if just_scanned && self.looks == 0 {
            return None;
        }
        self.scanned = Some((foreground, Instant::now()));
        // A member whose parent has ended is no longer under the pane's program. Only a walk of the whole
        // process table finds it, which each group gets once, when it has come to rest.
        let rests = self.looks == SECOND_LOOKS.len();
        let members = match rests && self.searched.replace(foreground) != Some(foreground) {
            true => process::group(foreground),
            false => process::group_under(foreground, terminal.pid),
        };
        members.into_iter().find_map(identify)
    }
}
