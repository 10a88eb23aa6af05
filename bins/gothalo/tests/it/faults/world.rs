//! Everything that a run has: a bridge, its sessions, agents, clients and a push service.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use gothalo_testkit::push::MockPush;
use gothalo_testkit::{Program, herdr_bin};
use serde_json::json;
use tokio::sync::Mutex;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use super::bridge::{Bridge, log_path};
use super::dice::Dice;
use super::ledger::Ledger;
use super::session::Session;
use super::traffic::{Herd, Pairings, Phone, Terminals};
use super::wire::{ADMIN, Wire};

const PHONES: usize = 2;
const AGENTS: usize = 4;
/// Lines of each log that a failure shows.
const LOG_TAIL: usize = 40;

/// The fields are dropped in order: the bridge before the push service and the hosts.
pub(super) struct World {
    pub(super) wire: Wire,
    /// Held by a fault that needs the process to itself.
    pub(super) bridge: Mutex<Bridge>,
    /// The default session, and perhaps one behind a link.
    pub(super) sessions: Vec<Session>,
    pub(super) push: MockPush,
    pub(super) ledger: Ledger,
    pub(super) herd: Herd,
    pub(super) phones: Vec<Phone>,
    pub(super) pairings: Pairings,
    pub(super) terminals: Terminals,
    pub(super) program: Program,
    tasks: RefCell<JoinSet<()>>,
    started: Instant,
    #[cfg(target_os = "linux")]
    pub(super) clock: super::strikes::clock::Clock,
    #[cfg(target_os = "linux")]
    pub(super) disk: Option<super::strikes::disk::Disk>,
}

impl World {
    /// Starts it all, and sets the traffic going. With `linked`, half of the agents are in a second session.
    pub(super) async fn start(dice: &Dice, linked: bool) -> Rc<Self> {
        let (mut program, push) = (crate::program(), MockPush::start().await);
        #[cfg(target_os = "linux")]
        let (disk, clock) = (
            super::strikes::disk::Disk::mount(&program.home),
            super::strikes::clock::Clock::preload(&mut program.home),
        );
        let config = json!({ "push": { "web_push_origins": [push.origin()] } });
        program
            .home
            .write(".gothalo/config.json", config.to_string());
        program.home.env.set("GOTHALO_ADMIN_TOKEN", ADMIN);
        if let Some(herdr) = herdr_bin() {
            std::os::unix::fs::symlink(herdr, program.home.path().join("bin/herdr")).unwrap();
        }
        let mut sessions = vec![Session::default(&program).await];
        if linked {
            sessions.push(Session::linked(&program).await);
        }
        let wire = Wire::default();
        let bridge = Bridge::start(&program, &wire).await;
        let mut phones = Vec::new();
        for _ in 0..PHONES {
            phones.push(Phone::pair(&wire, &push).await);
        }
        let world = Rc::new(Self {
            terminals: Terminals::new(sessions[0].desk.shell(None).await),
            wire,
            bridge: Mutex::new(bridge),
            sessions,
            push,
            ledger: Ledger::default(),
            herd: Herd::default(),
            phones,
            pairings: Pairings::default(),
            program,
            tasks: RefCell::default(),
            started: Instant::now(),
            #[cfg(target_os = "linux")]
            clock,
            #[cfg(target_os = "linux")]
            disk,
        });
        for phone in 0..PHONES {
            let dice = dice.fork();
            world.spawn(async move |world| world.phones[phone].follow(&world, dice).await);
        }
        for agent in 0..AGENTS {
            let session = agent % world.sessions.len();
            world
                .add_agent(session, agent >= AGENTS / 2, dice.fork())
                .await;
        }
        let [pairings, visits] = [dice.fork(), dice.fork()];
        world.spawn(async move |world| world.churn_devices(pairings).await);
        world.spawn(async move |world| world.visit_terminals(visits).await);
        world.spawn(async move |world| world.watch_shell().await);
        world
    }

    /// Runs some traffic. If it panics, so does the next [`World::assert_sound`].
    pub(super) fn spawn(
        self: &Rc<Self>,
        task: impl AsyncFnOnce(Rc<Self>) + 'static,
    ) -> AbortHandle {
        let world = Rc::clone(self);
        self.tasks
            .borrow_mut()
            .spawn_local(async move { task(world).await })
    }

    /// Nothing has panicked, in the suite or in the product.
    pub(super) async fn assert_sound(&self) {
        while let Some(ended) = self.tasks.borrow_mut().try_join_next() {
            assert!(
                !ended.is_err_and(|error| error.is_panic()),
                "the traffic panicked"
            );
        }
        self.bridge.lock().await.assert_alive();
        for (path, log) in self.logs() {
            assert!(!log.contains("panicked"), "a panic in {}", path.display());
        }
    }

    /// Adds a line to the story that a failure prints.
    pub(super) fn note(&self, what: impl std::fmt::Display) {
        println!("{:7.1} s  {what}", self.started.elapsed().as_secs_f32());
    }

    pub(super) fn log_paths(&self) -> [PathBuf; 2] {
        [
            log_path(&self.program),
            self.program.host_socket().with_extension("log"),
        ]
    }

    fn logs(&self) -> impl Iterator<Item = (PathBuf, String)> {
        let read = |path| Some((fs::read_to_string(&path).ok()?, path));
        self.log_paths()
            .into_iter()
            .filter_map(read)
            .map(|(log, path)| (path, log))
    }

    pub(super) fn print_logs(&self) {
        for (path, log) in self.logs() {
            let lines: Vec<_> = log.lines().filter(|line| !line.is_empty()).collect();
            let tail = lines[lines.len().saturating_sub(LOG_TAIL)..].join("\n");
            println!("--- the end of {}\n{tail}", path.display());
        }
    }
}
