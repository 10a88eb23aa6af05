//! What a service runs: the same bridge as `gothalo serve` would be, here and now.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gothalo_core::Environment;
use gothalo_core::transcript::Locator;

use crate::config::user_path;
use crate::host::BRIDGE_SECRETS;
use crate::serve::Flags;
use crate::{Settings, tool};

/// Variables that are passed on as they are, besides every `GOTHALO_*`. The rest of a shell's
/// environment is left out: it holds keys that do not belong in a service's file.
const TEXTS: &[&str] = &[
    "SHELL",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "GCE_METADATA_HOST",
];
/// Variables that name a place, besides [`Locator::VARIABLES`]. All are made absolute.
const PATHS: &[&str] = &[
    "GOTHALO_DIR",
    "GOTHALO_SERVICE_ACCOUNT",
    "GOTHALO_TLS_CERT",
    "GOTHALO_TLS_KEY",
    "GOTHALO_WEB_DIR",
    "HERDR_SOCK",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_CONFIG",
    "XDG_CONFIG_HOME",
];

/// A command and its surroundings. No text in it has a control character.
pub(super) struct Job {
    pub(super) command: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    pub(super) directory: String,
}

impl Job {
    pub(super) fn new(settings: &Settings, flags: &Flags, home: &Path) -> Result<Self> {
        if let Some(key) = settings.relative_paths.first() {
            bail!(
                "{key} in {} is relative, and a service starts in another directory; make it absolute",
                settings.file.display()
            );
        }
        let mut command: Vec<OsString> = vec![program(&settings.env)?.into(), "serve".into()];
        command.extend(["--config".into(), settings.file.clone().into()]);
        command.extend(flags.words(&settings.env)?);

        let mut env = Vec::new();
        for (name, value) in settings.env.iter().filter(|(_, value)| !value.is_empty()) {
            let name = name.to_str().unwrap_or_default();
            let is_ours = name.starts_with("GOTHALO_")
                && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
            let value = if name == "PATH" {
                // A relative entry would run whatever lies in the service's directory.
                let entries = std::env::split_paths(value).filter(|entry| entry.is_absolute());
                std::env::join_paths(entries)?
            } else if PATHS.contains(&name) || Locator::VARIABLES.contains(&name) {
                user_path(value.as_ref(), &settings.env)?.into()
            } else if is_ours || TEXTS.contains(&name) {
                value.clone()
            } else {
                continue;
            };
            env.push((name.to_owned(), plain(&value, name)?));
        }
        let words = command.iter().map(|word| plain(word, "an argument"));
        Ok(Self {
            command: words.collect::<Result<_>>()?,
            env,
            directory: plain(home.as_os_str(), "HOME")?,
        })
    }

    pub(super) fn without_secrets(mut self) -> Self {
        for (name, value) in &mut self.env {
            if BRIDGE_SECRETS.contains(&name.as_str()) {
                "(secret)".clone_into(value);
            }
        }
        self
    }
}

/// This program. Its name on `PATH` is preferred, since a package manager's link outlives an upgrade
/// and the file behind it does not.
fn program(env: &Environment) -> Result<PathBuf> {
    let this = std::env::current_exe()?.canonicalize()?;
    let leads_here = |link: &PathBuf| link.canonicalize().is_ok_and(|file| file == this);
    let link = tool::find("gothalo", env).filter(|link| link.is_absolute() && leads_here(link));
    Ok(link.unwrap_or(this))
}

fn plain(text: &OsStr, what: &str) -> Result<String> {
    let text = text.to_str().filter(|it| !it.contains(char::is_control));
    text.map(str::to_owned).with_context(|| {
        format!("{what} holds a control character or is not UTF-8, so a service cannot be given it")
    })
}
