//! The names by which the bridge may be asked for.
//!
//! A web page can make its own name resolve to this machine, and is then of one origin with the
//! bridge. It cannot change the `Host` that its browser sends.

use std::collections::HashSet;
use std::net::IpAddr;

use axum::extract::Request;
use http::uri::Authority;
use http::{StatusCode, Uri, header};

use crate::problem::{Problem, Reply};
use crate::server::LocalAddr;

/// Characters of a refused name that are quoted, so that the name of the setting always fits the line.
const QUOTED: usize = 100;

/// The hosts of the public URL and of the configuration.
pub(crate) struct Hosts(HashSet<Host>);

/// A host without its port, which a proxy or a tunnel may change.
#[derive(PartialEq, Eq, Hash)]
enum Host {
    Address(IpAddr),
    Name(String),
}

impl Hosts {
    pub(crate) fn new(public_url: &str, configured: &[String]) -> Self {
        let entries = configured.iter().map(String::as_str).chain([public_url]);
        let entries = entries.map(str::trim).filter(|entry| !entry.is_empty());
        let hosts = entries.filter_map(|entry| {
            let host = Host::configured(entry);
            if host.is_none() {
                tracing::warn!(
                    "{entry:?} names no one host, so it allows none; see transport.allowed_hosts"
                );
            }
            host
        });
        Self(hosts.collect())
    }

    fn allow(&self, asked: &str, local: Option<IpAddr>) -> bool {
        let authority = asked.parse::<Authority>().ok();
        let authority = authority.filter(|it| !it.as_str().contains('@'));
        authority.is_some_and(|it| match Host::from(it.host()) {
            host if self.0.contains(&host) => true,
            Host::Name(name) => name == "localhost",
            Host::Address(ip) => ip.is_loopback() || ip.is_unspecified() || Some(ip) == local,
        })
    }
}

impl Host {
    /// From a name, an address or a whole URL, as a person writes them.
    fn configured(entry: &str) -> Option<Self> {
        let bare = entry.trim_end_matches('/');
        if bare.parse::<IpAddr>().is_ok() {
            return Some(bare.into());
        }
        let uri: Uri = bare.parse().ok().filter(|_| !bare.contains('*'))?;
        Some(uri.host()?.into())
    }
}

impl From<&str> for Host {
    fn from(host: &str) -> Self {
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => Self::Address(ip.to_canonical()),
            Err(_) => Self::Name(host.trim_end_matches('.').to_ascii_lowercase()),
        }
    }
}

/// A request that names no host passes, since no browser sends one like it.
pub(crate) fn check(hosts: &Hosts, request: &Request, local: Option<LocalAddr>) -> Reply<()> {
    let local = local.map(|LocalAddr(addr)| addr.ip().to_canonical());
    let headers = request.headers().get_all(header::HOST).iter();
    let refused = headers
        .map(|host| String::from_utf8_lossy(host.as_bytes()))
        .chain(request.uri().authority().map(|it| it.as_str().into()))
        .find(|asked| !hosts.allow(asked, local));
    if let Some(asked) = refused {
        let line = format_args!(
            "this bridge does not answer to the host \"{asked:.QUOTED$}\"; \
             add it to transport.allowed_hosts or GOTHALO_ALLOWED_HOSTS"
        );
        return Err(Problem::new(StatusCode::FORBIDDEN, line));
    }
    Ok(())
}
