//! The lines on the socket: a request, its response, and the events after a subscription.

use serde_json::Value;

use crate::wire::{self, Decoded, Wire, schema};
use crate::{
    ErrorBody, EventData, EventKind, Extra, Method, PaneAgentStatusChangedEvent,
    PaneOutputMatchedEvent, PaneScrollChangedEvent, ResponseResult, SubscriptionEventKind,
};

/// The one line that a client writes on a connection.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    /// Any text; the response repeats it.
    pub id: String,
    /// What to do.
    pub method: Method,
    /// Fields that this version does not know.
    pub extra: Extra,
}

impl Request {
    /// A request with no unknown fields.
    pub fn new(id: impl Into<String>, method: impl Into<Method>) -> Self {
        Self {
            id: id.into(),
            method: method.into(),
            extra: Extra::new(),
        }
    }
}

impl Wire for Request {
    fn decode(value: Value) -> Decoded<Self> {
        let mut extra = wire::object(value)?;
        let id = wire::take(&mut extra, "id", None)?;
        Ok(Self {
            id,
            method: Method::take(&mut extra)?,
            extra,
        })
    }

    fn encode(&self) -> Value {
        let mut object = wire::tagged("id", &self.id);
        self.method.put(&mut object);
        wire::finish(object, &self.extra)
    }
}

standard_traits!(Request, |generator| {
    let mut object = schema::Object::default();
    object.field::<String>(generator, "id");
    let mut request = object.finish();
    request
        .ensure_object()
        .append(Method::json_schema(generator).ensure_object());
    request
});

/// The line that answers a request.
#[derive(Debug, Clone, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one"
)]
pub enum Response {
    /// It worked.
    Success(SuccessResponse),
    /// It was refused, or failed.
    Error(ErrorResponse),
}

impl Response {
    /// The answer to the request with this id.
    pub fn new(id: impl Into<String>, outcome: Result<ResponseResult, ErrorBody>) -> Self {
        let (id, extra) = (id.into(), Extra::new());
        match outcome {
            Ok(result) => Self::Success(SuccessResponse { id, result, extra }),
            Err(error) => Self::Error(ErrorResponse { id, error, extra }),
        }
    }

    /// The result or the error, without the id.
    pub fn into_result(self) -> Result<ResponseResult, ErrorBody> {
        match self {
            Self::Success(response) => Ok(response.result),
            Self::Error(response) => Err(response.error),
        }
    }
}

impl Wire for Response {
    fn decode(value: Value) -> Decoded<Self> {
        if value["error"].is_null() {
            Wire::decode(value).map(Self::Success)
        } else {
            Wire::decode(value).map(Self::Error)
        }
    }

    fn encode(&self) -> Value {
        match self {
            Self::Success(response) => response.encode(),
            Self::Error(response) => response.encode(),
        }
    }
}

standard_traits!(Response, |generator| schema::any_of(&[
    generator.subschema_for::<SuccessResponse>(),
    generator.subschema_for::<ErrorResponse>(),
]));

records! {
    /// A response with a result.
    pub struct SuccessResponse {
        /// The request's id.
        id: String,
        /// What the method gave.
        result: ResponseResult,
    }

    /// A response with an error.
    pub struct ErrorResponse {
        /// The request's id; empty when the request could not be read.
        id: String,
        /// What went wrong.
        error: ErrorBody,
    }

    /// A change to the session.
    pub struct EventEnvelope {
        /// Its kind, which `data` repeats as its tag.
        event: EventKind,
        /// Its details.
        data: EventData,
    }
}

impl From<EventData> for EventEnvelope {
    fn from(data: EventData) -> Self {
        Self {
            event: data.tag().into(),
            data,
            extra: Extra::new(),
        }
    }
}

/// A line that follows the response to `events.subscribe`.
#[derive(Debug, Clone, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one"
)]
pub enum Event {
    /// A change to the session.
    Lifecycle(EventEnvelope),
    /// News from a subscription to one pane, or a line of an unknown kind with untagged data.
    Subscription(SubscriptionEventEnvelope),
}

impl Event {
    /// The `event` field.
    pub fn name(&self) -> &str {
        match self {
            Self::Lifecycle(envelope) => envelope.event.as_str(),
            Self::Subscription(envelope) => envelope.event.as_str(),
        }
    }
}

impl Wire for Event {
    fn decode(value: Value) -> Decoded<Self> {
        let name = value["event"].as_str().unwrap_or_default();
        let tagged = value["data"]["type"].is_string();
        if EventKind::NAMES.contains(&name)
            || (tagged && !SubscriptionEventKind::NAMES.contains(&name))
        {
            Wire::decode(value).map(Self::Lifecycle)
        } else {
            Wire::decode(value).map(Self::Subscription)
        }
    }

    fn encode(&self) -> Value {
        match self {
            Self::Lifecycle(envelope) => envelope.encode(),
            Self::Subscription(envelope) => envelope.encode(),
        }
    }
}

standard_traits!(Event, |generator| schema::any_of(&[
    generator.subschema_for::<EventEnvelope>(),
    generator.subschema_for::<SubscriptionEventEnvelope>(),
]));

/// News from a subscription to one pane.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SubscriptionEventEnvelope {
    /// Its kind, which decides the shape of `data`.
    pub event: SubscriptionEventKind,
    /// Its details.
    pub data: SubscriptionEventData,
    /// Fields that this version does not know.
    pub extra: Extra,
}

/// The details of a [`SubscriptionEventEnvelope`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum SubscriptionEventData {
    /// For `pane.output_matched`.
    PaneOutputMatched(PaneOutputMatchedEvent),
    /// For `pane.agent_status_changed`.
    PaneAgentStatusChanged(PaneAgentStatusChangedEvent),
    /// For `pane.scroll_changed`.
    PaneScrollChanged(PaneScrollChangedEvent),
    /// For a kind that this version does not know.
    Other(Value),
}

impl Default for SubscriptionEventData {
    fn default() -> Self {
        Self::PaneOutputMatched(PaneOutputMatchedEvent::default())
    }
}

impl Wire for SubscriptionEventEnvelope {
    fn decode(value: Value) -> Decoded<Self> {
        use {SubscriptionEventData as Data, SubscriptionEventKind as Kind};

        let mut extra = wire::object(value)?;
        let event = wire::take(&mut extra, "event", None)?;
        let data: Value = wire::take(&mut extra, "data", None)?;
        let data = match event {
            Kind::PaneOutputMatched => Wire::decode(data).map(Data::PaneOutputMatched),
            Kind::PaneAgentStatusChanged => Wire::decode(data).map(Data::PaneAgentStatusChanged),
            Kind::PaneScrollChanged => Wire::decode(data).map(Data::PaneScrollChanged),
            Kind::Other(_) => Ok(Data::Other(data)),
        };
        let data = data.map_err(|mismatch| mismatch.within("data"))?;
        Ok(Self { event, data, extra })
    }

    fn encode(&self) -> Value {
        let mut object = wire::tagged("event", self.event.as_str());
        let data = match &self.data {
            SubscriptionEventData::PaneOutputMatched(data) => data.encode(),
            SubscriptionEventData::PaneAgentStatusChanged(data) => data.encode(),
            SubscriptionEventData::PaneScrollChanged(data) => data.encode(),
            SubscriptionEventData::Other(data) => data.clone(),
        };
        object.insert("data".to_owned(), data);
        wire::finish(object, &self.extra)
    }
}

standard_traits!(SubscriptionEventEnvelope, |generator| {
    let data = schema::any_of(&[
        generator.subschema_for::<PaneOutputMatchedEvent>(),
        generator.subschema_for::<PaneAgentStatusChangedEvent>(),
        generator.subschema_for::<PaneScrollChangedEvent>(),
    ]);
    let mut object = schema::Object::default();
    object.field::<SubscriptionEventKind>(generator, "event");
    object.add("data", data, true);
    object.finish()
});
