//! The settings: the environment beats the file, which beats the defaults.

pub(crate) mod file;
mod keys;

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, bail, ensure};
use gothalo_core::{Environment, Secret, random_hex};

use crate::alerts::PushSettings;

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
    /// Names that a request may give as its `Host`, besides those that are always allowed.
    pub allowed_hosts: Vec<String>,
    /// Whether to serve through `tailscale serve`.
    pub tailscale: bool,
    /// The certificate chain with which to serve HTTPS.
    pub tls_cert: Option<PathBuf>,
    /// Its key.
    pub tls_key: Option<PathBuf>,
    /// The file's `push` section.
    pub push: PushSettings,
    /// The environment that these settings were read from.
    pub env: Environment,
    /// What was set and has no effect, or not the one that was meant.
    pub(crate) warnings: Vec<String>,
    /// The file's keys that are in use, and whose paths depend on the working directory.
    pub(crate) relative_paths: Vec<&'static str>,
}

impl ConfigArg {
    /// Reads the settings, and prints their warnings.
    pub(crate) fn load(&self, env: Environment) -> Result<Settings> {
        let settings = self.load_quietly(env)?;
        for warning in &settings.warnings {
            eprintln!("warning: {warning}");
        }
        Ok(settings)
    }

    pub(crate) fn load_quietly(&self, env: Environment) -> Result<Settings> {
        let named_dir = match env.path("GOTHALO_DIR") {
            Some(dir) => Some(user_path(dir, &env)?),
            None => env.home().map(|home| home.join(".gothalo")),
        };
        let no_dir = "neither HOME nor GOTHALO_DIR is set";
        let file = match &self.config {
            Some(file) => user_path(file, &env)?,
            None => named_dir.as_ref().context(no_dir)?.join("config.json"),
        };
        let (keys, mut warnings) = file::read(&file)?;
        let transport = keys.transport;

        let pick = |variable, value: &str| env.text(variable).and_then(set).or_else(|| set(value));
        let list = |variable, value: &[String]| match env.text(variable).and_then(set) {
            Some(list) => list.split(',').filter_map(set).collect(),
            None => value.iter().filter_map(|item| set(item)).collect(),
        };
        let path = |text: Option<String>| text.map(|text| user_path(text.as_ref(), &env));
        let host_name = || set(&rustix::system::uname().nodename().to_string_lossy());

        if let Some(mode) = pick("GOTHALO_MODE", &transport.mode)
            && !mode.eq_ignore_ascii_case("direct")
        {
            warnings.push(format!(
                "transport.mode (GOTHALO_MODE) is {mode:?}, but there is only \"direct\", which is used"
            ));
        }
        let paths = [
            ("data_dir", None, keys.data_dir.as_str()),
            (
                "transport.tls_cert",
                env.path("GOTHALO_TLS_CERT"),
                &transport.tls_cert,
            ),
            (
                "transport.tls_key",
                env.path("GOTHALO_TLS_KEY"),
                &transport.tls_key,
            ),
            (
                "push.service_account_path",
                env.path("GOTHALO_SERVICE_ACCOUNT"),
                keys.push.service_account(),
            ),
        ];
        // Only `~` by itself stands for a home, so `~dev/x` is relative too.
        let is_rooted = |path: &Path| path.is_absolute() || path.starts_with("~");
        let is_relative = |path: &str| set(path).is_some_and(|path| !is_rooted(path.as_ref()));
        let relative_paths = (paths.into_iter())
            .filter(|(_, instead, path)| instead.is_none() && is_relative(path))
            .map(|(key, ..)| key)
            .collect();
        let addr = pick("GOTHALO_ADDR", &transport.addr);
        Ok(Settings {
            data_dir: path(set(&keys.data_dir)).unwrap_or_else(|| named_dir.context(no_dir))?,
            admin_token: pick("GOTHALO_ADMIN_TOKEN", &keys.admin_token).map(Secret::from),
            server_id: set(&keys.server_id),
            server_name: pick("GOTHALO_SERVER_NAME", &keys.server_name)
                .or_else(host_name)
                .unwrap_or("gothalo".into()),
            addr: listen_address(addr.as_deref().unwrap_or(DEFAULT_ADDR)),
            public_url: pick("GOTHALO_PUBLIC_URL", &transport.public_url)
                .map_or(String::new(), |url| tidy_url(&url)),
            allowed_origins: list("GOTHALO_ALLOWED_ORIGINS", &transport.allowed_origins),
            allowed_hosts: list("GOTHALO_ALLOWED_HOSTS", &transport.allowed_hosts),
            tailscale: switch(&env, "GOTHALO_TAILSCALE")?.unwrap_or(transport.tailscale),
            tls_cert: path(pick("GOTHALO_TLS_CERT", &transport.tls_cert)).transpose()?,
            tls_key: path(pick("GOTHALO_TLS_KEY", &transport.tls_key)).transpose()?,
            push: keys.push.overridden_by(&env)?,
            file,
            warnings,
            relative_paths,
            env,
        })
    }
}

/// A value without the spaces around it, unless nothing is left.
fn set(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A variable that turns something on or off, if it is set.
pub(crate) fn switch(env: &Environment, variable: &str) -> Result<Option<bool>> {
    let given = env.text(variable).unwrap_or_default();
    match given.trim().to_ascii_lowercase().as_str() {
        "" => Ok(None),
        "1" | "true" | "yes" | "on" => Ok(Some(true)),
        "0" | "false" | "no" | "off" => Ok(Some(false)),
        _ => bail!("{variable} is {given:?}; set it to 1 or 0"),
    }
}

/// The Flutter app takes only a scheme in lower case, and adds its own slashes.
fn tidy_url(url: &str) -> String {
    match url.trim_end_matches('/').split_once("://") {
        Some((scheme, rest)) => format!("{}://{rest}", scheme.to_ascii_lowercase()),
        None => url.to_owned(),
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
        // The Go bridge saved its id in the data directory even when `--config` named another file.
        let inherited = || {
            set(&file::read(&self.data_dir.join("config.json"))
                .ok()?
                .0
                .server_id)
        };
        let id = (self.server_id.clone())
            .or_else(inherited)
            .unwrap_or_else(random_hex::<8>);
        let mut made = Vec::new();
        made.extend((self.admin_token.is_none()).then_some(("admin_token", token.expose())));
        made.extend((self.server_id.is_none()).then_some(("server_id", id.as_str())));
        if !made.is_empty() {
            file::save(&self.file, &made)?;
        }
        Ok((token, id))
    }

    /// Fails unless the public URL is unset, or is one that a phone can use.
    pub(crate) fn check_public_url(&self) -> Result<()> {
        let is_usable = |url: http::Uri| {
            let plain = |host: &str| {
                url.port()
                    .map_or(host.into(), |port| format!("{host}:{port}"))
            };
            matches!(url.scheme_str(), Some("http" | "https"))
                && url.host().filter(|host| !host.is_empty()).map(plain)
                    == url.authority().map(ToString::to_string)
        };
        let url = &self.public_url;
        ensure!(
            url.is_empty() || (!url.contains(['?', '#']) && url.parse().is_ok_and(is_usable)),
            "transport.public_url (GOTHALO_PUBLIC_URL) is not an address such as \
             https://box.example:5338: it needs http:// or https://, and takes no user name or query"
        );
        Ok(())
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
