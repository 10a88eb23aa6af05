//! The policy on a paused clock.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// One pane, and what a phone would have been told of it, with the time in milliseconds.
struct Scene {
    policy: Policy,
    pane: PaneRef,
    start: Instant,
    now: Instant,
    agent: Sighting,
    subagents: usize,
    stored: Option<Memory>,
    told: Vec<String>,
    reasons: Vec<String>,
}

impl Scene {
    fn new() -> Self {
        let start = Instant::now();
        Self {
            policy: Policy::default(),
            pane: "w1:p1".into(),
            start,
            now: start,
            agent: Sighting {
                seq: StateSeq(0),
                state: State::default(),
                asked: false,
            },
            subagents: 0,
            stored: None,
            told: Vec::new(),
            reasons: Vec::new(),
        }
    }

    /// Changes the agent without the bridge seeing it. `blocked:a` is that status with dialog `a`.
    fn unseen(&mut self, state: &str) -> &mut Self {
        let (status, dialog) = state
            .split_once(':')
            .map_or((state, None), |(s, d)| (s, Some(d)));
        let old = &mut self.agent.state;
        old.turn += u64::from(old.status != status);
        (old.status, old.dialog) = (status.into(), dialog.map(Into::into));
        self
    }

    fn look(&mut self, after_gap: bool) -> &mut Self {
        self.agent.seq.0 += 1;
        let effects = match self.agent.state.status.as_str() {
            "gone" => self.policy.lose(&self.pane, self.now),
            _ => self
                .policy
                .see(&self.pane, self.agent.clone(), after_gap, self.now),
        };
        self.apply(effects)
    }

    fn is(&mut self, state: &str) -> &mut Self {
        self.unseen(state).look(false)
    }

    /// The agent starts on something that a phone sent.
    fn is_asked(&mut self) -> &mut Self {
        self.agent.asked = true;
        self.is("working").agent.asked = false;
        self
    }

    fn restart(&mut self) -> &mut Self {
        let stored = self
            .stored
            .clone()
            .map(|memory| (self.pane.clone(), memory));
        self.policy = Policy::restore(Vec::from_iter(stored));
        self.look(true)
    }

    fn wait(&mut self, ms: u64) -> &mut Self {
        let end = self.now + Duration::from_millis(ms);
        while let Some(due) = self.policy.next_wake().filter(|due| *due <= end) {
            self.now = self.now.max(due);
            let effects = self.policy.wake(self.now, |_| self.subagents);
            self.apply(effects.into_iter().map(|(_, effect)| effect).collect());
        }
        self.now = end;
        self
    }

    fn apply(&mut self, effects: Vec<Effect>) -> &mut Self {
        let at = (self.now - self.start).as_millis();
        for effect in effects {
            match effect {
                Effect::Decide(verdict) => {
                    if verdict.decision == Decision::Alerted {
                        self.told.push(format!("{at} {}", verdict.to));
                    }
                    self.reasons.push(verdict.reason);
                }
                Effect::Clear(_) => self.told.push(format!("{at} dismiss")),
                Effect::Keep { watched } => self.reasons.push(format!("kept, watched: {watched}")),
            }
        }
        if let Some((_, memory)) = self.policy.take_memories().pop() {
            self.stored = memory;
        }
        self
    }

    #[track_caller]
    fn check(&mut self, told: &[&str]) -> &mut Self {
        assert_eq!(self.told, told, "{:#?}", self.reasons);
        self
    }

    #[track_caller]
    fn explains(&mut self, words: &str) -> &mut Self {
        assert!(
            self.reasons.iter().any(|reason| reason.contains(words)),
            "{:#?}",
            self.reasons
        );
        self
    }
}

#[test]
fn the_echo_of_a_phones_own_doing_is_no_news() {
    let mut scene = Scene::new();
    scene
        .is("working")
        .is("blocked:a")
        .wait(2000)
        .agent
        .state
        .echo = true;
    scene.is("done").wait(2000).is("blocked").wait(2000);
    scene
        .check(&["1000 blocked", "2000 dismiss"])
        .explains("a phone has just done");
    scene
        .is("blocked:b")
        .wait(2000)
        .is("working")
        .is("done")
        .wait(2000);
    scene.check(&[
        "1000 blocked",
        "2000 dismiss",
        "7000 blocked",
        "8000 dismiss",
        "9000 done",
    ]);
}

#[test]
fn each_kind_alerts_once_after_a_second() {
    for (state, told) in [
        ("blocked", "1000 blocked"),
        ("idle:a", "1000 needs_input"),
        ("done", "1000 done"),
    ] {
        Scene::new()
            .is("working")
            .is(state)
            .wait(999)
            .check(&[])
            .wait(600_000)
            .check(&[told]);
    }
}

#[test]
fn work_that_a_phone_asked_for_is_told_once_even_in_the_focused_tab() {
    let mut scene = Scene::new();
    scene.is("idle").is("working").is("idle").wait(2000);
    scene.is_asked().is("idle").wait(50).is("working");
    scene.restart().wait(950).is("idle").wait(2000);
    scene.restart().wait(2000).check(&["4000 idle"]);
    scene.is("working").is("idle").wait(2000);
    scene.check(&["4000 idle", "7000 dismiss"]);
}

#[test]
fn work_that_was_told_as_done_or_looked_at_is_no_longer_awaited() {
    for (ms, told) in [(1000, &["1000 done", "1000 dismiss"][..]), (50, &[])] {
        let mut scene = Scene::new();
        scene.is_asked().is("done").wait(ms).is("idle");
        scene.is("working").is("idle").wait(2000).check(told);
    }
}

#[test]
fn a_blip_sends_nothing_and_is_explained() {
    for state in ["blocked:a", "done"] {
        let mut scene = Scene::new();
        scene
            .is("working")
            .is(state)
            .wait(50)
            .is("working")
            .wait(60_000);
        scene.check(&[]).explains("over within a second");
    }
}

#[test]
fn each_new_dialog_alerts_though_the_status_stays() {
    let mut scene = Scene::new();
    scene
        .is("blocked:a")
        .wait(5000)
        .is("blocked:b")
        .wait(5000)
        .is("blocked:b")
        .wait(5000);
    scene.check(&["1000 blocked", "6000 blocked", "11000 blocked"]);
}

#[test]
fn a_direct_move_from_blocked_to_done_alerts() {
    Scene::new()
        .is("blocked")
        .wait(2000)
        .is("done")
        .wait(2000)
        .check(&["1000 blocked", "3000 done"]);
}

#[test]
fn a_dialog_that_never_holds_still_alerts_in_the_end() {
    let mut scene = Scene::new();
    for n in 0..21 {
        scene.is(&format!("blocked:{n}")).wait(500);
    }
    scene.check(&["10000 blocked"]);
}

#[test]
fn a_dialog_that_herdr_notices_late_is_not_told_twice() {
    let mut scene = Scene::new();
    scene.is("idle:a").wait(3000).is("blocked:a").wait(3000);
    scene
        .check(&["1000 needs_input"])
        .explains("kept, watched: true");
}

#[test]
fn any_way_out_dismisses_once() {
    for (state, next) in [
        ("blocked:a", "working"),
        ("blocked:a", "gone"),
        ("done", "idle"),
        ("idle:a", "idle"),
    ] {
        let mut scene = Scene::new();
        scene
            .is(state)
            .wait(2000)
            .is(next)
            .wait(2000)
            .is("gone")
            .wait(2000);
        assert_eq!(scene.told[1..], ["2000 dismiss"]);
    }
}

#[test]
fn an_alert_is_dismissed_when_its_successor_is_a_blip() {
    let mut scene = Scene::new();
    scene
        .is("blocked:a")
        .wait(2000)
        .is("blocked:b")
        .wait(50)
        .is("working")
        .wait(9000);
    scene.check(&["1000 blocked", "2050 dismiss"]);
}

#[test]
fn done_is_held_for_subagents_and_then_sent_once() {
    let mut scene = Scene::new();
    scene.subagents = 2;
    scene.is("blocked:a").wait(2000).is("done").wait(60_000);
    scene
        .check(&["1000 blocked", "3000 dismiss"])
        .explains("2 of its subagents");
    scene.subagents = 0;
    // The last subagent's report wakes the agent for one more turn.
    scene
        .wait(1500)
        .is("working")
        .wait(500)
        .is("done")
        .wait(60_000);
    assert_eq!(scene.told[2..], ["65000 done"]);
}

#[test]
fn a_held_done_goes_out_when_the_subagents_end_or_seem_stuck() {
    let mut scene = Scene::new();
    scene.subagents = 1;
    scene.is("done").wait(10_000).subagents = 0;
    scene.wait(60_000).check(&["12000 done"]);

    let mut scene = Scene::new();
    scene.subagents = 1;
    scene.is("done").wait(9_000_000).check(&["7201000 done"]);
}

#[test]
fn at_the_very_first_look_only_a_waiting_agent_alerts() {
    Scene::new()
        .unseen("blocked:a")
        .restart()
        .wait(2000)
        .check(&["1000 blocked"]);
    let mut scene = Scene::new();
    scene
        .unseen("done")
        .restart()
        .wait(2000)
        .restart()
        .wait(2000);
    scene.check(&[]).explains("already finished");
}

#[test]
fn a_restart_repeats_nothing_and_still_dismisses() {
    for (state, told) in [("blocked:a", "1000 blocked"), ("done", "1000 done")] {
        let mut scene = Scene::new();
        scene
            .is(state)
            .wait(2000)
            .restart()
            .wait(20_000)
            .is("working");
        scene
            .check(&[told, "22000 dismiss"])
            .explains("kept, watched: false");
    }
}

#[test]
fn a_restart_loses_nothing() {
    Scene::new()
        .is("done")
        .wait(500)
        .restart()
        .wait(5000)
        .check(&["1500 done"]);
    Scene::new()
        .is("working")
        .unseen("done")
        .restart()
        .wait(5000)
        .check(&["1000 done"]);
    for meanwhile in [&["blocked:b"][..], &["working", "blocked:a"]] {
        let mut scene = Scene::new();
        scene.is("blocked:a").wait(2000);
        meanwhile.iter().for_each(|state| _ = scene.unseen(state));
        scene
            .restart()
            .wait(2000)
            .check(&["1000 blocked", "3000 blocked"]);
    }
    let mut scene = Scene::new();
    scene
        .is("blocked:a")
        .wait(2000)
        .unseen("idle")
        .restart()
        .check(&["1000 blocked", "2000 dismiss"]);
}

#[test]
fn after_a_restart_a_dialog_that_herdr_misses_gets_time_to_be_found_again() {
    let mut scene = Scene::new();
    scene
        .is("done:a")
        .wait(2000)
        .unseen("done")
        .restart()
        .wait(8000)
        .is("done:a")
        .wait(60_000);
    scene.check(&["1000 needs_input"]);

    let mut scene = Scene::new();
    scene
        .is("idle:a")
        .wait(2000)
        .unseen("idle")
        .restart()
        .wait(60_000);
    scene.check(&["1000 needs_input", "14000 dismiss"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn once_all_is_still_a_phone_shows_an_alert_exactly_if_one_is_wanted(
        steps in prop::collection::vec((0..8usize, 0..3, 0..2500u64), 1..30)
    ) {
        let states = ["working", "idle", "idle:a", "blocked", "blocked:a", "blocked:b", "done", "unknown"];
        let mut scene = Scene::new();
        scene.is("working");
        for (state, how, pause) in steps {
            match how {
                0 => scene.is(states[state]),
                1 => scene.unseen(states[state]).restart(),
                _ => scene.unseen(states[state]).look(true),
            }
            .wait(pause);
        }
        scene.wait(60_000);
        let dismissals: Vec<_> = scene.told.iter().map(|told| told.ends_with("dismiss")).collect();
        prop_assert_eq!(dismissals.last() == Some(&false), scene.agent.state.wants().is_some());
        prop_assert!(!dismissals.windows(2).any(|pair| pair == [true, true]));
    }
}
