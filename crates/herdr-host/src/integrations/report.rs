//! The program that agents' hooks run.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    io::{BufRead, BufReader, Read, Write},
    os::unix::net::UnixStream,
    path::PathBuf,
    sync::mpsc,
    thread,
    time::Duration,
};

use herdr_proto::{Method, PaneId, Request};
use rustix::process::{Pid, getppid};
use serde::Deserialize;
use serde_json::Value;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::{limits::REQUEST_BYTES, state::SHELLS, terminal::process};

/// How long an agent may be kept waiting by a host that hangs. A live one takes milliseconds.
const REPORT_TIME: Duration = Duration::from_secs(2);
/// Ancestors looked at. A hook is a handful of processes from its pane's shell.
const ANCESTORS: usize = 32;

/// What a hook sends, in the words of Claude Code and Codex.
#[derive(Deserialize)]
struct Input {
    session_id: Option<String>,
    transcript_path: Option<String>,
    source: Option<String>,
    state: Option<String>,
    /// Set only for a subagent.
    agent_id: Option<String>,
}

/// Does the work of [`HostConfig::reporter`](crate::HostConfig::reporter): tells the host what an
/// agent's hook has said. `args` are the arguments that the hook added, `env` is the process's
/// environment and `input` its standard input.
///
/// It never fails or prints, and waits for the host for two seconds at most. It does nothing
/// outside a pane, or for an agent that another agent runs.
pub fn report(args: &[String], env: &BTreeMap<OsString, OsString>, input: impl Read) {
    let mut values =
        serde_json::Deserializer::from_reader(input.take(REQUEST_BYTES as u64)).into_iter();
    let var = |name: &str| env.get(OsStr::new(name));
    let (Some(Ok(input)), Some(agent), Some(socket), Some(pane)) = (
        values.next(),
        args.first().cloned(),
        var("HERDR_SOCKET_PATH").map(PathBuf::from),
        var("HERDR_PANE_ID")
            .and_then(|pane| pane.to_str())
            .map(PaneId::from),
    ) else {
        return;
    };
    // Even connecting can block, so the limit is on a thread and not on each step.
    let (done, finished) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || done.send(tell(socket, pane, agent, input)));
    let _ = finished.recv_timeout(REPORT_TIME);
}

fn tell(socket: PathBuf, pane_id: PaneId, agent: String, input: Input) -> Option<()> {
    let call = |method: Method| {
        let mut stream = UnixStream::connect(&socket).ok()?;
        let request = serde_json::to_string(&Request::new("report", method)).ok()? + "\n";
        stream.write_all(request.as_bytes()).ok()?;
        let mut reply = String::new();
        BufReader::new(stream.take(REQUEST_BYTES as u64))
            .read_line(&mut reply)
            .ok()?;
        serde_json::from_str::<Value>(&reply).ok()
    };
    // Codex's side conversations are never saved, and the pane's own goes on after them.
    if input.agent_id.is_some() || (agent == "codex" && input.transcript_path.is_none()) {
        return None;
    }
    let reply = call(Method::PaneProcessInfo(wire!(PaneProcessInfoParams {
        pane_id: Some(pane_id.clone())
    })))?;
    let foreground = reply["result"]["process_info"]["foreground_process_group_id"].as_i64()?;
    if !is_the_panes_agent(Pid::from_raw(foreground.max(0).try_into().ok()?)?)? {
        return None;
    }

    // No report is numbered: each hook sends one at a time, and numbers would silence the hooks of
    // a Herdr that is installed too.
    let source = format!("herdr:{agent}");
    if input.session_id.is_some() {
        call(Method::PaneReportAgentSession(wire!(
            PaneReportAgentSessionParams {
                pane_id: pane_id.clone(),
                agent: agent.clone(),
                source: source.clone(),
                agent_session_id: input.session_id.clone(),
                agent_session_path: input.transcript_path.clone(),
                seq: None,
                session_start_source: input.source,
            }
        )))?;
    }
    call(Method::PaneReportAgent(wire!(PaneReportAgentParams {
        pane_id,
        agent,
        source,
        state: input.state?.as_str().into(),
        agent_session_id: input.session_id,
        agent_session_path: input.transcript_path,
        message: None,
        seq: None,
    })))?;
    Some(())
}

/// Whether the program that ran this hook has the pane's keyboard, and was not started by another
/// of its kind. Everything that an agent runs inherits the pane's variables, so they cannot tell.
fn is_the_panes_agent(foreground: Pid) -> Option<bool> {
    let mut system = System::new().ok()?;
    let (mut next, mut agent) = (getppid(), None);
    for _ in 0..ANCESTORS {
        let Some(pid) = next else { break };
        let number = sysinfo::Pid::from_u32(process::number(pid));
        let facts = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_exe(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[number]), false, facts);
        let ancestor = system.process(number)?;
        let program = (
            ancestor.name().to_owned(),
            ancestor.exe().map(PathBuf::from),
        );
        let in_front = process::group_of(pid) == Some(foreground);
        match &agent {
            None if SHELLS.iter().any(|shell| program.0 == *shell) => {}
            None if in_front => agent = Some(program),
            None => return Some(false),
            Some(agent) if in_front && *agent == program => return Some(false),
            Some(_) => {}
        }
        if pid == foreground {
            break;
        }
        next = ancestor
            .parent()
            .and_then(|parent| Pid::from_raw(parent.as_u32().try_into().ok()?));
    }
    Some(agent.is_some())
}
