//! An agent's card, and everything that answers or types.

use axum::Json;
use axum::extract::State;
use axum::routing::{any, post};
use gothalo_core::screen::Answer;
use gothalo_core::{Approval, Bridge, Card, History, SendRequest, Sent, StateSeq};
use serde::{Deserialize, Serialize};

use super::{Access, Route};
use crate::extract::{JsonBody, Pane, Params, Shape, is_on};
use crate::problem::Reply;

pub(super) fn routes() -> Vec<Route> {
    vec![
        ("/agent-state", Access::Device, any(card)),
        ("/approve", Access::Device, post(approve)),
        ("/answer", Access::Device, post(answer)),
        ("/send", Access::Device, post(send)),
        ("/agent-mode/cycle", Access::Device, post(cycle_mode)),
    ]
}

/// `{"ok": true}`, and the fields of `T`.
#[derive(Serialize)]
struct Done<T> {
    ok: bool,
    #[serde(flatten)]
    what: T,
}

fn done<T>(what: T) -> Reply<Json<Done<T>>> {
    Ok(Json(Done { ok: true, what }))
}

#[derive(Deserialize)]
struct CardQuery {
    pane: Pane,
    recent: Option<String>,
}

impl Shape for CardQuery {
    const WANT: &'static str = "?pane=<pane_id>";
}

async fn card(State(bridge): State<Bridge>, Params(query): Params<CardQuery>) -> Reply<Json<Card>> {
    let history = if is_on(query.recent.as_deref()) {
        History::Recent
    } else {
        History::Screen
    };
    Ok(Json(bridge.card(&query.pane.0, history).await?))
}

#[derive(Deserialize)]
struct Approve {
    agent: Pane,
    seq: Option<StateSeq>,
}

impl Shape for Approve {
    const WANT: &'static str = "{agent,seq}";
}

#[derive(Serialize)]
struct Verdict {
    applied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl From<Approval> for Verdict {
    fn from(approval: Approval) -> Self {
        Self {
            applied: approval == Approval::Applied,
            reason: approval.reason(),
        }
    }
}

async fn approve(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<Approve>,
) -> Reply<Json<Done<Verdict>>> {
    done(
        bridge
            .approve(&body.agent.0, body.seq.unwrap_or_default())
            .await?
            .into(),
    )
}

#[derive(Deserialize)]
struct AnswerBody {
    pane: Pane,
    prompt_id: String,
    option: Option<u32>,
    options: Option<Vec<u32>>,
    text: Option<String>,
    decline: Option<bool>,
}

impl Shape for AnswerBody {
    const WANT: &'static str = "{pane,prompt_id} and exactly one of option, options, text, decline";
}

#[derive(Serialize)]
struct AnswerReply {
    #[serde(flatten)]
    verdict: Verdict,
    confirmed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Card>,
}

async fn answer(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<AnswerBody>,
) -> Reply<Json<Done<AnswerReply>>> {
    let answer = match (
        body.option,
        body.options,
        body.text,
        body.decline.unwrap_or_default(),
    ) {
        (Some(index), None, None, false) => Answer::Option(index),
        (None, Some(indexes), None, false) => Answer::Options(indexes),
        (None, None, Some(text), false) => Answer::Text(text),
        (None, None, None, true) => Answer::Decline,
        _ => return Err(AnswerBody::wanted()),
    };
    let answered = bridge.answer(&body.pane.0, &body.prompt_id, answer).await?;
    done(AnswerReply {
        verdict: answered.approval.into(),
        confirmed: answered.confirmed,
        state: answered.card,
    })
}

#[derive(Deserialize)]
struct SendBody {
    pane: Pane,
    #[serde(flatten)]
    request: SendRequest,
}

impl Shape for SendBody {
    const WANT: &'static str = "{pane,text}";
}

async fn send(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<SendBody>,
) -> Reply<Json<Done<Sent>>> {
    done(bridge.send(&body.pane.0, body.request).await?)
}

#[derive(Deserialize)]
struct Cycle {
    pane: Pane,
}

impl Shape for Cycle {
    const WANT: &'static str = "{pane}";
}

#[derive(Serialize)]
struct Cycled {
    cycled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_mode: Option<String>,
}

async fn cycle_mode(
    State(bridge): State<Bridge>,
    JsonBody(body): JsonBody<Cycle>,
) -> Reply<Json<Done<Cycled>>> {
    done(Cycled {
        cycled: true,
        permission_mode: bridge.cycle_mode(&body.pane.0).await?,
    })
}
