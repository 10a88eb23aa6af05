//! A program on `PATH` whose every run is answered by the test.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, Mutex, MutexGuard};

use gothalo_testkit::Program;

/// What a run prints to standard output, or else its exit status and complaint.
pub(super) type Answer = Result<String, (u8, String)>;

pub(super) trait Model: Send + 'static {
    fn run(&mut self, args: &[&str]) -> Answer;
}

impl<F: FnMut(&[&str]) -> Answer + Send + 'static> Model for F {
    fn run(&mut self, args: &[&str]) -> Answer {
        self(args)
    }
}

pub(super) struct StandIn<M> {
    model: Arc<Mutex<M>>,
    queue: File,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl<M: Model> StandIn<M> {
    pub(super) fn install(program: &Program, name: &str, model: M) -> Self {
        let dir = program.home.path().join(format!("{name}-calls"));
        fs::create_dir(&dir).unwrap();
        let mut mkfifo = std::process::Command::new("mkfifo");
        assert!(mkfifo.arg(dir.join("queue")).status().unwrap().success());
        // Each run leaves its arguments in a directory, names that in the queue, and waits.
        let script = format!(
            "#!/bin/sh\nPATH=/usr/bin:/bin\ncd \"$(mktemp -d '{dir}/XXXXXX')\" || exit\n\
             printf '%s\\0' \"$@\" > args\nmkfifo status\nexec 3<> status\npwd > ../queue\n\
             read -r status <&3\ncat out\ncat err >&2\nexit \"$status\"\n",
            dir = dir.display()
        );
        program.home.write_program(&format!("bin/{name}"), script);

        let open = |path| File::options().read(true).write(true).open(path).unwrap();
        let queue = open(dir.join("queue"));
        let calls = BufReader::new(queue.try_clone().unwrap()).lines();
        let model = Arc::new(Mutex::new(model));
        let shared = Arc::clone(&model);
        let thread = std::thread::spawn(move || {
            for call in calls
                .map(Result::unwrap)
                .take_while(|call| !call.is_empty())
            {
                let call = std::path::Path::new(&call);
                let args = fs::read_to_string(call.join("args")).unwrap();
                let args: Vec<_> = args.split_terminator('\0').collect();
                let (out, (status, err)) = match shared.lock().unwrap().run(&args) {
                    Ok(out) => (out, (0, String::new())),
                    Err(failure) => (String::new(), failure),
                };
                fs::write(call.join("out"), out).unwrap();
                fs::write(call.join("err"), err).unwrap();
                writeln!(open(call.join("status")), "{status}").unwrap();
            }
        });
        Self {
            model,
            queue,
            thread: Some(thread),
        }
    }

    pub(super) fn model(&self) -> MutexGuard<'_, M> {
        self.model.lock().unwrap()
    }
}

impl<M> Drop for StandIn<M> {
    fn drop(&mut self) {
        let _ = writeln!(self.queue);
        self.thread.take().map(std::thread::JoinHandle::join);
    }
}

pub(super) fn unexpected(args: &[&str]) -> Answer {
    Err((64, format!("the stand-in does not know {args:?}")))
}
