//! Who is measured at what, and in which order.
//!
//! While a delay is timed, only one contender is at work, so that they do not fight for the cores.
//! Those whose figures lie close together take turns.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::future::{OptionFuture, join_all};

use crate::contender::{Contender, Kind, version};
use crate::measure::echo::{TYPING, Terminal, Way};
use crate::measure::status::Load;
use crate::measure::{ROUNDS, approve, echo, idle, snapshot, status};
use crate::process::{cpu_time, own_memory, peak_memory};
use crate::relay::Relay;
use crate::report::{Report, What, Who};
use crate::stage::{Host, Stage};
use crate::{Args, Part};

/// Agents in the usual herd.
const HERD: usize = 30;
/// Between changes of status: far more often than any herd of people's agents changes.
const CHANGE_GAP: Duration = Duration::from_millis(37);
/// The same for a server that polls, which must see each change before that agent's next.
const POLLED_GAP: Duration = Duration::from_millis(200);
/// Timed keys of one turn. The key before them, which follows a long rest, is not timed.
const KEYS_A_TURN: usize = 10;
/// Turns of each size on the built-in host. Its delays follow the machine's speed, which can halve
/// between one size and the other.
const TURNS_A_SIZE: usize = 3;

/// Samples from several turns.
type Pool = BTreeMap<(What, Who), Vec<f64>>;

/// How much of everything is measured.
struct Sizes {
    agents: usize,
    samples: usize,
    /// One round of requests for the snapshot.
    round: Duration,
    settle: Duration,
    idle: Duration,
}

struct Run<'a> {
    args: &'a Args,
    sizes: Sizes,
    gothalo: &'a Path,
    report: Report,
}

/// A host, and the servers that are measured over it.
struct Field<'a> {
    host: Host<'a>,
    direct: Who,
    servers: Vec<(Who, Kind<'a>)>,
}

pub(crate) async fn run(args: &Args) -> Result<Report> {
    let seconds = Duration::from_secs_f64;
    let sizes = match args.quick {
        true => Sizes {
            agents: 2,
            samples: 10,
            round: seconds(0.02),
            settle: seconds(0.1),
            idle: seconds(0.2),
        },
        false => Sizes {
            agents: HERD,
            samples: 600,
            round: seconds(1.0),
            settle: seconds(3.0),
            idle: seconds(60.0),
        },
    };
    let mut run = Run {
        args,
        sizes,
        gothalo: args.gothalo.as_deref().context("no gothalo")?,
        report: Report::default(),
    };
    let fields = run.fields().await?;
    let ttyd = args.ttyd.as_deref().map(Kind::Ttyd);
    let ttyd = run.enrol("ttyd", ttyd, "no --ttyd").await;
    let timed = [Part::Status, Part::Echo, Part::Snapshot, Part::Approve];
    for field in fields
        .iter()
        .filter(|_| timed.iter().any(|it| args.wants(*it)))
    {
        let stage = Stage::start(field.host, run.sizes.agents, 1).await?;
        for (who, kind) in &field.servers {
            let outcome = run.timed(&stage, field, *who, *kind).await;
            run.excuse_a_rival(*who, outcome)?;
        }
    }
    for field in fields.iter().filter(|_| args.wants(Part::Echo)) {
        run.echoes(field, ttyd).await?;
    }
    if args.wants(Part::Idle) {
        run.idle(&fields).await?;
    }
    for field in fields.iter().filter(|_| args.wants(Part::Scale)) {
        run.scale(field).await?;
    }
    Ok(run.report)
}

impl<'a> Run<'a> {
    async fn fields(&mut self) -> Result<Vec<Field<'a>>> {
        let (args, gothalo) = (self.args, Kind::Gothalo(self.gothalo));
        let programs = &mut self.report.programs;
        programs.push(("gothalo", gothalo.version().await?));
        let mut fields = vec![Field {
            host: Host::BuiltIn(self.gothalo),
            direct: Who::DirectBuiltIn,
            servers: vec![(Who::BuiltIn, gothalo)],
        }];
        let Some(herdr) = &args.herdr else {
            let absent = ["Herdr", "Collie", "herdr-webui"];
            programs.extend(absent.map(|name| (name, "not run: no --herdr".to_owned())));
            return Ok(fields);
        };
        programs.push(("Herdr", version(herdr).await?));
        let collie = args.bun.as_deref().zip(args.collie.as_deref());
        let collie = collie.map(|(bun, checkout)| Kind::Collie { bun, checkout });
        let webui = args.webui.as_deref().map(Kind::Webui);
        let servers = [
            (Who::Herdr, Some(gothalo)),
            (
                Who::Collie,
                self.enrol("Collie", collie, "no --collie").await,
            ),
            (
                Who::Webui,
                self.enrol("herdr-webui", webui, "no --webui").await,
            ),
        ];
        let servers = servers.into_iter();
        fields.push(Field {
            host: Host::Herdr(herdr),
            direct: Who::DirectHerdr,
            servers: servers.flat_map(|(who, it)| Some((who, it?))).collect(),
        });
        Ok(fields)
    }

    /// Notes a program's version, or why it will not be run.
    async fn enrol(
        &mut self,
        name: &'static str,
        kind: Option<Kind<'a>>,
        absent: &'static str,
    ) -> Option<Kind<'a>> {
        let version = async { kind.context(absent)?.version().await }.await;
        let kind = kind.filter(|_| version.is_ok());
        let version = version.unwrap_or_else(|error| format!("not run: {error:#}"));
        self.report.programs.push((name, version));
        kind
    }

    /// A rival that fails is reported so, and lacks the figures of that part. Any other failure ends the run.
    fn excuse_a_rival<T>(&mut self, who: Who, outcome: Result<T>) -> Result<Option<T>> {
        let name = match who {
            Who::Collie => "Collie",
            Who::Webui => "herdr-webui",
            _ => return outcome.map(Some).with_context(|| who.to_string()),
        };
        let note = |error| (name, format!("not run to the end: {error:#}"));
        Ok(outcome
            .map_err(|error| self.report.programs.push(note(error)))
            .ok())
    }

    /// Takes one process through every timed part, and then notes the most memory that it has used.
    async fn timed(
        &mut self,
        stage: &Stage,
        field: &Field<'_>,
        who: Who,
        kind: Kind<'_>,
    ) -> Result<()> {
        let server = Contender::start(kind, stage).await?;
        let (is_ours, samples) = (matches!(kind, Kind::Gothalo(_)), self.sizes.samples);
        if self.args.wants(Part::Status) {
            let load = Load {
                phones: 1,
                direct: is_ours,
                changes: if is_ours { samples } else { samples / 5 },
                gap: if is_ours { CHANGE_GAP } else { POLLED_GAP },
                settle: self.sizes.settle,
            };
            let delays = status::measure(stage, &server, load).await?;
            self.report.add(What::Status, who, &delays.phones);
            if is_ours {
                self.report.add(What::Status, field.direct, &delays.direct);
            }
        }
        let mut peak = 0.0;
        if self.args.wants(Part::Echo) {
            // These keys count only for its memory. `echoes` times them.
            let mut terminal = Terminal::open(&server, &stage.terminals[0]).await?;
            terminal.type_keys(samples / 10, TYPING).await?;
            peak = peak_memory(server.pid)?;
        }
        if self.args.wants(Part::Approve) && is_ours {
            let times = approve::measure(stage, &server, samples.div_ceil(60)).await?;
            self.report.add(What::Approve, who, &times.bridge);
            self.report.add(What::Approve, field.direct, &times.direct);
        }
        if self.args.wants(Part::Snapshot) {
            self.snapshots(stage, who, &server).await?;
        }
        let [peak, own] = [peak_memory(server.pid)?.max(peak), own_memory(server.pid)?];
        self.report.add(What::Memory, who, &[peak]);
        self.report.add(What::OwnMemory, who, &[own]);
        Ok(())
    }

    /// The machine's speed drifts by more than these differ, so they take turns. Each has a host of its
    /// own, since Herdr draws every open terminal for each frame.
    async fn echoes(&mut self, field: &Field<'_>, ttyd: Option<Kind<'_>>) -> Result<()> {
        let floor = match field.host {
            Host::BuiltIn(_) => ttyd.map(|ttyd| (Who::Ttyd, Some(ttyd))),
            Host::Herdr(_) => Some((field.direct, None)),
        };
        let servers = field.servers.iter().map(|(who, kind)| (*who, Some(*kind)));
        let mut desks = Vec::new();
        for (who, kind) in servers.chain(floor) {
            let stage = Stage::start(field.host, self.sizes.agents, 1).await?;
            let server = OptionFuture::from(kind.map(|kind| Contender::start(kind, &stage)));
            let server = self.excuse_a_rival(who, server.await.transpose())?;
            desks.extend(server.map(|server| (who, server, stage)));
        }
        self.take_turns(What::Echo, &desks).await?;
        // Whether a key's echo catches Herdr's next frame depends on how soon it comes.
        if let Host::Herdr(_) = field.host {
            self.take_turns(What::SlowEcho, &desks).await?;
        }
        Ok(())
    }

    async fn take_turns(
        &mut self,
        what: What,
        desks: &[(Who, Option<Contender<'_>>, Stage)],
    ) -> Result<()> {
        let mut typists = Vec::new();
        for (who, server, stage) in desks {
            let pane = match what {
                What::SlowEcho => stage.slow_terminal().await?,
                _ => stage.terminals[0].clone(),
            };
            let opened = match server {
                Some(server) => Terminal::open(server, &pane).await,
                None => Way::direct(stage).open(&pane).await,
            };
            let opened = self.excuse_a_rival(*who, opened)?;
            typists.extend(opened.map(|terminal| (*who, terminal, Some(Vec::new()))));
        }
        // Nobody may go unread for long, or its server would take it for absent. One that fails here
        // fails again at its first key.
        let settle = self.sizes.settle;
        join_all(typists.iter_mut().map(|it| it.1.rest(settle))).await;
        for _ in 0..self.sizes.samples / KEYS_A_TURN {
            for (who, terminal, kept) in &mut typists {
                if let Some(mut times) = kept.take() {
                    let typed = terminal.type_keys(1 + KEYS_A_TURN, TYPING).await;
                    *kept = self.excuse_a_rival(*who, typed)?.map(|more| {
                        times.extend(&more[1..]);
                        times
                    });
                }
            }
        }
        for (who, _, times) in typists {
            if let Some(times) = times {
                self.report.add(what, who, &times);
            }
        }
        Ok(())
    }

    async fn snapshots(&mut self, stage: &Stage, who: Who, server: &Contender<'_>) -> Result<()> {
        for (gzip, encoding) in [(false, "identity"), (true, "gzip")] {
            let reply = snapshot::reply(server, encoding).await?;
            let size = [reply.body().len() as f64];
            self.report.add(What::SnapshotBytes(gzip), who, &size);
            let mut bare;
            let mut turns = vec![(who, server, Vec::new())];
            if who == Who::BuiltIn {
                bare = Contender::start(Kind::Bare(&reply), stage).await?;
                bare.address.token.clone_from(&server.address.token);
                turns.push((Who::Bare, &bare, Vec::new()));
            }
            for _ in 0..ROUNDS {
                for (_, server, rounds) in &mut turns {
                    rounds.push(snapshot::load(server, encoding, self.sizes.round).await?);
                }
            }
            for (who, _, rounds) in turns {
                let rates = Vec::from_iter(rounds.iter().map(|it| it.per_second));
                self.report.add(What::Throughput(gzip), who, &rates);
                if gzip {
                    let costs = Vec::from_iter(rounds.iter().map(|it| it.cpu_each));
                    self.report.add(What::SnapshotCpu, who, &costs);
                    let times = Vec::from_iter(rounds.into_iter().flat_map(|it| it.times));
                    self.report.add(What::SnapshotTime, who, &times);
                }
            }
        }
        let unchanged = snapshot::size_when_known(server).await? as f64;
        self.report.add(What::UnchangedBytes, who, &[unchanged]);
        Ok(())
    }

    /// Nothing here is a delay, so all run at once, each with a relay of its own.
    async fn idle(&mut self, fields: &[Field<'_>]) -> Result<()> {
        let (mut stages, mut servers) = (Vec::new(), Vec::new());
        for field in fields {
            let stage = Stage::start(field.host, self.sizes.agents, 0).await?;
            stage.set_all("idle").await?;
            for (who, kind) in &field.servers {
                let relay = Relay::start(&stage)?;
                let started = Contender::start_through(*kind, &stage, &relay.socket).await;
                let server = self.excuse_a_rival(*who, started)?;
                servers.extend(server.map(|server| (*who, server, relay)));
            }
            stages.push(stage);
        }
        // Herdr replays the herd's whole making to a new subscriber, ten events a second.
        let times = [self.sizes.settle * 3, self.sizes.idle];
        for many in [false, true] {
            let phones = if many { 100 } else { 1 };
            let costs = servers.iter();
            let costs = costs.map(|(_, server, relay)| idle::measure(server, relay, phones, times));
            let costs = join_all(costs).await;
            for ((who, ..), cost) in servers.iter().zip(costs) {
                let Some(cost) = self.excuse_a_rival(*who, cost)? else {
                    continue;
                };
                let report = &mut self.report;
                report.add(What::HostCalls(many), *who, &[cost.calls_a_minute]);
                if !many {
                    report.add(What::IdleCpu, *who, &[cost.percent_of_a_core]);
                    report.add(What::IdleBytes, *who, &[cost.bytes_a_minute]);
                }
            }
        }
        Ok(())
    }

    async fn scale(&mut self, field: &Field<'_>) -> Result<()> {
        let turns = match field.host {
            Host::BuiltIn(_) if !self.args.quick => TURNS_A_SIZE,
            _ => 1,
        };
        let mut pool = Pool::new();
        for large in [false, true].repeat(turns) {
            self.loaded(field, large, &mut pool).await?;
        }
        for ((what, who), mut samples) in pool {
            if matches!(what, What::LoadedMemory(_) | What::LoadedCpu(_)) {
                samples = Vec::from_iter(samples.into_iter().reduce(f64::max));
            }
            self.report.add(what, who, &samples);
        }
        Ok(())
    }

    /// Statuses change and every terminal is typed in, all at once, with every phone listening.
    async fn loaded(&self, field: &Field<'_>, large: bool, pool: &mut Pool) -> Result<()> {
        let mut add =
            |what, who, samples: &[f64]| pool.entry((what, who)).or_default().extend(samples);
        let (who, kind) = field.servers[0];
        let times = if large { 10 } else { 1 };
        let agents = self.sizes.agents * times;
        let stage = Stage::start(field.host, agents, agents.div_ceil(15)).await?;
        let load = Load {
            phones: agents.div_ceil(3),
            direct: false,
            changes: self.sizes.samples,
            gap: CHANGE_GAP,
            settle: self.sizes.settle,
        };
        let time = CHANGE_GAP * load.changes.try_into()?;
        let type_by = |way| echo::type_in_all(way, &stage.terminals, load.settle, time);
        // Herdr draws all its terminals on one thread, so it has a curve of its own.
        if who == Who::Herdr {
            let typists = type_by(Way::direct(&stage));
            let ((), echoes) = tokio::try_join!(status::stir(&stage, load), typists)?;
            add(What::LoadedEcho(large), field.direct, &echoes);
        }
        let server = Contender::start(kind, &stage).await?;
        let (began, cpu) = (Instant::now(), cpu_time(server.pid)?);
        let typists = type_by(Way::Bridge(server.address.clone()));
        let changes = status::measure(&stage, &server, load);
        let with_terminals_open = async {
            tokio::time::sleep(load.settle + time.mul_f64(0.9)).await;
            peak_memory(server.pid)
        };
        let (delays, echoes, peak) = tokio::try_join!(changes, typists, with_terminals_open)?;
        let cpu = (cpu_time(server.pid)? - cpu).div_duration_f64(began.elapsed()) * 100.0;
        let peak = peak_memory(server.pid)?.max(peak);

        add(What::LoadedStatus(large), who, &delays.phones);
        add(What::LoadedEcho(large), who, &echoes);
        add(What::LoadedMemory(large), who, &[peak]);
        add(What::LoadedCpu(large), who, &[cpu]);
        // On Herdr, its own 100 ms would hide what the size of the herd adds to one change.
        if who == Who::BuiltIn {
            let load = Load {
                phones: 1,
                changes: load.changes / 4,
                ..load
            };
            let delays = status::measure(&stage, &server, load).await?;
            add(What::LoneStatus(large), who, &delays.phones);
        }
        Ok(())
    }
}
