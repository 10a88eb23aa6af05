//! A run is a row of rounds: traffic flows, faults strike and end, the agents rest, and all is checked.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::task::LocalSet;
use tokio::time::Instant;

use super::dice::Dice;
use super::strikes::{Fault, Strike};
use super::world::World;
use super::{happens, setting};

const SEED: &str = "GOTHALO_FAULTS_SEED";
const DEFAULT_SEED: u64 = 1;

/// Plays these rounds in the seed's order and then, in the long mode, rounds of any faults.
pub(super) async fn run(rounds: &[&[Fault]]) {
    in_world(true, async |world, dice| {
        let seconds = setting("GOTHALO_FAULTS_SECONDS").unwrap_or(0);
        let end = Instant::now() + Duration::from_secs(seconds);
        for faults in dice.shuffled(rounds) {
            if faults.iter().all(|fault| fault.suits_backend()) {
                world.round(faults, dice).await;
            }
        }
        let (all, mut due) = (Fault::all(world), Vec::new());
        while Instant::now() < end {
            // Every fault leads a round before any leads a second.
            if due.is_empty() {
                due = dice.shuffled(&all);
            }
            let mut faults = Vec::from_iter(due.pop());
            let other = *dice.pick(&all);
            if other.goes_with(faults[0]) {
                faults.push(other);
            }
            world.round(&faults, dice).await;
        }
    })
    .await;
}

/// Runs `play` in a new world, checks what outlives a last kill, and on a failure says how to replay it.
pub(super) async fn in_world(linked: bool, play: impl AsyncFnOnce(&Rc<World>, &Dice)) {
    let seed = setting(SEED).unwrap_or(DEFAULT_SEED);
    println!("{SEED}={seed}");
    let dice = Dice::new(seed);
    let run = async {
        let world = World::start(&dice, linked).await;
        let played = AssertUnwindSafe(async {
            play(&world, &dice).await;
            world.check_last().await;
        });
        if let Err(panic) = played.catch_unwind().await {
            world.print_logs();
            println!("replay this with {SEED}={seed}");
            resume_unwind(panic);
        }
        world.note(format_args!(
            "{}; {}",
            world.ledger.summary(),
            world.pairings.summary()
        ));
    };
    LocalSet::new().run_until(run).await;
}

impl World {
    /// Strikes with these faults at once.
    pub(super) async fn round(self: &Rc<Self>, faults: &[Fault], dice: &Dice) {
        self.flow().await;
        self.note(format_args!("{faults:?}"));
        let rising = Cell::new(faults.len());
        let strike = |fault: &Fault| Strike::new(self, dice.fork(), &rising).with(*fault);
        join_all(faults.iter().map(strike)).await;
        self.note("  over");
        self.check().await;
        self.note("  checked");
    }

    /// Lets the agents go on, and sees a phone's answer reach one.
    pub(super) async fn flow(&self) {
        let before = self.ledger.answered(None);
        self.herd.release();
        happens("an answer", || self.ledger.answered(None) > before).await;
    }
}
