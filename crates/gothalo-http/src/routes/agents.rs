//! An agent's card, and everything that answers or types.

use axum::extract::State;
use axum::{Extension, Json};
use gothalo_core::screen::Answer;
use gothalo_core::{Approval, Bridge, Caller, Card, History, SendRequest, Sent, StateSeq};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, Route};
use crate::auth::Writer;
use crate::extract::{JsonBody, Pane, Params, Shape, is_on};
use crate::problem::{Done, Reply, done};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/agent-state", Access::Device, card)
            .any_method()
            .about("An agent's card: what it is doing, or what it asks"),
        Route::post("/approve", Access::Writer, approve)
            .about("Say yes to the prompt that a seq names"),
        Route::post("/answer", Access::Writer, answer).about("Give any answer to a prompt"),
        Route::post("/send", Access::Writer, send).about("Type text or press a key"),
        Route::post("/agent-mode/cycle", Access::Writer, cycle_mode)
            .about("Move to the next permission mode"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct CardQuery {
    pane: Pane,
    /// `1` reads the scrollback too, for an agent with no transcript.
    recent: Option<String>,
}

impl Shape for CardQuery {
    const WANT: &'static str = "?pane=<pane_id>";
}

async fn card(
    State(bridge): State<Bridge>,
    Extension(caller): Extension<Caller>,
    Params(query): Params<CardQuery>,
) -> Reply<Json<Card>> {
    // Herdr scrolls a pane in order to read its history.
    let history = if is_on(query.recent.as_deref()) && caller.may_write().is_ok() {
        History::Recent
    } else {
        History::Screen
    };
    Ok(Json(bridge.card(&query.pane.0, history).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Approve {
    agent: Pane,
    /// Its `state_change_seq` when the prompt was shown.
    seq: Option<StateSeq>,
}

impl Shape for Approve {
    const WANT: &'static str = "{agent,seq}";
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Verdict {
    /// Whether a key was pressed.
    applied: bool,
    /// Why not.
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

async fn approve(writer: Writer, JsonBody(body): JsonBody<Approve>) -> Reply<Json<Done<Verdict>>> {
    let (pane, seq) = (body.agent.0, body.seq.unwrap_or_default());
    let approval = writer.act(pane.clone(), async move |bridge| {
        bridge.approve(&pane, seq).await
    });
    done(approval.await?.into())
}

#[derive(Deserialize, JsonSchema)]
struct AnswerBody {
    pane: Pane,
    /// From the card. Exactly one of the following goes with it.
    prompt_id: String,
    /// The index of one option.
    option: Option<u32>,
    /// The indexes of all the boxes to tick.
    options: Option<Vec<u32>>,
    /// An answer in words.
    text: Option<String>,
    /// Says no.
    decline: Option<bool>,
}

impl Shape for AnswerBody {
    const WANT: &'static str = "{pane,prompt_id} and exactly one of option, options, text, decline";
}

#[derive(Serialize, JsonSchema)]
struct AnswerReply {
    #[serde(flatten)]
    verdict: Verdict,
    /// Whether the prompt was seen to go, or a box to change.
    confirmed: bool,
    /// The agent's card afterwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Card>,
}

async fn answer(
    writer: Writer,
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
    let (pane, prompt) = (body.pane.0, body.prompt_id);
    let answered = writer.act(pane.clone(), async move |bridge| {
        bridge.answer(&pane, &prompt, answer).await
    });
    let answered = answered.await?;
    done(AnswerReply {
        verdict: answered.approval.into(),
        confirmed: answered.confirmed,
        state: answered.card,
    })
}

#[derive(Deserialize, JsonSchema)]
struct SendBody {
    pane: Pane,
    #[serde(flatten)]
    request: SendRequest,
}

impl Shape for SendBody {
    const WANT: &'static str = "{pane,text}";
}

async fn send(writer: Writer, JsonBody(body): JsonBody<SendBody>) -> Reply<Json<Done<Sent>>> {
    let (pane, request) = (body.pane.0, body.request);
    let sent = writer.act(pane.clone(), async move |bridge| {
        bridge.send(&pane, request).await
    });
    done(sent.await?)
}

#[derive(Deserialize, JsonSchema)]
struct Cycle {
    pane: Pane,
}

impl Shape for Cycle {
    const WANT: &'static str = "{pane}";
}

#[derive(Serialize, JsonSchema)]
struct Cycled {
    cycled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_mode: Option<String>,
}

async fn cycle_mode(writer: Writer, JsonBody(body): JsonBody<Cycle>) -> Reply<Json<Done<Cycled>>> {
    let pane = body.pane.0;
    let mode = writer.act(pane.clone(), async move |bridge| {
        bridge.cycle_mode(&pane).await
    });
    done(Cycled {
        cycled: true,
        permission_mode: mode.await?,
    })
}
