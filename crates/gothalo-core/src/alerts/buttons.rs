//! The one-use tokens with which a notification answers its own prompt.
//!
//! They are kept in memory only. A token names a seq, and no seq outlives the bridge.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::push::Action;
use crate::screen::Answer;
use crate::secret::{Hash, hash};
use crate::{Approval, Bridge, ErrorKind, PaneRef, Result, Secret, StateSeq};

/// At most one for each pane and device.
#[derive(Default)]
pub(super) struct Grants(Mutex<HashMap<Hash, Grant>>);

#[derive(Clone)]
pub(super) struct Grant {
    pub(super) pane: PaneRef,
    pub(super) device: String,
    pub(super) seq: StateSeq,
    pub(super) actions: Vec<Action>,
    /// The option that [`Action::Allow`] picks.
    pub(super) allow: Option<u32>,
}

impl Grants {
    pub(super) fn add(&self, token: &Secret, grant: Grant) {
        let mut grants = self.0.lock();
        grants.retain(|_, old| (&old.pane, &old.device) != (&grant.pane, &grant.device));
        grants.insert(hash(token.expose()), grant);
    }

    pub(super) fn withdraw(&self, pane: &PaneRef) {
        self.0.lock().retain(|_, grant| grant.pane != *pane);
    }

    /// Follows a dialog that has kept its place while its seq moved.
    pub(super) fn follow(&self, pane: &PaneRef, from: StateSeq, to: StateSeq) {
        for grant in self.0.lock().values_mut() {
            if (&grant.pane, grant.seq) == (pane, from) {
                grant.seq = to;
            }
        }
    }

    fn spend(&self, token: &Secret, action: Action) -> Result<(Grant, Answer)> {
        let (mut grants, key) = (self.0.lock(), hash(token.expose()));
        let grant = grants.get(&key).ok_or_else(expired)?.clone();
        let answer = match action {
            Action::Allow => grant.allow.map(Answer::Option),
            Action::Decline => Some(Answer::Decline),
        };
        let answer = answer.filter(|_| grant.actions.contains(&action));
        let answer = answer
            .ok_or_else(|| ErrorKind::Forbidden.because("this alert does not offer that answer"))?;
        grants.remove(&key);
        Ok((grant, answer))
    }
}

fn expired() -> crate::Error {
    ErrorKind::Unauthorized.because("this alert can no longer be answered from here; open the app")
}

impl Bridge {
    /// Answers the prompt that a Web Push alert told of, through the guard, and spends the token.
    pub async fn answer_alert(&self, token: &Secret, action: Action) -> Result<Approval> {
        let (grant, answer) = self.0.alerts.courier.grants.spend(token, action)?;
        let caller = self.0.devices.caller(&grant.device).ok_or_else(expired)?;
        let Grant { pane, seq, .. } = grant;
        let target = pane.to_string();
        let answered = self.audited(&caller, "alerts/answer", &target, async move |bridge| {
            bridge.answer(&pane, &seq.prompt_id(), answer).await
        });
        Ok(answered.await?.approval)
    }
}
