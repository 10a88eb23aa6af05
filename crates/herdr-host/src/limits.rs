//! The bounds that the host's modules share, with their reasons. `docs/host.md` lists them for users.

use std::time::Duration;

/// Longest request line, as in Herdr. A longer one is refused unread.
pub(crate) const REQUEST_BYTES: usize = 1 << 20;
/// How long a client may take to send its request, as in Herdr.
pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(5);
/// How long a connection waits for the writer: enough to start a full layout on a busy machine.
/// A job that has not begun by then is dropped, so a key never lands after its call has failed.
pub(crate) const WRITER_TIME: Duration = Duration::from_secs(15);
/// How long an API client may leave a line unread before it is dropped, as in Herdr.
pub(crate) const WRITE_TIME: Duration = Duration::from_secs(5);
/// Open connections on each socket: several times the largest known use, 1,000 open waits.
pub(crate) const CONNECTIONS: usize = 4096;
/// Jobs that may queue for the writer: one for each connection.
pub(crate) const WRITER_QUEUE: usize = 2 * CONNECTIONS;
/// Changes that the hub remembers. Past this a wait looks again and a subscription is ended.
pub(crate) const HISTORY: usize = 4096;
/// Entries of one `events.subscribe`: three for every pane, and every kind besides.
pub(crate) const SUBSCRIPTIONS: usize = 4 * PANES;
/// Compiled size of a client's regular expression, which bounds its memory and its time per byte.
pub(crate) const REGEX_BYTES: usize = 4 << 20;
/// The same for all those of one request together.
pub(crate) const REQUEST_REGEX_BYTES: usize = 32 << 20;
/// Length of a regular expression. Parsing expands each `\w` to kilobytes before any size is known.
pub(crate) const PATTERN_BYTES: usize = 8 << 10;

/// Panes of one host. Each costs two threads, a PTY and a process.
pub(crate) const PANES: usize = 512;
/// Panes in one `layout.apply`, as in Herdr.
pub(crate) const LAYOUT_PANES: usize = 24;
/// Depth of one `layout.apply`, as in Herdr.
pub(crate) const LAYOUT_DEPTH: usize = 16;
/// Panes in one tab. It keeps an exported tree within the nesting that JSON parsers accept.
pub(crate) const TAB_PANES: usize = 48;
/// Longest label, agent or source name. These are repeated in events, which the hub keeps.
pub(crate) const LABEL_BYTES: usize = 4096;

/// Rows of scrollback in a pane: twice what a read can ask for, which leaves room for reflow.
pub(crate) const SCROLLBACK_ROWS: usize = 2000;
/// Rows that one read returns, as in Herdr.
pub(crate) const READ_ROWS: usize = 1000;
/// Longest side of a terminal, in cells: more than any display shows.
pub(crate) const TERMINAL_SIDE: u16 = 1000;
/// Input that a program has not read yet. Past this, further input is refused whole.
pub(crate) const INPUT_BYTES: usize = 4 << 20;
/// Longest operating system command (a title, a link, a clipboard). What follows is text again.
pub(crate) const OSC_BYTES: usize = 1 << 20;
/// What the emulator collects of one. It keeps up to 4,096 copies of a title, and a link in any cell.
pub(crate) const OSC_KEPT_BYTES: usize = 4096;
/// Combining marks on one character: more than any script or emoji has.
pub(crate) const MARKS: usize = 32;
/// Characters of a terminal's title that are kept.
pub(crate) const TITLE_CHARS: usize = 256;
/// How long a synchronized update may hide the screen. A program that dies inside one must not
/// freeze its pane.
pub(crate) const SYNC_TIME: Duration = Duration::from_secs(1);
/// How long a closed pane's processes get after each of SIGHUP and SIGTERM, as in Herdr.
pub(crate) const SIGNAL_GRACE: Duration = Duration::from_millis(250);
/// Shortest time between two looks at a screen that keeps changing, by detection or by a wait.
pub(crate) const LOOK_INTERVAL: Duration = Duration::from_millis(25);
/// Shortest time between two frames to one client while output keeps coming.
pub(crate) const FRAME_INTERVAL: Duration = Duration::from_millis(8);

/// Sources whose `seq` a pane or workspace remembers, and whose metadata it holds, as in Herdr.
pub(crate) const SOURCES: usize = 32;
/// Tokens on one pane or workspace, as in Herdr.
pub(crate) const TOKENS: usize = 32;
/// Tokens in one report, as in Herdr.
pub(crate) const TOKENS_PER_REPORT: usize = 16;
/// How long a prompted agent has to show any change before it counts as stalled, as in Herdr.
pub(crate) const PROMPT_EFFECT_TIME: Duration = Duration::from_secs(5);

/// Linked plugins. Each one's manifest is read at every use.
pub(crate) const PLUGINS: usize = 128;
/// Size of a manifest. Real ones have a few kilobytes.
pub(crate) const MANIFEST_BYTES: u64 = 256 << 10;
/// Plugin commands that run at one time, as in Herdr.
pub(crate) const PLUGIN_RUNS: usize = 32;
/// Runs that the log remembers, as in Herdr.
pub(crate) const PLUGIN_LOGS: usize = 200;
/// What the log keeps of each of a command's two outputs, as in Herdr.
pub(crate) const PLUGIN_OUTPUT_BYTES: usize = 64 << 10;
/// How long an event's hook may run: enough to install a new worktree's dependencies.
pub(crate) const HOOK_TIME: Duration = Duration::from_secs(10 * 60);
/// How long an action or a start-up command may run: enough for a build with its tests.
pub(crate) const ACTION_TIME: Duration = Duration::from_secs(60 * 60);
