//! One tap that allows one action, once.

use herdr_proto::AgentStatus;

use crate::events::BridgeEvent;
use crate::live::Look;
use crate::screen::{Answer, Input, Meaning, Step, Unanswerable, reader};
use crate::{Bridge, PaneRef, Result, StateSeq};

/// What came of an approval or an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Approval {
    /// The key was pressed.
    Applied,
    /// Nothing was decided.
    Refused(Refusal),
}

impl Approval {
    /// Why it was refused, if it was.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Applied => None,
            Self::Refused(refusal) => Some(refusal.to_string()),
        }
    }
}

/// Why the guard decided nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The pane is gone, or holds no agent.
    #[error("no such agent")]
    NoSuchAgent,
    /// The agent is not waiting.
    #[error("agent is {}, not blocked", .0.as_str())]
    NotBlocked(AgentStatus),
    /// The approval was for an earlier state.
    #[error("stale seq: approve carried {seen}, agent now at {now}")]
    Stale {
        /// What the client sent.
        seen: StateSeq,
        /// What the agent is at.
        now: StateSeq,
    },
    /// The answer was for an earlier prompt.
    #[error("stale prompt: it is no longer on screen")]
    StalePrompt,
    /// Another request got there first.
    #[error("this prompt has already been answered")]
    AlreadyAnswered,
    /// The screen shows no dialog that was understood.
    #[error("no menu that gothalo can read is on screen; open the terminal")]
    NoMenu,
    /// No option allows just this one action.
    #[error("this prompt has no allow-once option; pick one of its options instead")]
    NoAllowOnce,
    /// The answer does not fit the prompt.
    #[error(transparent)]
    Unanswerable(#[from] Unanswerable),
    /// A key that should only have moved towards the answer did something else, or nothing.
    #[error("the dialog did not respond as expected, so nothing was confirmed")]
    Unresponsive,
}

/// How to say yes.
#[derive(Debug, PartialEq, Eq)]
enum Yes {
    Pick(u32),
    /// For a kind whose screen nobody can read, Enter takes the agent's own default.
    Enter,
}

impl Bridge {
    /// Allows, once, what the agent was asking at `seq`. Of any number of calls, one applies.
    pub async fn approve(&self, pane: &PaneRef, seq: StateSeq) -> Result<Approval> {
        let pane = pane.clone();
        self.finish(|bridge| async move {
            let approval = match bridge.hand_and_look(&pane).await? {
                None => Approval::Refused(Refusal::NoSuchAgent),
                Some((hand, look)) => match decide(&look, seq) {
                    Err(refusal) => Approval::Refused(refusal),
                    Ok(Yes::Pick(index)) => {
                        hand.answer(look, &Answer::Option(index)).await?.approval
                    }
                    Ok(Yes::Enter) => {
                        let enter = Step {
                            input: Input::Key("enter".into()),
                            commits: true,
                        };
                        hand.commit(&look, &enter).await?.approval
                    }
                },
            };
            let reason = approval.reason();
            let applied = reason.is_none();
            bridge.0.events.publish(&BridgeEvent::ApproveApplied {
                pane,
                seq,
                applied,
                reason: reason.unwrap_or_default(),
            });
            Ok(approval)
        })
        .await
    }
}

fn decide(look: &Look, seen: StateSeq) -> Result<Yes, Refusal> {
    let agent = look.agent.as_ref().ok_or(Refusal::NoSuchAgent)?;
    if !agent.is_blocked() {
        return Err(Refusal::NotBlocked(agent.status().clone()));
    }
    if agent.seq() != seen {
        return Err(Refusal::Stale {
            seen,
            now: agent.seq(),
        });
    }
    if reader(agent.kind()).is_none() {
        return Ok(Yes::Enter);
    }
    let mut choices = look.prompt().ok_or(Refusal::NoMenu)?.choices.iter();
    let once = choices.find(|choice| choice.meaning == Meaning::AllowOnce);
    once.map(|choice| Yes::Pick(choice.index))
        .ok_or(Refusal::NoAllowOnce)
}
