//! Any sequence of changes to the layout leaves a session that hangs together.

use std::collections::HashSet;

use herdr_proto::SessionSnapshot;
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

use crate::support::TestHost;

async fn snapshot(host: &TestHost) -> SessionSnapshot {
    let snapshot = host.call("session.snapshot", json!({})).await["snapshot"].take();
    serde_json::from_value(snapshot).expect("a snapshot")
}

fn random_change(random: &mut TestRng, session: &SessionSnapshot) -> (&'static str, Value) {
    let mut below = |count: usize| random.next_u32() as usize % count;
    if session.panes.is_empty() {
        return ("workspace.create", json!({}));
    }
    let [one, other] = [(); 2].map(|()| &session.panes[below(session.panes.len())]);
    let (pane, tab, workspace) = (&one.pane_id, &one.tab_id, &one.workspace_id);
    let (focus, side) = (below(2) == 0, ["right", "down", "left", "up"][below(4)]);
    let (split, ratio) = (["right", "down"][below(2)], below(13) as f64 / 10.0 - 0.1);
    let moved = |to: Value| {
        (
            "pane.move",
            json!({"pane_id": pane, "destination": to, "focus": focus}),
        )
    };
    let leaf = json!({"type": "pane"});
    let tree =
        json!({"type": "split", "direction": split, "ratio": ratio, "first": leaf, "second": leaf});
    match below(19) {
        0 => ("workspace.create", json!({"focus": focus})),
        1 => (
            "tab.create",
            json!({"workspace_id": workspace, "focus": focus}),
        ),
        2..=4 => (
            "pane.split",
            json!({"target_pane_id": pane, "direction": split, "ratio": ratio, "focus": focus}),
        ),
        5 => (
            "layout.apply",
            json!({"tab_id": tab, "root": tree, "focus": focus}),
        ),
        6 | 7 => moved(
            json!({"type": "tab", "tab_id": other.tab_id, "target_pane_id": other.pane_id, "split": split}),
        ),
        8 => moved(json!({"type": "new_tab", "workspace_id": other.workspace_id})),
        9 => moved(json!({"type": "new_workspace"})),
        10 => ("pane.swap", json!({"pane_id": pane, "direction": side})),
        11 => (
            "pane.resize",
            json!({"pane_id": pane, "direction": side, "amount": ratio}),
        ),
        12 => ("pane.zoom", json!({"pane_id": pane})),
        13 => ("tab.move", json!({"tab_id": tab, "insert_index": below(2)})),
        14 => (
            "workspace.move",
            json!({"workspace_id": workspace, "insert_index": below(session.workspaces.len() + 1)}),
        ),
        15 | 16 => ("pane.close", json!({"pane_id": pane})),
        17 => ("tab.close", json!({"tab_id": tab})),
        _ => ("workspace.close", json!({"workspace_id": workspace})),
    }
}

#[tokio::test]
async fn a_session_stays_whole_through_random_changes_and_a_restart() {
    let mut host = TestHost::start().await;
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut session = snapshot(&host).await;
    for _ in 0..400 {
        let (method, params) = random_change(&mut random, &session);
        let step = format!("after {method} {params}");
        host.call(method, params).await;
        let before = std::mem::replace(&mut session, snapshot(&host).await);

        let ids: HashSet<_> = session.panes.iter().map(|pane| &pane.pane_id).collect();
        let placed = session.layouts.iter().flat_map(|layout| &layout.panes);
        assert_eq!(
            (ids.len(), placed.count()),
            (session.panes.len(), session.panes.len()),
            "{step}"
        );
        assert!(
            session.panes.iter().all(|pane| pane
                .pane_id
                .as_str()
                .starts_with(&format!("{}:", pane.workspace_id))),
            "{step}"
        );
        let focused = session.panes.iter().filter(|pane| pane.focused);
        assert!(
            focused
                .map(|pane| &pane.pane_id)
                .eq(&session.focused_pane_id),
            "{step}"
        );
        for layout in &session.layouts {
            let cells: u16 = layout
                .panes
                .iter()
                .map(|pane| pane.rect.width * pane.rect.height)
                .sum();
            assert_eq!(cells, 120 * 40, "{step}");
        }
        if method.ends_with(".move") {
            let terminals = |session: &SessionSnapshot| -> HashSet<_> {
                session
                    .panes
                    .iter()
                    .map(|pane| pane.terminal_id.clone())
                    .collect()
            };
            assert_eq!(terminals(&session), terminals(&before), "{step}");
        }
    }
    host.shell().await;
    let layouts = snapshot(&host).await.layouts;
    host.restart().await;
    assert_eq!(snapshot(&host).await.layouts, layouts);
}
