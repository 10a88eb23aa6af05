//! Shows each prompt that an agent waits at, and approves it if the answer is `y`.
//!
//! Usage: `gothalo-embed DATA_DIR HERDR_SOCKET`

use std::error::Error;

use gothalo_core::{Bridge, BridgeConfig, ErrorKind, History};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let [data_dir, socket] = &args[..] else {
        return Err("usage: gothalo-embed DATA_DIR HERDR_SOCKET".into());
    };
    let bridge = Bridge::start(BridgeConfig::new(data_dir, socket)).await?;
    let outcome = attend(&bridge).await;
    bridge.shutdown().await;
    outcome
}

/// Asks about one prompt after another, until a question meets the end of the input.
async fn attend(bridge: &Bridge) -> Result<(), Box<dyn Error>> {
    let (mut changes, mut answers) = (bridge.agent_changes(), BufReader::new(stdin()).lines());
    let mut asked = Vec::new();
    loop {
        let mut waiting = bridge.agents();
        waiting.retain(|agent| agent.is_blocked());
        asked.retain(|seq| waiting.iter().any(|agent| agent.seq() == *seq));
        let Some(agent) = waiting.iter().find(|agent| !asked.contains(&agent.seq())) else {
            // A change is only a reason to look again, so missing some loses nothing.
            let _ = changes.recv().await;
            continue;
        };
        let card = match bridge.card(agent.pane(), History::Screen).await {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            card => card?,
        };
        let seq = card.state_change_seq.unwrap_or(agent.seq());
        asked.push(seq);
        // An agent wrote this text, so it is printed quoted and escaped.
        println!(
            "{}: {:?} {:?} [y/N]",
            agent.pane(),
            card.detail,
            card.headline
        );
        let Some(answer) = answers.next_line().await? else {
            return Ok(());
        };
        if answer.trim().eq_ignore_ascii_case("y") {
            // The seq ties the yes to the prompt that was shown. If that has gone, nothing is pressed.
            let approval = bridge.approve(agent.pane(), seq).await?;
            println!("{}", approval.reason().as_deref().unwrap_or("approved"));
        }
    }
}
