//! FCM HTTP v1, the OAuth token endpoint and the instance metadata service.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Request;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use serde_json::{Value, json};

use super::{Handled, MockPush, Reply, State, header, origin, reply, require, verify_jwt};

/// The one Firebase project that exists.
pub const PROJECT: &str = "test-project";

const ACCOUNT: &str = "sender@test-project.example";
const SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";
const REFRESH_TOKEN: &str = "1//test-only+refresh&token";

#[derive(Default)]
pub(super) struct Google {
    issued: usize,
    valid: Vec<String>,
}

impl MockPush {
    /// The contents of a service account's key file.
    pub fn service_account(&self) -> Value {
        let (label, key) = ("PRIVATE KEY", key_lines());
        json!({
            "type": "service_account",
            "project_id": PROJECT,
            "client_email": ACCOUNT,
            "private_key": format!("-----BEGIN {label}-----\n{key}-----END {label}-----\n"),
            "token_uri": format!("{}/token", self.origin()),
        })
    }

    /// The contents of the file that a gcloud login leaves.
    pub fn authorized_user(&self) -> Value {
        json!({
            "type": "authorized_user",
            "client_id": "test-only-client",
            "client_secret": "test-only-secret",
            "refresh_token": REFRESH_TOKEN,
            "quota_project_id": PROJECT,
            "token_uri": format!("{}/token", self.origin()),
        })
    }

    /// Makes every access token so far invalid.
    pub fn revoke_access_tokens(&self) {
        self.state.send_modify(|state| state.google.valid.clear());
    }
}

/// ring cannot generate RSA keys, so one is kept in a file, under a line that says what it is.
fn key_lines() -> &'static str {
    let file = include_str!("test-only-rsa-key.txt");
    file.split_once('\n').expect("a notice, then the key").1
}

pub(super) fn token(state: &mut State, _: &str, request: &Request<Bytes>) -> Handled {
    let form: HashMap<_, _> = form_urlencoded::parse(request.body()).collect();
    let field = |name: &str| form.get(name).map_or("", AsRef::as_ref);
    let granted = match field("grant_type") {
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => {
            let der = BASE64_STANDARD.decode(key_lines().replace(['\r', '\n'], ""));
            let key = RsaKeyPair::from_pkcs8(&der.expect("base64")).expect("an RSA key");
            let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public().as_ref());
            verify_jwt(field("assertion"), "RS256", key).is_some_and(|(claims, _)| {
                let span = claims["exp"].as_u64().zip(claims["iat"].as_u64());
                claims["iss"] == ACCOUNT
                    && claims["scope"] == SCOPE
                    && claims["aud"] == format!("{}/token", origin(request))
                    && span.is_some_and(|(exp, iat)| exp <= iat + 3600)
            })
        }
        "refresh_token" => {
            ["client_id", "client_secret", "refresh_token", "scope"].map(field)
                == ["test-only-client", "test-only-secret", REFRESH_TOKEN, ""]
        }
        _ => false,
    };
    let is_form = header(request, "content-type") == "application/x-www-form-urlencoded";
    require(granted && is_form && request.method() == "POST", || {
        let why = "Token has been expired or revoked.";
        reply(
            400,
            json!({"error": "invalid_grant", "error_description": why}),
        )
    })?;
    Ok(issue(&mut state.google))
}

pub(super) fn metadata(state: &mut State, _: &str, request: &Request<Bytes>) -> Handled {
    let flavoured = header(request, "metadata-flavor") == "Google";
    require(flavoured, || reply(403, "Missing Metadata-Flavor header"))?;
    match request.uri().path().strip_prefix("/computeMetadata/v1/") {
        Some("project/project-id") => Ok((None, reply(200, PROJECT))),
        Some("instance/service-accounts/default/token") => Ok(issue(&mut state.google)),
        _ => Err(reply(404, "").into()),
    }
}

fn issue(google: &mut Google) -> (Option<Value>, Reply) {
    google.issued += 1;
    let token = format!("test-only-access-{}", google.issued);
    google.valid.push(token.clone());
    let body = json!({"access_token": token, "expires_in": 3599, "token_type": "Bearer"});
    (None, reply(200, body))
}

pub(super) fn recipient(request: &Request<Bytes>) -> String {
    let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
    body["message"]["token"].as_str().unwrap_or_default().into()
}

/// A token is well formed if, like the real ones, it has a colon.
pub(super) fn send(state: &mut State, token: &str, request: &Request<Bytes>) -> Handled {
    let bearer = header(request, "authorization").strip_prefix("Bearer ");
    let known = state.google.valid.iter().any(|t| Some(&**t) == bearer);
    require(known, || error(401, "UNAUTHENTICATED", "bad token", None))?;
    let here = request.uri().path() == format!("/v1/projects/{PROJECT}/messages:send");
    require(here && request.method() == "POST", || {
        error(404, "NOT_FOUND", "Requested entity was not found.", None)
    })?;

    let invalid = |why| error(400, "INVALID_ARGUMENT", why, Some("INVALID_ARGUMENT"));
    let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
    let message = &body["message"];
    let fields = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let only = |value, names: &[&str]| fields(value).keys().all(|key| names.contains(&&**key));
    let android = &message["android"];
    let drawn = [
        "tag",
        "channel_id",
        "notification_priority",
        "default_sound",
    ];
    let well_named = only(&body, &["message", "validate_only"])
        && only(
            message,
            &["token", "data", "notification", "android", "webpush"],
        )
        && only(&message["notification"], &["title", "body"])
        && only(
            android,
            &["priority", "collapse_key", "ttl", "notification"],
        )
        && only(&android["notification"], &drawn);
    require(well_named, || invalid("Unknown name"))?;
    let mut size = 0;
    for (key, value) in [&message["data"], &message["notification"]]
        .into_iter()
        .flat_map(fields)
    {
        let reserved = ["from", "message_type", "gcm", "google"];
        let reserved = reserved.iter().any(|word| key.starts_with(word));
        require(!reserved, || invalid("Invalid data payload key"))?;
        let text = value.as_str().ok_or_else(|| invalid("Not a string"))?;
        size += key.len() + text.len();
    }
    require(size <= 4096, || invalid("Android message is too big"))?;
    require(token.contains(':'), || {
        invalid("The registration token is not a valid FCM registration token")
    })?;
    require(!state.inbox(token).dead, || {
        let why = "Requested entity was not found.";
        error(404, "NOT_FOUND", why, Some("UNREGISTERED"))
    })?;
    let name = json!({"name": format!("projects/{PROJECT}/messages/1")});
    let sent = body["validate_only"] != true;
    Ok((sent.then(|| message.clone()), reply(200, name)))
}

fn error(code: u16, status: &str, message: &str, fcm_code: Option<&str>) -> Reply {
    let kind = "type.googleapis.com/google.firebase.fcm.v1.FcmError";
    let details = Vec::from_iter(fcm_code.map(|code| json!({"@type": kind, "errorCode": code})));
    let error = json!({"code": code, "message": message, "status": status, "details": details});
    reply(code, json!({"error": error}))
}
