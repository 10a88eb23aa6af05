//! From sending an approval until the agent has read its key.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::{sleep, timeout};

use super::milliseconds;
use crate::contender::Contender;
use crate::stage::{Agent, Stage};
use crate::wire::{PATIENCE, eventually};

/// The guard lets a prompt age for 500 ms, because Claude Code is deaf at first. No person is faster.
const PROMPT_AGE: Duration = Duration::from_millis(600);
/// For the last answer's traffic to end.
const PAUSE: Duration = Duration::from_millis(20);

/// Milliseconds.
#[derive(Default)]
pub(crate) struct Times {
    /// For the calls that a guard cannot do without, made straight to the host.
    pub(crate) direct: Vec<f64>,
    pub(crate) bridge: Vec<f64>,
}

/// Has the whole herd ask `rounds` times. Answers go through the bridge and past it in turn.
pub(crate) async fn measure(stage: &Stage, bridge: &Contender<'_>, rounds: usize) -> Result<Times> {
    let (mut times, mut http) = (Times::default(), bridge.address.http().await?);
    for _ in 0..rounds {
        let mut asking = Vec::new();
        for state in ["working", "blocked"] {
            stage.set_all(state).await?;
            let all_are_so = async || {
                let agents = bridge.agents().await?;
                let agree = agents.iter().all(|agent| agent["agent_status"] == state);
                ensure!(agree, "some are not {state}");
                Ok(agents)
            };
            eventually("the herd", all_are_so).await?;
            if state == "blocked" {
                sleep(PROMPT_AGE).await;
                asking = bridge.agents().await?;
            }
        }
        for (n, agent) in stage.agents.iter().enumerate() {
            let record = asking.iter().find(|it| it["pane_id"] == agent.pane);
            let seq = &record.context("an agent is missing")?["state_change_seq"];
            sleep(PAUSE).await;
            let (sent, through_bridge) = (Instant::now(), n % 2 == 0);
            let answer = async {
                if !through_bridge {
                    return answer_directly(stage, agent).await;
                }
                let approval = json!({ "agent": agent.pane, "seq": seq });
                let reply = http.post("/approve", &approval).await?;
                ensure!(reply["applied"] == true, "refused: {reply}");
                Ok(())
            };
            let (_, pressed) = tokio::try_join!(answer, take_key(stage, agent))?;
            match through_bridge {
                true => times.bridge.push(milliseconds(sent, pressed)),
                false => times.direct.push(milliseconds(sent, pressed)),
            }
        }
    }
    Ok(times)
}

/// Asks who is in the pane, reads its screen, and presses the key.
async fn answer_directly(stage: &Stage, agent: &Agent) -> Result<()> {
    let pane = &agent.pane;
    tokio::try_join!(
        stage.call("pane.get", json!({ "pane_id": pane })),
        stage.call("agent.get", json!({ "target": pane })),
    )?;
    let screen =
        json!({ "pane_id": pane, "source": "visible", "format": "ansi", "strip_ansi": false });
    stage.call("pane.read", screen).await?;
    let key = json!({ "pane_id": pane, "keys": ["1"] });
    stage.call("pane.send_keys", key).await.map(drop)
}

/// Plays the agent: it waits for one key, notes when that came, and goes back to work.
async fn take_key(stage: &Stage, agent: &Agent) -> Result<Instant> {
    let mut tty = Receiver::from_file_unchecked(agent.tty.try_clone()?)?;
    let mut keys = [0; 16];
    let read = tty.read(&mut keys);
    let length = timeout(PATIENCE, read).await.context("no key came")??;
    let (pressed, keys) = (Instant::now(), &keys[..length]);
    ensure!(keys == b"1" || keys == b"\r", "not one yes: {keys:?}");
    agent.draw("working")?;
    stage.report(agent, "working").await?;
    Ok(pressed)
}
