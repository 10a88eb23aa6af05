//! Starting a pane's program, and the two threads that serve it until it is closed.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    io,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Instant,
};

use portable_pty::{CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::{
    event::{PollFd, PollFlags, poll},
    io::{Errno, ioctl_fionbio, read},
    process::{Pid, WaitId, WaitIdOptions, waitid},
};

use super::{Flow, Observation, Size, Terminal, input::Stall, observer::Observer, process};
use crate::Detector;

/// What to run in a new terminal.
pub(crate) struct Program<'a> {
    pub(crate) argv: Vec<OsString>,
    pub(crate) env: BTreeMap<OsString, OsString>,
    pub(crate) cwd: &'a Path,
    pub(crate) size: Size,
}

/// What a terminal's threads have to tell.
pub(crate) enum News {
    Observed(Observation),
    Exited,
}

/// Starts `program`. `running` is held until its processes have ended and been reaped.
pub(crate) fn spawn(
    program: Program<'_>,
    detector: Arc<dyn Detector>,
    running: mpsc::Sender<()>,
    tell: impl Fn(News) + Clone + Send + 'static,
) -> io::Result<Arc<Terminal>> {
    let Size { cols, rows } = program.size;
    let pair = native_pty_system()
        .openpty(PtySize {
            rows,
            cols,
            ..PtySize::default()
        })
        .map_err(io::Error::other)?;
    let pty = descriptor(&*pair.master)?;
    ioctl_fionbio(&pty, true)?;
    let (bell, wakeups) = UnixStream::pair()?;
    bell.set_nonblocking(true)?;

    let mut command = CommandBuilder::from_argv(program.argv);
    command.env_clear();
    command.cwd(program.cwd);
    for (name, value) in program.env {
        command.env(name, value);
    }
    let mut child = pair
        .slave
        .spawn_command(command)
        .map_err(io::Error::other)?;
    let pid = child
        .process_id()
        .and_then(|pid| Pid::from_raw(pid.try_into().ok()?))
        .ok_or_else(|| io::Error::other("the program has no process id"))?;
    let terminal = Arc::new(Terminal::new(pty, pid, bell, program.size));

    let (shared, exited) = (terminal.clone(), tell.clone());
    let served = thread::Builder::new()
        .name("pane-exit".into())
        .spawn(move || {
            // The child is left a zombie, which keeps its number ours until `end_session` is done.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            while matches!(waitid(WaitId::Pid(pid), options), Err(Errno::INTR)) {}
            exited(News::Exited);
        })
        .and_then(|_| {
            thread::Builder::new().name("pane".into()).spawn(move || {
                serve(&shared, &wakeups, Observer::new(detector), &tell);
                // On macOS a process cannot finish exiting while its output is unread.
                let _ =
                    rustix::termios::tcflush(&shared.pty, rustix::termios::QueueSelector::IOFlush);
                process::end_session(pid);
                drop((shared, running));
                let _ = child.wait();
            })
        });
    if let Err(error) = served {
        process::end_session(pid);
        return Err(error);
    }
    Ok(terminal)
}

/// In place of [`spawn`]: a terminal with no program and no threads, on a socket for a PTY.
#[cfg(any(test, fuzzing))]
pub(crate) fn spawn_nothing(
    program: Program<'_>,
    _: Arc<dyn Detector>,
    _: mpsc::Sender<()>,
    _: impl Fn(News),
) -> io::Result<Arc<Terminal>> {
    let (pty, bell) = UnixStream::pair()?;
    pty.set_nonblocking(true)?;
    bell.set_nonblocking(true)?;
    // No system gives out this number.
    let pid = Pid::from_raw(i32::MAX).ok_or(Errno::INVAL)?;
    Ok(Arc::new(Terminal::new(pty.into(), pid, bell, program.size)))
}

/// The library's own writer types Enter and end-of-file when it is dropped, which would answer a
/// dialog in a pane that is being closed. The host therefore writes to the descriptor itself.
#[expect(unsafe_code, reason = "the library gives out only the raw descriptor")]
fn descriptor(master: &dyn MasterPty) -> io::Result<OwnedFd> {
    let raw = master.as_raw_fd().ok_or(Errno::BADF)?;
    // SAFETY: `master` owns the descriptor and is borrowed for longer than this statement.
    unsafe { BorrowedFd::borrow_raw(raw) }.try_clone_to_owned()
}

fn serve(terminal: &Terminal, wakeups: &UnixStream, mut observer: Observer, tell: &impl Fn(News)) {
    // Others may have changed the screen before this thread began.
    let mut noted = 0;
    while terminal.ending().is_none() {
        let flow = terminal.pump();
        let sync_deadline = terminal.expire_sync();
        let stall = terminal.input.lock().flush(terminal.pty.as_fd());

        if noted != terminal.revision() {
            noted = terminal.revision();
            terminal.tell_watchers();
            observer.note_activity();
        }
        if observer.due().is_some_and(|due| due <= Instant::now())
            && let Some(seen) = observer.look(terminal)
        {
            tell(News::Observed(seen));
        }

        let (wanted, input_deadline) = match stall {
            Some(Stall::Room) => (PollFlags::IN | PollFlags::OUT, None),
            Some(Stall::Time(time)) => (PollFlags::IN, Some(time)),
            None => (PollFlags::IN, None),
        };
        let deadline = [observer.due(), sync_deadline, input_deadline]
            .into_iter()
            .flatten()
            .min();
        let timeout =
            deadline.and_then(|at| at.saturating_duration_since(Instant::now()).try_into().ok());
        let mut fds = [
            PollFd::new(wakeups, PollFlags::IN),
            PollFd::new(&terminal.pty, wanted),
        ];
        // A PTY that every program has closed is always ready, and would make this loop spin.
        let watched = if flow == Flow::Ended { 1 } else { 2 };
        if poll(&mut fds[..watched], timeout.as_ref()).is_ok() && !fds[0].revents().is_empty() {
            let _ = read(wakeups, &mut [0; 256]);
        }
    }
}
