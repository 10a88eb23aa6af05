//! The `push` section of the configuration.

use std::fmt;
use std::path::PathBuf;

use gothalo_core::Environment;
use http::Uri;
use serde::{Deserialize, Serialize};

/// How the channels are set up. An empty value counts as unset.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Google credentials. The default is `serviceAccount.json` in the data directory.
    pub service_account_path: PathBuf,
    /// The Firebase project, if not the one in the credentials.
    pub project_id: String,
    /// Whether to ask Google's metadata service for credentials when no file has any.
    pub use_metadata_service: bool,
    /// Where FCM is, if not at Google's address.
    pub fcm_url: String,
    /// The `mailto:` or `https:` contact that Web Push services are given.
    pub web_push_subject: String,
    /// Origins that a subscription may point to, besides the browsers' own services.
    pub web_push_origins: Vec<String>,
    /// The address of an ntfy topic.
    pub ntfy_url: String,
    /// The access token for that topic.
    pub ntfy_token: String,
}

impl Settings {
    /// These settings, with the variables of `env` taking precedence.
    pub fn overridden_by(mut self, env: &Environment) -> Self {
        if let Some(path) = env.path("GOTHALO_SERVICE_ACCOUNT") {
            self.service_account_path = path.into();
        }
        for (name, field) in [
            ("GOTHALO_FCM_PROJECT", &mut self.project_id),
            ("GOTHALO_NTFY_URL", &mut self.ntfy_url),
            ("GOTHALO_NTFY_TOKEN", &mut self.ntfy_token),
        ] {
            if let Some(value) = env.text(name) {
                *field = value.into();
            }
        }
        self
    }
}

/// Leaves out the ntfy topic and token, which are secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("project_id", &self.project_id)
            .finish_non_exhaustive()
    }
}

/// Why a channel cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A setting has a value that cannot work.
    #[error("push.{key} {problem}")]
    Setting {
        /// Its name.
        key: &'static str,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A file could not be read or written.
    #[error("cannot use {}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// A file does not hold what it should.
    #[error("{}: {problem}", path.display())]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong with it. It quotes no key.
        problem: String,
    },
    /// There are credentials, but no project to use them on.
    #[error("no Firebase project is named: set push.project_id or GOTHALO_FCM_PROJECT")]
    NoProject,
    /// The metadata service did not name its project.
    #[error("Google's metadata service: {0}")]
    Metadata(String),
}

/// The origin of an HTTP or HTTPS address as a browser writes it: lower case, no default port.
///
/// An address with a user name has none, since `https://known.example@other.example` misleads.
pub(crate) fn origin(uri: &Uri) -> Option<String> {
    let scheme = uri.scheme_str()?;
    let default_port = match scheme {
        "https" => 443,
        "http" => 80,
        _ => return None,
    };
    let (host, port) = (uri.host().filter(|host| !host.is_empty())?, uri.port_u16());
    // The parser lets through more than a host and a port, such as a port that is not a number.
    let plain = port.map_or(host.to_owned(), |port| format!("{host}:{port}"));
    if uri.authority()?.as_str() != plain {
        return None;
    }
    let authority = if port == Some(default_port) {
        host
    } else {
        &plain
    };
    Some(format!("{scheme}://{}", authority.to_ascii_lowercase()))
}

/// Whether `text` is a whole HTTP or HTTPS address.
pub(crate) fn is_url(text: &str) -> bool {
    text.parse().is_ok_and(|uri| origin(&uri).is_some())
}
