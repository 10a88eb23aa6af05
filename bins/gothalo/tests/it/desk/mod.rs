//! The commands for someone at the machine itself.

mod scripted;
mod seated;

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use gothalo_core::{DEFAULT_SESSION, PaneRef};
use gothalo_testkit::{Program, TestBackend, eventually, herdr_bin};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};

/// The program, and the backend that it will choose: real Herdr, or the host that `run` starts.
async fn machine() -> (Program, TestBackend) {
    let program = crate::program();
    let backend = match herdr_bin() {
        Some(herdr) => {
            std::os::unix::fs::symlink(herdr, program.home.path().join("bin/herdr")).unwrap();
            TestBackend::start(&program.home, DEFAULT_SESSION).await
        }
        None => TestBackend::at(&program.home, program.host_socket()),
    };
    (program, backend)
}

/// Runs a command line without a terminal, and gives the pane that it prints.
async fn started(program: &Program, args: &[&str]) -> PaneRef {
    program.stdout(args).await.trim().into()
}

/// The program in a terminal of 90 by 25.
pub(crate) struct Desk {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Arc<Mutex<Vec<u8>>>,
    settings_before: String,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        cols,
        rows,
        ..Default::default()
    }
}

impl Desk {
    pub(crate) fn open(program: &Program, args: &[&str]) -> Self {
        let pty = native_pty_system().openpty(size(90, 25)).unwrap();
        let mut command = CommandBuilder::new(&program.path);
        command.args(args);
        command.cwd(program.home.path());
        command.env_clear();
        program
            .home
            .env
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let output = Arc::<Mutex<Vec<u8>>>::default();
        let (mut reader, sink) = (pty.master.try_clone_reader().unwrap(), Arc::clone(&output));
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                sink.lock().unwrap().extend_from_slice(&buffer[..read]);
            }
        });
        Self {
            settings_before: format!("{:?}", pty.master.get_termios().unwrap()),
            child: pty.slave.spawn_command(command).unwrap(),
            keyboard: pty.master.take_writer().unwrap(),
            master: pty.master,
            output,
        }
    }

    pub(crate) fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn signal(&self, signal: Signal) {
        let pid = Pid::from_raw(self.child.process_id().unwrap().cast_signed());
        kill_process(pid.unwrap(), signal).unwrap();
    }

    /// Waits until the program has written some text, and gives all that it wrote.
    pub(crate) async fn wrote(&self, text: &str) -> String {
        eventually(&format!("{text:?} at the desk"), async || {
            let output = String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned();
            output.contains(text).then_some(output)
        })
        .await
    }

    /// Waits for the first frame.
    async fn seated(self) -> Self {
        self.wrote("\x1b[?2026l").await;
        assert_ne!(
            format!("{:?}", self.master.get_termios().unwrap()),
            self.settings_before
        );
        self
    }

    /// Waits for the exit code, and checks that the terminal's settings are as they were.
    pub(crate) async fn exit(&mut self) -> u32 {
        let status = eventually("the command to end", async || {
            self.child.try_wait().unwrap()
        })
        .await;
        assert_eq!(
            format!("{:?}", self.master.get_termios().unwrap()),
            self.settings_before
        );
        status.exit_code()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}
