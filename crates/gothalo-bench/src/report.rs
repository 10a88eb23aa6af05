//! The figures of one run, and their tables in Markdown.

use std::fmt;

use crate::measure::ROUNDS;

/// What a figure is of. The tables follow this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum What {
    Status,
    Echo,
    SlowEcho,
    Approve,
    /// Requests a second, by whether the client takes gzip.
    Throughput(bool),
    SnapshotTime,
    SnapshotCpu,
    /// The same at the usual size, or with `true` at ten times that.
    LoadedStatus(bool),
    LoadedEcho(bool),
    LoneStatus(bool),
    Memory,
    OwnMemory,
    IdleCpu,
    /// By whether there are a hundred phones.
    HostCalls(bool),
    IdleBytes,
    /// By whether the client takes gzip.
    SnapshotBytes(bool),
    UnchangedBytes,
    LoadedMemory(bool),
    LoadedCpu(bool),
}

/// Whose figure it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Who {
    BuiltIn,
    DirectBuiltIn,
    Herdr,
    DirectHerdr,
    Collie,
    Webui,
    Ttyd,
    Bare,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Figure {
    /// The median, or the only reading.
    pub(crate) p50: f64,
    pub(crate) p99: f64,
    /// The least and the greatest median of the rounds.
    spread: [f64; 2],
    samples: usize,
}

#[derive(Default)]
pub(crate) struct Report {
    /// Each program's name, with its version or why it was not run.
    pub(crate) programs: Vec<(&'static str, String)>,
    figures: std::collections::BTreeMap<(What, Who), Figure>,
}

impl Report {
    /// Notes samples, in the order in which they were taken.
    pub(crate) fn add(&mut self, what: What, who: Who, samples: &[f64]) {
        let rounds = samples.chunks(samples.len().div_ceil(ROUNDS));
        let medians: Vec<_> = rounds.map(|round| quantile(round, 0.5)).collect();
        let figure = Figure {
            p50: quantile(samples, 0.5),
            p99: quantile(samples, 0.99),
            spread: [quantile(&medians, 0.0), quantile(&medians, 1.0)],
            samples: samples.len(),
        };
        eprintln!("  {what}, {who}: {}", Rounded(figure.p50));
        self.figures.insert((what, who), figure);
    }

    pub(crate) fn get(&self, what: What, who: Who) -> Option<Figure> {
        self.figures.get(&(what, who)).copied()
    }
}

/// By nearest rank.
fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() as f64 * share).ceil() as usize).max(1) - 1]
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| Program | Version |\n|---|---|")?;
        for (name, version) in &self.programs {
            writeln!(f, "| {name} | {version} |")?;
        }
        let (sampled, single): (Vec<_>, Vec<_>) =
            self.figures.iter().partition(|(_, it)| it.samples > 1);
        writeln!(
            f,
            "\n| Measure | Contender | p50 | p99 | Spread | Samples |"
        )?;
        writeln!(f, "|---|---|--:|--:|--:|--:|")?;
        let mut above = None;
        for ((what, who), figure) in sampled {
            let name = (above.replace(what) != Some(what)).then(|| format!("{what} "));
            let Figure { p50, p99, .. } = *figure;
            let [p50, p99, low, high] = [p50, p99, figure.spread[0], figure.spread[1]].map(Rounded);
            let p99 = (figure.samples > ROUNDS).then(|| format!("{p99} "));
            let (name, p99, samples) = (
                name.unwrap_or_default(),
                p99.unwrap_or_default(),
                figure.samples,
            );
            writeln!(
                f,
                "| {name}| {who} | {p50} | {p99}| {low}–{high} | {samples} |"
            )?;
        }
        let columns = [Who::BuiltIn, Who::Herdr, Who::Collie, Who::Webui];
        let names = columns.map(|who| who.to_string()).join(" | ");
        writeln!(f, "\n| Measure | {names} |\n|---|--:|--:|--:|--:|")?;
        let mut rows: Vec<_> = single.into_iter().map(|((what, _), _)| *what).collect();
        rows.dedup();
        for what in rows {
            let cell = |who| self.get(what, who).map(|it| Rounded(it.p50).to_string());
            let cells = columns.map(|who| cell(who).unwrap_or_default());
            writeln!(f, "| {what} | {} |", cells.join(" | "))?;
        }
        Ok(())
    }
}

/// A number to about three digits.
pub(crate) struct Rounded(pub(crate) f64);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = match self.0.abs() {
            0.0 | 100.0.. => 0,
            10.0.. => 1,
            _ => 2,
        };
        write!(f, "{:.decimals$}", self.0)
    }
}

impl fmt::Display for What {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |large| if large { "10×" } else { "1×" };
        let coding = |gzip| if gzip { "gzip" } else { "plain" };
        match *self {
            Self::Status => write!(f, "Status to frame, ms"),
            Self::Echo => write!(f, "Key to echo, ms"),
            Self::SlowEcho => write!(f, "The same, of a program that takes 2 ms"),
            Self::Approve => write!(f, "Approval to key, ms"),
            Self::Throughput(gzip) => write!(f, "Snapshots a second, {}", coding(gzip)),
            Self::SnapshotTime => write!(f, "One of those, gzip, ms"),
            Self::SnapshotCpu => write!(f, "The server's CPU for one, µs"),
            Self::LoneStatus(large) => write!(f, "Status to a lone phone at {}, ms", size(large)),
            Self::LoadedStatus(large) => write!(f, "Status to frame at {}, ms", size(large)),
            Self::LoadedEcho(large) => write!(f, "Key to echo at {}, ms", size(large)),
            Self::Memory => write!(f, "Peak memory, MiB"),
            Self::OwnMemory => write!(f, "Memory that no file backs, at the end, MiB"),
            Self::IdleCpu => write!(f, "Idle CPU, % of a core"),
            Self::HostCalls(false) => write!(f, "Calls to the host a minute, 1 idle phone"),
            Self::HostCalls(true) => write!(f, "Calls to the host a minute, 100 idle phones"),
            Self::IdleBytes => write!(f, "Bytes a minute to an idle phone"),
            Self::SnapshotBytes(gzip) => write!(f, "Bytes in a snapshot, {}", coding(gzip)),
            Self::UnchangedBytes => write!(f, "Bytes in one that has not changed"),
            Self::LoadedMemory(large) => write!(f, "Peak memory at {}, MiB", size(large)),
            Self::LoadedCpu(large) => write!(f, "CPU at {}, % of a core", size(large)),
        }
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BuiltIn => "gothalo, built-in host",
            Self::DirectBuiltIn => "the built-in host, directly",
            Self::Herdr => "gothalo, Herdr",
            Self::DirectHerdr => "Herdr, directly",
            Self::Collie => "Collie",
            Self::Webui => "herdr-webui",
            Self::Ttyd => "ttyd",
            Self::Bare => "bare hyper",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_has_the_ranks_of_its_samples_and_the_range_of_its_rounds() {
        let mut report = Report::default();
        let samples: Vec<_> = (1..=200).rev().map(f64::from).collect();
        report.add(What::Echo, Who::Ttyd, &samples);
        let row = "| Key to echo, ms | ttyd | 100 | 198 | 20.0–180 | 200 |";
        assert!(report.to_string().contains(row), "{report}");
    }
}
