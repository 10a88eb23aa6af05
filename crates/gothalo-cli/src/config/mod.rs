//! The settings: the environment beats the file, which beats the defaults.

pub(crate) mod file;

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result};
use gothalo_core::{Environment, Secret, random_hex};

use crate::alerts::PushSettings;
use file::ConfigFile;

const DEFAULT_ADDR: &str = "127.0.0.1:5338";

#[derive(clap::Args, Default)]
pub(crate) struct ConfigArg {
    /// The configuration file [default: config.json in $GOTHALO_DIR, or in ~/.gothalo]
    #[arg(short, long, value_name = "PATH", global = true)]
    config: Option<PathBuf>,
}

/// Everything that is configured.
#[derive(Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The configuration file, which need not exist.
    pub file: PathBuf,
    /// Where the store and the built-in host's files are.
    pub data_dir: PathBuf,
    /// The operator's token. There is none before the first start.
    pub admin_token: Option<Secret>,
    /// What phones know this bridge by. There is none before the first start.
    pub server_id: Option<String>,
    /// What phones call this bridge.
    pub server_name: String,
    /// Where the bridge listens.
    pub addr: String,
    /// Where phones reach it, or empty.
    pub public_url: String,
    /// Browser origins that may read replies.
    pub allowed_origins: Vec<String>,
    /// The file's `push` section.
    pub push: PushSettings,
    /// The environment that these settings were read from.
    pub env: Environment,
}

impl ConfigArg {
    pub(crate) fn load(&self, env: Environment) -> Result<Settings> {
        let named_dir = match env.path("GOTHALO_DIR") {
            Some(dir) => Some(user_path(dir, &env)?),
            None => env.home().map(|home| home.join(".gothalo")),
        };
        let no_dir = "neither HOME nor GOTHALO_DIR is set";
        let file = match &self.config {
            Some(file) => user_path(file, &env)?,
            None => named_dir.as_ref().context(no_dir)?.join("config.json"),
        };
        let keys: ConfigFile = file::read(&file)?;
        let transport = keys.transport.unwrap_or_default();
        let set = |value: Option<String>| {
            value
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let pick = |variable, value| set(env.text(variable).map(str::to_owned)).or(set(value));
        let origins = env
            .text("GOTHALO_ALLOWED_ORIGINS")
            .map(|list| list.split(',').map(str::to_owned).collect());
        let host_name = || {
            rustix::system::uname()
                .nodename()
                .to_string_lossy()
                .into_owned()
        };
        let addr = pick("GOTHALO_ADDR", transport.addr);
        Ok(Settings {
            data_dir: match set(keys.data_dir) {
                Some(dir) => user_path(Path::new(&dir), &env)?,
                None => named_dir.context(no_dir)?,
            },
            admin_token: pick(
                "GOTHALO_ADMIN_TOKEN",
                keys.admin_token.map(|token| token.expose().to_owned()),
            )
            .map(Secret::from),
            server_id: set(keys.server_id),
            server_name: pick("GOTHALO_SERVER_NAME", keys.server_name)
                .or_else(|| set(Some(host_name())))
                .unwrap_or("gothalo".into()),
            addr: listen_address(addr.as_deref().unwrap_or(DEFAULT_ADDR)),
            public_url: pick("GOTHALO_PUBLIC_URL", transport.public_url)
                .unwrap_or_default()
                .trim_end_matches('/')
                .to_owned(),
            allowed_origins: origins.or(transport.allowed_origins).unwrap_or_default(),
            push: keys.push.unwrap_or_default(),
            file,
            env,
        })
    }
}

impl Settings {
    /// The directory that `GOTHALO_WEB_DIR` puts in place of the built-in web app.
    pub(crate) fn web_dir(&self) -> Result<Option<PathBuf>> {
        let named = self.env.path("GOTHALO_WEB_DIR");
        let dir = named.map(|dir| user_path(dir, &self.env)).transpose()?;
        if let Some(dir) = dir.as_ref().filter(|dir| !dir.join("index.html").is_file()) {
            tracing::warn!(
                "GOTHALO_WEB_DIR is {}, which has no index.html",
                dir.display()
            );
        }
        Ok(dir)
    }

    /// The admin token and the server id. Whichever is missing is made and saved, and nothing else is.
    pub(crate) fn identity(&self) -> Result<(Secret, String)> {
        let token = self
            .admin_token
            .clone()
            .unwrap_or_else(Secret::random::<24>);
        let id = self.server_id.clone().unwrap_or_else(random_hex::<8>);
        if self.admin_token.is_none() || self.server_id.is_none() {
            file::edit(&self.file, |keys| {
                if self.admin_token.is_none() {
                    keys.insert("admin_token".into(), token.expose().into());
                }
                keys.insert("server_id".into(), id.as_str().into());
            })?;
        }
        Ok((token, id))
    }
}

/// `:5338` means every interface, as it does in Go.
pub(crate) fn listen_address(given: &str) -> String {
    if given.starts_with(':') {
        format!("0.0.0.0{given}")
    } else {
        given.to_owned()
    }
}

/// A path as a person writes it in a file or a variable, where no shell expands `~`.
pub(crate) fn user_path(path: &Path, env: &Environment) -> Result<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Ok(env
            .home()
            .context("HOME is not set, so ~ means nothing")?
            .join(rest)),
        Err(_) => Ok(absolute(path)?),
    }
}
