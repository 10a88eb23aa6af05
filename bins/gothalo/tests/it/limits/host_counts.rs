//! What a host holds only so many of. It is filled, and then refuses one more.

use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};

use super::MIB;
use super::host::{Host, request, tree};
use super::host_fields::{metadata, tokens};

impl Host {
    /// Makes the call with the numbers up to `room`, of which only the last must be refused.
    async fn fills(
        &self,
        method: &str,
        params: impl Fn(usize) -> Value,
        room: usize,
        [code, sentence]: [&str; 2],
    ) {
        for number in 0..room {
            self.ok(method, params(number)).await;
        }
        let refused = self.refuses(method, params(room), code, sentence);
        self.case(sentence, refused).await;
    }
}

#[tokio::test]
async fn a_pane_holds_32_tokens_and_32_sources() {
    let host = Host::start().await;
    let token = |n| metadata("tokens", tokens(n..n + 1));
    let refusal = ["metadata_token_limit", "at most 32 tokens"];
    host.fills("pane.report_metadata", token, 32, refusal).await;
    let source = |n| json!({"pane_id": "w1:p1", "source": format!("s{n}"), "seq": 1, "title": "t"});
    let refusal = ["metadata_sequence_source_limit", "at most 32 sources"];
    host.fills("pane.report_metadata", source, 32, refusal)
        .await;
}

#[tokio::test]
async fn a_tab_holds_48_panes_and_the_host_512() {
    let host = Host::with_room(512 * MIB).await;
    let split = |_| json!({"target_pane_id": "w1:p1", "direction": "right"});
    let refusal = ["pane_split_failed", "at most 48 panes"];
    host.fills("pane.split", split, 47, refusal).await;
    let layout = |_| json!({"root": tree(16)});
    let refusal = ["layout_apply_failed", "already has 512 panes"];
    host.fills("layout.apply", layout, (512 - 48) / 16, refusal)
        .await;
    let refusal = ["workspace_create_failed", "already has 512 panes"];
    host.fills("workspace.create", |_| json!({}), 0, refusal)
        .await;
}

#[tokio::test]
async fn the_host_links_128_plugins() {
    let host = Host::start().await;
    let plugin = |n| {
        let manifest =
            format!("id = 'p{n}'\nname = 'P'\nversion = '1'\nmin_herdr_version = '0.8.2'");
        let file = format!("p{n}/herdr-plugin.toml");
        json!({"path": host.program.home.write(&file, manifest).parent()})
    };
    let refusal = ["plugin_registry_save_failed", "already has 128 plugins"];
    host.fills("plugin.link", plugin, 128, refusal).await;
}

#[tokio::test]
async fn the_host_holds_4096_connections() {
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.current.map(|now| now.max(8192));
    setrlimit(Resource::Nofile, files).unwrap();
    let host = Host::with_room(512 * MIB).await;
    let subscribe = request("events.subscribe", json!({"subscriptions": []}));
    let case = async {
        let mut open = Vec::new();
        // The connection that made the first pane may not have been counted out yet.
        while open.len() < 4096 {
            let (answer, connection) = host.open(&subscribe).await;
            assert!(answer["error"].is_null() || open.len() == 4095, "{answer}");
            open.extend(answer["error"].is_null().then_some(connection));
        }
        let refusal = "already has 4096 connections";
        host.refuses("ping", json!({}), "server_unavailable", refusal)
            .await;
        drop(open);
        let served = async || host.open(&subscribe).await.0.get("result").cloned();
        gothalo_testkit::eventually("room", served).await;
    };
    host.case("connections", case).await;
}
