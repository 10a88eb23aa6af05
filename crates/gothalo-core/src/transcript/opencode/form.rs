//! A question that OpenCode 2 holds in its service, where it can be answered by its id.

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Service, service_file};
use crate::outbound::OutboundError;
use crate::screen::{Answer, Choice, Meaning, Prompt, PromptKind};
use crate::transcript::locate::is_id;
use crate::transcript::{Locator, TranscriptError, Transcripts};

/// A form that waits for its answer.
#[derive(Debug)]
pub(crate) struct Form {
    service: Service,
    path: String,
    /// Never empty.
    fields: Vec<Field>,
}

/// What the service is asked to do with a form.
pub(crate) enum Reply {
    Answer(Value),
    Cancel,
}

/// What became of a [`Reply`].
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Settled {
    Now,
    Earlier,
    /// The service refused it or could not be reached, so the form still waits.
    No,
    /// The request may have arrived, and its answer did not.
    Perhaps,
}

#[derive(Deserialize)]
struct Listing {
    data: Vec<Value>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    fields: Vec<Field>,
}

#[derive(Debug, Deserialize)]
struct Field {
    key: String,
    title: Option<String>,
    description: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    custom: Option<bool>,
    options: Option<Vec<FieldOption>>,
}

#[derive(Debug, Deserialize)]
struct FieldOption {
    value: String,
    label: Option<String>,
    description: Option<String>,
}

impl Transcripts {
    /// The question that waits in this agent's own session, if its service has one.
    pub(crate) async fn opencode_form(&self, locator: &Locator) -> Option<Form> {
        let search = self.search(locator).ok()?;
        let service = Service::new(service_file(&search).ok()?, self.outbound()?.clone());
        let session = service.session(&search.cwd, search.id.as_deref()).await;
        let forms = format!("/api/session/{}/form", session.ok()?);
        let listing: Listing = serde_json::from_slice(&service.get(&forms).await.ok()?).ok()?;
        let mut listed = listing.data.into_iter();
        let question = listed.find(|form| form["metadata"]["kind"] == "question")?;
        let Listed { id, fields } = serde_json::from_value(question).ok()?;
        (is_id(&id) && !fields.is_empty()).then(|| Form {
            service,
            path: format!("{forms}/{id}"),
            fields,
        })
    }
}

impl Form {
    /// Its first question.
    pub(crate) fn question(&self) -> &str {
        let field = &self.fields[0];
        filled(&field.description)
            .or(filled(&field.title))
            .unwrap_or_default()
    }

    /// The form as a dialog, if it has only one question.
    pub(crate) fn prompt(&self) -> Option<Prompt> {
        let field = self.only_field()?;
        let options = field
            .options()
            .iter()
            .zip(1..)
            .map(|(option, index)| Choice {
                index,
                label: filled(&option.label).unwrap_or(&option.value).to_owned(),
                selected: index == 1,
                description: filled(&option.description).map(str::to_owned),
                checked: field.takes_several().then_some(false),
                ..Choice::default()
            });
        let dismiss = Choice {
            label: "Dismiss".to_owned(),
            key: Some("esc".to_owned()),
            meaning: Meaning::Decline,
            ..Choice::default()
        };
        Some(Prompt {
            kind: match field.options() {
                [] => PromptKind::FreeText,
                _ if field.takes_several() => PromptKind::MultipleChoice,
                _ => PromptKind::SingleChoice,
            },
            question: self.question().to_owned(),
            choices: options.chain([dismiss]).collect(),
            takes_text: field.takes_text(),
            ..Prompt::default()
        })
    }

    /// The reply that gives this answer, if the service can take it.
    pub(crate) fn reply_for(&self, answer: &Answer) -> Option<Reply> {
        let value_of = |index: &u32| {
            let options = self.only_field()?.options();
            Some(options.get(index.checked_sub(1)? as usize)?.value.as_str())
        };
        let values = match answer {
            Answer::Decline | Answer::Option(0) => return Some(Reply::Cancel),
            Answer::Option(index) => vec![value_of(index)?],
            Answer::Options(indexes) if self.only_field()?.takes_several() => {
                let distinct: std::collections::BTreeSet<_> = indexes.iter().collect();
                distinct.into_iter().map(value_of).collect::<Option<_>>()?
            }
            Answer::Text(text) if self.only_field()?.takes_text() && !text.trim().is_empty() => {
                vec![text.as_str()]
            }
            Answer::Options(_) | Answer::Text(_) => return None,
        };
        let (field, first) = (self.only_field()?, *values.first()?);
        let value = if field.takes_several() {
            json!(values)
        } else {
            json!(first)
        };
        Some(Reply::Answer(json!({ "answer": { &field.key: value } })))
    }

    pub(crate) async fn settle(&self, reply: &Reply) -> Settled {
        let call = async |method, end: &str, body| {
            let path = format!("{}{end}", self.path);
            let sent = self.service.request(method, &path, body).await;
            sent.map(|reply| reply.status())
        };
        let status = match reply {
            Reply::Answer(body) => call(Method::POST, "/reply", Some(body)).await,
            // Version 2.2.5 deletes a form. Earlier ones have a route that cancels it.
            Reply::Cancel => match call(Method::DELETE, "", None).await {
                Ok(StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) => {
                    call(Method::POST, "/cancel", None).await
                }
                status => status,
            },
        };
        match status {
            Ok(status) if status.is_success() => Settled::Now,
            Ok(StatusCode::CONFLICT) => Settled::Earlier,
            Err(TranscriptError::Store(cause)) => match cause.downcast_ref() {
                // Any failure but the client's own came before there was a request to send.
                Some(OutboundError::Connect(_)) | None => Settled::No,
                Some(_) => Settled::Perhaps,
            },
            Ok(_) | Err(_) => Settled::No,
        }
    }

    fn only_field(&self) -> Option<&Field> {
        self.fields.first().filter(|_| self.fields.len() == 1)
    }
}

impl Field {
    fn options(&self) -> &[FieldOption] {
        self.options.as_deref().unwrap_or_default()
    }

    fn takes_several(&self) -> bool {
        self.kind.as_deref() == Some("multiselect")
    }

    fn takes_text(&self) -> bool {
        self.custom == Some(true)
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bytes::Bytes;
    use http::{Request, Response};

    use super::*;
    use crate::outbound::{Limits, Outbound};

    struct Failing(fn() -> OutboundError);

    #[async_trait::async_trait]
    impl Outbound for Failing {
        async fn send(
            &self,
            _: Request<Bytes>,
            _: Limits,
        ) -> Result<Response<Bytes>, OutboundError> {
            Err(self.0())
        }
    }

    #[tokio::test]
    async fn only_a_reply_that_was_sent_may_have_arrived() {
        let broken: fn() -> _ = || OutboundError::Broken("reset".into());
        let refused = || OutboundError::Connect("refused".into());
        let described = r#"{"url":"http://127.0.0.1:1"}"#;
        for (description, failure, was_sent) in [
            (Some(described), broken, true),
            (Some(described), refused, false),
            // The service is restarting, and has yet to write its address.
            (Some(""), broken, false),
            (None, broken, false),
        ] {
            let dir = tempfile::tempdir().unwrap();
            let file = dir.path().join("service.json");
            if let Some(description) = description {
                std::fs::write(&file, description).unwrap();
            }
            let form = Form {
                service: Service::new(file, Arc::new(Failing(failure))),
                path: "/api/session/s/form/f".into(),
                fields: Vec::new(),
            };
            for reply in [Reply::Answer(json!({})), Reply::Cancel] {
                let expected = if was_sent {
                    Settled::Perhaps
                } else {
                    Settled::No
                };
                assert_eq!(form.settle(&reply).await, expected, "{description:?}");
            }
        }
    }
}
