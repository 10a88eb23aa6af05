//! The suggestions that come from a repository.

use gothalo_core::PaneRef;
use gothalo_testkit::{ReplayAgent, eventually};
use serde_json::{Value, json};

use super::Shop;
use crate::machine::column;

impl Shop {
    /// A new device has nothing cached.
    async fn suggestions(&self, pane: &PaneRef) -> Value {
        let phone = self.bridge.admin.pair("Another").await;
        phone.get(&format!("/suggestions?pane={pane}")).await.json()["suggestions"].take()
    }
}

#[tokio::test]
async fn an_agents_repository_calls_for_review_a_pull_request_or_a_resolution() {
    let shop = Shop::open().await;
    let agent =
        ReplayAgent::start(&shop.bridge.backend, "claude", Some(&shop.root.join("src"))).await;
    shop.bridge.phone.agent_when(&agent.pane, |_| true).await;
    let offered = async || shop.suggestions(&agent.pane).await;
    let ask = async || {
        shop.bridge
            .phone
            .get("/suggestions?pane=w1:p1")
            .await
            .json()["suggestions"]
            .take()
    };
    assert_eq!(ask().await, json!([]));

    shop.git("remote add origin /nowhere");
    shop.write("src/cart.rs", "changed\n");
    let review = json!([{
        "kind": "git_dirty", "performer": "app", "label": "Review changes", "detail": "1 file changed",
        "action": "open_diff", "params": { "pane": "w1:p1" }, "rank": 20,
    }]);
    assert_eq!(offered().await, review);

    shop.git("switch -c fix/$(id)'s");
    shop.git("commit -am Second");
    let clean = offered().await;
    assert_eq!(
        column(&clean, "detail"),
        ["fix/$(id)'s → main · 1 commit ahead · not pushed yet"]
    );
    assert_eq!(
        json!([
            clean[0]["kind"],
            clean[0]["performer"],
            clean[0]["action"],
            clean[0]["rank"]
        ]),
        json!(["create_pr", "agent", "prompt_agent", 18])
    );
    let prompt = clean[0]["params"]["prompt"].as_str().unwrap();
    assert!(
        prompt.contains(r"`git push -u origin 'fix/$(id)'\''s'`"),
        "{prompt}"
    );
    assert!(prompt.contains("`gh pr create --base main`") && !prompt.contains("Conventional"));

    shop.write("a", "");
    shop.write("b", "");
    let dirty = offered().await;
    assert_eq!(
        column(&dirty, "detail"),
        [
            "2 files changed",
            "fix/$(id)'s → main · 1 commit ahead · uncommitted changes · not pushed yet"
        ]
    );
    assert!(
        dirty[1]["params"]["prompt"]
            .as_str()
            .unwrap()
            .contains("Conventional Commits")
    );

    shop.git("revert --no-commit HEAD");
    let stopped = offered().await;
    assert_eq!(column(&stopped, "detail"), ["revert in progress"]);
    assert_eq!(
        json!([stopped[0]["kind"], stopped[0]["rank"]]),
        json!(["git_conflict", 30])
    );
    eventually("the first answer to grow old", async || {
        (ask().await == stopped).then_some(())
    })
    .await;
}

#[tokio::test]
async fn only_a_shell_at_its_prompt_in_a_repository_is_offered_an_agent() {
    let shop = Shop::open().await;
    let backend = &shop.bridge.backend;
    let pane = backend.shell(None).await;
    assert_eq!(shop.suggestions(&pane).await, json!([]));

    shop.write("src/cart.rs", "changed\n");
    let start = json!([{
        "kind": "shell_idle", "performer": "app", "label": "Start an agent", "detail": "idle shell in shop",
        "action": "start_agent", "params": { "pane": "w1:p1" }, "rank": 10,
    }]);
    for (command, expected) in [("cd shop/src", start), ("sleep 900", json!([]))] {
        backend.run(&pane, command).await;
        eventually(command, async || {
            (shop.suggestions(&pane).await == expected).then_some(())
        })
        .await;
    }
}
