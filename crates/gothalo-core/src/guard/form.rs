//! Answers OpenCode 2's questions through its service. A reply names its form, so unlike a key it
//! cannot land on another dialog.

use std::sync::Arc;

use super::answer::Outcome;
use super::{Approval, Hand, Refusal};
use crate::live::Look;
use crate::screen::{Answer, ink};
use crate::transcript::opencode::{Form, Settled};
use crate::{Agent, Bridge};

impl Agent {
    /// Whether it is worth asking a service what this agent waits at.
    pub(super) fn may_have_form(&self) -> bool {
        self.kind() == "opencode"
            && self
                .prompt()
                .map_or(self.is_blocked(), |prompt| !prompt.kind.is_permission())
    }
}

impl Bridge {
    /// The form that an agent's seq names. It is fetched once, so an answer goes to the form that
    /// was shown. A screen that can be read must agree with it.
    pub(crate) async fn form(&self, agent: &Agent) -> Option<Arc<Form>> {
        if !agent.may_have_form() {
            return None;
        }
        let fetch = || async { self.form_in_service(agent).await.map(Arc::new) };
        let form = agent.ticket.form.get_or_init(fetch).await.clone()?;
        let agrees = agent.prompt().is_none_or(|prompt| {
            // Text in the dialog's own field would be lost.
            prompt.typed.is_none() && ink(&prompt.question).eq(ink(form.question()))
        });
        agrees.then_some(form)
    }
}

impl Hand {
    /// Gives the answer through the service. `None` means that nothing was done.
    pub(super) async fn answer_form(&self, look: &Look, answer: &Answer) -> Option<Outcome> {
        let agent = look.agent.as_ref()?;
        let form = self.bridge.form(agent).await?;
        let settled = match form.settle(&form.reply_for(answer)?).await {
            Settled::No => return None,
            settled => settled,
        };
        agent.ticket.claim();
        let mut outcome = self.aftermath(look, agent).await;
        match settled {
            Settled::Now => outcome.confirmed = true,
            Settled::Earlier => {
                outcome.approval = Approval::Refused(Refusal::AlreadyAnswered);
                outcome.confirmed = false;
            }
            Settled::No | Settled::Perhaps => {}
        }
        Some(outcome)
    }
}
