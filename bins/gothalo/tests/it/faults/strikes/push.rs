//! A push service that fails.

use super::Strike;
use crate::faults::happens;

/// Requests for one message after which the bridge leaves it for later.
const QUICK_TRIES: usize = 3;

impl Strike<'_> {
    /// One phone's requests get an error, and the other's hang.
    pub(super) async fn fail_push(&self) {
        let (push, place) = (&self.world.push, *self.dice.pick(&[0, 1]));
        let [failing, hanging] = [place, 1 - place].map(|it| &self.world.phones[it].endpoint);
        let before = push.requests(failing).len();
        push.fail(failing, Some(*self.dice.pick(&[429, 500, 503])));
        let _held = push.hold(hanging);
        self.linger().await;
        let tried = || push.requests(failing).len() >= before + QUICK_TRIES;
        happens("a push to fail", tried).await;
        push.fail(failing, None);
    }
}
