//! The targets, and whether a run meets them.

use crate::report::{Report, Rounded, What, Who};

/// Calls a minute by which two idle minutes may differ: a sweep of the screens can fall in either.
const CALLS_SLACK: f64 = 1.1;

#[derive(Clone, Copy)]
enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

/// A target, and the run's figure for it if every contender that it names ran.
struct Target(String, Bound, Option<f64>);

/// Prints the verdicts, and says whether none is a miss.
pub(crate) fn judge(report: &Report) -> bool {
    println!("\n| Target | Bound | Measured | |\n|---|--:|--:|---|");
    let mut all_met = true;
    for target in targets(report) {
        let verdict = match target.is_met() {
            Some(true) => "met",
            Some(false) => "**missed**",
            None => "not run",
        };
        all_met &= target.is_met() != Some(false);
        let Target(name, bound, figure) = target;
        let bound = match bound {
            Bound::AtMost(most) => format!("≤ {most}"),
            Bound::AtLeast(least) => format!("≥ {least}"),
        };
        let figure = figure.map(|it| Rounded(it).to_string()).unwrap_or_default();
        println!("| {name} | {bound} | {figure} | {verdict} |");
    }
    all_met
}

impl Target {
    fn is_met(&self) -> Option<bool> {
        self.2.map(|figure| match self.1 {
            Bound::AtMost(most) => figure <= most,
            Bound::AtLeast(least) => figure >= least,
        })
    }
}

#[rustfmt::skip]
fn targets(report: &Report) -> Vec<Target> {
    use Bound::{AtLeast, AtMost};
    use What::*;
    use Who::{Bare, BuiltIn, Collie, DirectBuiltIn, DirectHerdr, Herdr, Ttyd, Webui};

    let p50 = |what, who| Some(report.get(what, who)?.p50);
    let p99 = |what, who| Some(report.get(what, who)?.p99);
    let above = |a: Option<f64>, b: Option<f64>| Some(a? - b?);
    let times = |a: Option<f64>, b: Option<f64>| Some(a? / b?);
    let best_rival = |at: &dyn Fn(What, Who) -> Option<f64>, what, best: fn(f64, f64) -> f64| Some(best(at(what, Collie)?, at(what, Webui)?));
    let mut all = Vec::new();
    let mut add = |name: &str, bound, figure| all.push(Target(name.to_owned(), bound, figure));
    let hosts = [("built-in host", BuiltIn, DirectBuiltIn), ("Herdr", Herdr, DirectHerdr)];

    for (host, who, direct) in hosts {
        add(&format!("Status, {host}: ms above a direct subscriber at p50"), AtMost(2.0), above(p50(Status, who), p50(Status, direct)));
        add(&format!("Status, {host}: the same at p99"), AtMost(5.0), above(p99(Status, who), p99(Status, direct)));
    }
    add("Status, Herdr: times sooner than the faster rival", AtLeast(10.0), times(best_rival(&p50, Status, f64::min), p50(Status, Herdr)));
    add("Status, built-in host: times sooner than on Herdr", AtLeast(10.0), times(p50(Status, Herdr), p50(Status, BuiltIn)));
    add("Echo, built-in host: times ttyd's", AtMost(1.5), times(p50(Echo, BuiltIn), p50(Echo, Ttyd)));
    add("Echo, Herdr: times the faster rival's", AtMost(1.0), times(p50(Echo, Herdr), best_rival(&p50, Echo, f64::min)));
    add("Echo, Herdr: the same at p99", AtMost(1.0), times(p99(Echo, Herdr), best_rival(&p99, Echo, f64::min)));
    for (coding, what) in [("plain", Throughput(false)), ("gzip", Throughput(true))] {
        add(&format!("Snapshots, {coding}: times the faster rival's"), AtLeast(3.0), times(p50(what, Herdr), best_rival(&p50, what, f64::max)));
        add(&format!("Snapshots, {coding}: share of bare hyper's"), AtLeast(0.7), times(p50(what, BuiltIn), p50(what, Bare)));
    }
    for (host, who, direct) in hosts {
        add(&format!("Approval, {host}: ms above the calls it needs"), AtMost(2.0), above(p50(Approve, who), p50(Approve, direct)));
    }
    let worse = |figure: &dyn Fn(Who) -> Option<f64>| [BuiltIn, Herdr].into_iter().filter_map(figure).reduce(f64::max);
    add("Memory: MiB", AtMost(25.0), worse(&|who| p50(Memory, who)));
    add("Memory: share of Collie's", AtMost(0.25), times(p50(Memory, Herdr), p50(Memory, Collie)));
    add("Idle: % of a core", AtMost(0.2), worse(&|who| p50(IdleCpu, who)));
    add("Idle: calls to the host with 100 phones, times those with 1", AtMost(CALLS_SLACK), worse(&|who| times(p50(HostCalls(true), who), p50(HostCalls(false), who))));
    add("Idle: bytes a minute to a phone", AtMost(1024.0), worse(&|who| p50(IdleBytes, who)));
    add("Reads: share of a snapshot that gzip leaves", AtMost(0.5), worse(&|who| times(p50(SnapshotBytes(true), who), p50(SnapshotBytes(false), who))));
    add("Reads: bytes in a snapshot that has not changed", AtMost(0.0), worse(&|who| p50(UnchangedBytes, who)));
    for (host, who, _) in hosts {
        add(&format!("10×, {host}: status p99, times that at 1×"), AtMost(3.0), times(p99(LoadedStatus(true), who), p99(LoadedStatus(false), who)));
        add(&format!("10×, {host}: echo p99, times that at 1×"), AtMost(3.0), times(p99(LoadedEcho(true), who), p99(LoadedEcho(false), who)));
    }
    add("10×: a lone phone's status p50, times that at 1×", AtMost(2.0), times(p50(LoneStatus(true), BuiltIn), p50(LoneStatus(false), BuiltIn)));
    add("10×: MiB", AtMost(64.0), worse(&|who| p50(LoadedMemory(true), who)));
    add("10×: CPU, times that at 1×", AtMost(10.0), worse(&|who| times(p50(LoadedCpu(true), who), p50(LoadedCpu(false), who))));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_missed_past_its_bound_and_not_judged_without_its_rival() {
        let echo = |ours: f64, ttyd: Option<f64>| {
            let mut report = Report::default();
            report.add(What::Echo, Who::BuiltIn, &[ours]);
            if let Some(ttyd) = ttyd {
                report.add(What::Echo, Who::Ttyd, &[ttyd]);
            }
            let verdicts: Vec<_> = targets(&report).iter().flat_map(Target::is_met).collect();
            (verdicts, judge(&report))
        };
        assert_eq!(echo(3.0, Some(2.0)), (vec![true], true));
        assert_eq!(echo(3.1, Some(2.0)), (vec![false], false));
        assert_eq!(echo(3.1, None), (vec![], true));
    }
}
