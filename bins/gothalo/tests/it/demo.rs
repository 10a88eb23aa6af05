//! `gothalo demo`.

use std::path::PathBuf;

use gothalo_core::PaneRef;
use gothalo_testkit::{Phone, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::program;

/// A phone paired through the printed link, and the demo's directory.
async fn open(desk: &Desk) -> (Phone, PathBuf) {
    let shown = desk.wrote("Enter gives another link").await;
    let link = shown.lines().find_map(|line| line.strip_prefix("http://"));
    let (addr, code) = link.unwrap().trim().split_once("/#pair=").unwrap();
    let (_, rest) = shown.split_once("Its files are in ").unwrap();
    (
        Phone::redeem(addr, code, "").await,
        rest.split_once(',').unwrap().0.into(),
    )
}

async fn agent_in(phone: &Phone, directory: &str) -> PaneRef {
    let snapshot = phone.snapshot().await;
    let mut agents = snapshot["agents"].as_array().unwrap().iter();
    let agent = agents.find(|agent| agent["cwd"].as_str().unwrap().ends_with(directory));
    agent.unwrap()["pane_id"].as_str().unwrap().into()
}

/// Answers the prompt that asks this, once it is up.
async fn answer(phone: &Phone, pane: &PaneRef, question: &str, mut how: Value) {
    let asks = |card: &Value| card["blocked"]["question"] == question;
    let card = phone.card_when(pane, asks).await;
    how["pane"] = pane.as_str().into();
    how["prompt_id"] = card["blocked"]["prompt_id"].clone();
    let reply = phone.post("/answer", how).await.json();
    assert_eq!(reply["applied"], true, "{reply}");
}

#[tokio::test]
async fn its_agents_block_take_answers_chat_and_have_changes() {
    let program = program();
    let mut desk = Desk::open(&program, &["demo"]);
    let (phone, _) = open(&desk).await;

    let shop = agent_in(&phone, "/shop").await;
    let seq = phone.seq_when(&shop, "blocked").await;
    let diff = phone.get(&format!("/diff?pane={shop}&base=branch")).await;
    let diff = diff.json();
    assert_eq!(diff["files"][0]["path"], "src/login.ts");
    assert_eq!(diff["commits"][0]["subject"], "Test where a login leads");
    assert_eq!(phone.approve(&shop, seq).await["applied"], true);
    let chat = format!("/agent-transcript?pane={shop}");
    let mut chat = phone.socket(&chat).await.unwrap();
    let says = |frame: &Value, text: &str| frame["entry"].to_string().contains(text);
    chat.until(|frame| says(frame, "No model is behind it"))
        .await;
    chat.until(|frame| says(frame, "Both tests pass")).await;
    let message = json!({ "pane": shop, "text": "hello\nthere\r" });
    phone.post("/send", message).await.json();
    chat.until(|frame| says(frame, r"> hello\n> there")).await;

    let blog = agent_in(&phone, "/blog").await;
    let (first, second) = (
        "Where should comments be kept?",
        "What should comments have?",
    );
    answer(&phone, &blog, first, json!({ "text": "In git" })).await;
    answer(&phone, &blog, second, json!({ "options": [1, 3] })).await;
    answer(&phone, &blog, "Submit answers", json!({ "option": 1 })).await;
    let chat = format!("/agent-transcript?pane={blog}");
    let mut chat = phone.socket(&chat).await.unwrap();
    chat.until(|frame| says(frame, r"Storage: In git\nFeatures: Replies, Moderation"))
        .await;

    let search = agent_in(&phone, "/shop-search").await;
    let delegating = |a: &Value| a["agent_status"] == "working" && a["subagents"]["running"] == 1;
    phone.agent_when(&search, delegating).await;
    let stopped = phone
        .post("/agent/stop", json!({ "pane_id": search }))
        .await;
    assert_eq!(stopped.json()["stopped"], true);
    let start = json!({ "kind": "claude", "pane_id": search, "prompt": "run" });
    let started = phone.post("/agent/start", start).await;
    assert_eq!(started.json()["prompt_sent"], true);

    desk.press("\x03");
    assert_eq!(desk.exit().await, 0);
}

#[tokio::test]
async fn it_leaves_nothing_behind_and_ignores_the_persons_own_setup() {
    let mut program = program();
    let config = program.home.write(".gothalo/config.json", "not JSON");
    let elsewhere = program.home.path().join("no.sock");
    program.home.env.set("HERDR_SOCK", elsewhere);
    for signal in [Signal::TERM, Signal::HUP] {
        let mut desk = Desk::open(&program, &["demo"]);
        let (phone, directory) = open(&desk).await;
        assert!(directory.join("code/shop").is_dir());
        desk.signal(signal);
        assert_eq!(desk.exit().await, 0);
        assert!(!directory.exists());
        eventually("the port to close", async || {
            std::net::TcpStream::connect(&phone.addr).err()
        })
        .await;
    }
    let count = |dir: &std::path::Path| dir.read_dir().unwrap().count();
    assert_eq!(count(config.parent().unwrap()), 1);
    assert_eq!(count(program.home.path()), 2);
}

#[tokio::test]
async fn it_says_why_it_cannot_listen() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let addr = taken.local_addr().unwrap().to_string();
    let said = program().failure(&["demo", "--addr", &addr]).await;
    assert!(said.contains(&addr), "{said}");
}

#[tokio::test]
async fn it_warns_of_plain_http_only_beyond_loopback() {
    let program = program();
    for (addr, warns) in [("0.0.0.0:0", true), ("127.0.0.1:0", false)] {
        let mut desk = Desk::open(&program, &["demo", "--addr", addr]);
        let shown = desk.wrote("Enter gives another link").await;
        desk.signal(Signal::TERM);
        assert_eq!(desk.exit().await, 0);
        assert_eq!(shown.contains("this is plain HTTP"), warns, "{shown}");
    }
}
