//! Finds Google credentials and trades them for access tokens.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use gothalo_core::Environment;
use gothalo_core::push::{Fate, Outcome};
use http::{Request, header};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::jwt;
use crate::sender::{Reply, Sender};
use crate::settings::{Settings, SetupError, is_url};

/// The OAuth scope that sending needs.
pub const MESSAGING_SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";

/// The longest that Google lets an assertion or an access token live, in seconds.
const TOKEN_LIFE: u64 = 3600;

/// The metadata service is on the machine's own link. Waiting longer would only hold up the start.
const METADATA_WAIT: Duration = Duration::from_secs(3);

/// Whose credentials are in use.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// The file or service that they came from.
    pub source: String,
    /// `service_account`, `authorized_user` or `metadata`.
    pub kind: &'static str,
    /// The account's address, if the source names it.
    pub account: Option<String>,
}

pub(super) struct Credentials {
    pub(super) identity: Identity,
    project: Option<String>,
    /// The token endpoint, or the root of the metadata service.
    url: String,
    grant: Grant,
}

enum Grant {
    Assertion { email: String, key: Box<RsaKeyPair> },
    Refresh { form: String },
    Metadata,
}

impl Credentials {
    /// The first source that exists wins, even if it is invalid: falling through would send as
    /// someone whom the operator did not choose.
    pub(super) async fn find(
        settings: &Settings,
        data_dir: &Path,
        env: &Environment,
    ) -> Result<Option<Self>, SetupError> {
        let own = if settings.service_account_path.as_os_str().is_empty() {
            data_dir.join("serviceAccount.json")
        } else {
            settings.service_account_path.clone()
        };
        let named = env.path("GOOGLE_APPLICATION_CREDENTIALS").map(Into::into);
        let gcloud = (env.path("CLOUDSDK_CONFIG").map(Path::to_owned))
            .or_else(|| Some(env.home()?.join(".config/gcloud")))
            .map(|dir| dir.join("application_default_credentials.json"));
        for path in [Some(own), named, gcloud].into_iter().flatten() {
            return match tokio::fs::read_to_string(&path).await {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(source) => Err(SetupError::File { path, source }),
                Ok(text) => match Self::parse(&text, &path) {
                    Ok(found) => Ok(Some(found)),
                    Err(problem) => Err(SetupError::Content { path, problem }),
                },
            };
        }
        Ok(settings.use_metadata_service.then(|| {
            let host = env.text("GCE_METADATA_HOST");
            let host = host.unwrap_or("metadata.google.internal");
            Self {
                identity: Identity {
                    source: format!("the metadata service at {host}"),
                    kind: "metadata",
                    account: None,
                },
                project: None,
                url: format!("http://{host}/computeMetadata/v1"),
                grant: Grant::Metadata,
            }
        }))
    }

    fn parse(text: &str, path: &Path) -> Result<Self, String> {
        let file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("not JSON: {error}"))?;
        let field = |name: &str| file[name].as_str().filter(|value| !value.is_empty());
        let required = |name: &str| field(name).ok_or_else(|| format!("`{name}` is missing"));
        let kind = field("type")
            .or(field("private_key").and(Some("service_account")))
            .or(field("refresh_token").and(Some("authorized_user")));
        let (kind, account, project, grant) = match kind {
            Some("service_account") => {
                let email = required("client_email")?;
                let key = rsa_key(required("private_key")?)
                    .ok_or("`private_key` is not an RSA key in PKCS#8 PEM form")?;
                let grant = Grant::Assertion {
                    email: email.into(),
                    key: Box::new(key),
                };
                ("service_account", Some(email), field("project_id"), grant)
            }
            Some("authorized_user") => {
                let form = form(&[
                    ("grant_type", "refresh_token"),
                    ("client_id", required("client_id")?),
                    ("client_secret", required("client_secret")?),
                    ("refresh_token", required("refresh_token")?),
                ]);
                let (account, project) = (field("account"), field("quota_project_id"));
                ("authorized_user", account, project, Grant::Refresh { form })
            }
            Some(other) => return Err(format!("credentials of type {other:?} are not supported")),
            None => return Err("neither a service account key nor a gcloud login".into()),
        };
        let url = field("token_uri").unwrap_or("https://oauth2.googleapis.com/token");
        if !is_url(url) {
            return Err("`token_uri` is not an http or https address".into());
        }
        Ok(Self {
            identity: Identity {
                source: path.display().to_string(),
                kind,
                account: account.map(Into::into),
            },
            project: project.map(Into::into),
            url: url.into(),
            grant,
        })
    }

    /// The project that the credentials themselves name.
    pub(super) async fn project(&self, sender: &Sender) -> Result<String, SetupError> {
        if !matches!(self.grant, Grant::Metadata) {
            return self.project.clone().ok_or(SetupError::NoProject);
        }
        let never = CancellationToken::new();
        let asking = self.metadata(sender, "project/project-id", &never);
        let reply = tokio::time::timeout(METADATA_WAIT, asking)
            .await
            .map_err(|_| SetupError::Metadata("no reply".into()))?
            .map_err(|outcome| SetupError::Metadata(outcome.detail))?;
        match reply.text().trim() {
            _ if !reply.status().is_success() => {
                Err(SetupError::Metadata(reply.outcome(&[]).detail))
            }
            "" => Err(SetupError::NoProject),
            project => Ok(project.into()),
        }
    }

    /// The project that a person's requests are billed to.
    pub(super) fn quota_project(&self) -> Option<&str> {
        let personal = matches!(self.grant, Grant::Refresh { .. });
        self.project.as_deref().filter(|_| personal)
    }

    /// Gets a new access token, and how long it lasts.
    pub(super) async fn exchange(
        &self,
        sender: &Sender,
        outdated: &CancellationToken,
    ) -> Result<(String, Duration), Outcome> {
        let failed = |outcome: Outcome| {
            let detail = format!("no access token from Google: {}", outcome.detail);
            Outcome::new(outcome.result, detail)
        };
        let post = |form: String| {
            let head = Request::post(&self.url)
                .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
            sender.send(&self.url, head, form, outdated)
        };
        let reply = match &self.grant {
            Grant::Assertion { email, key } => post(self.assertion(email, key)?).await,
            Grant::Refresh { form } => post(form.clone()).await,
            Grant::Metadata => {
                let path = "instance/service-accounts/default/token";
                self.metadata(sender, path, outdated).await
            }
        };
        let reply = reply.map_err(failed)?;
        if !reply.status().is_success() {
            return Err(failed(reply.outcome(&[])));
        }
        let body = reply.json();
        let token = body["access_token"]
            .as_str()
            .ok_or_else(|| failed(Outcome::new(Fate::Unreachable, "the reply holds none")))?;
        let life = body["expires_in"].as_u64().unwrap_or(TOKEN_LIFE);
        Ok((token.into(), Duration::from_secs(life.min(TOKEN_LIFE))))
    }

    fn assertion(&self, email: &str, key: &RsaKeyPair) -> Result<String, Outcome> {
        let now = jwt::now();
        let claims = json!({
            "iss": email,
            "scope": MESSAGING_SCOPE,
            "aud": self.url,
            "iat": now,
            "exp": now + TOKEN_LIFE,
        });
        let assertion = jwt::encode("RS256", &claims, |text| {
            let mut signature = vec![0; key.public().modulus_len()];
            key.sign(
                &RSA_PKCS1_SHA256,
                &SystemRandom::new(),
                text,
                &mut signature,
            )?;
            Ok(signature)
        })
        .map_err(|_| Outcome::new(Fate::Refused, "the service account's key cannot sign"))?;
        Ok(form(&[
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", &assertion),
        ]))
    }

    async fn metadata(
        &self,
        sender: &Sender,
        path: &str,
        outdated: &CancellationToken,
    ) -> Result<Reply, Outcome> {
        let head = Request::get(format!("{}/{path}", self.url)).header("metadata-flavor", "Google");
        sender.send(&self.url, head, "", outdated).await
    }
}

fn form(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish()
}

fn rsa_key(pem: &str) -> Option<RsaKeyPair> {
    let lines = pem.lines().map(str::trim);
    let body: String = lines.filter(|line| !line.starts_with("-----")).collect();
    RsaKeyPair::from_pkcs8(&BASE64_STANDARD.decode(body).ok()?).ok()
}
