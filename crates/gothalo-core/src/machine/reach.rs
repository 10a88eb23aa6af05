//! What a caller knows this machine as, from which links are made.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use http::Uri;
use http::uri::Authority;

/// For the name in the public URL to resolve.
const LOOKUP_TIME: Duration = Duration::from_secs(2);

/// How a request reached the bridge.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    /// Its `Host` header. It names links, and never decides where anything listens.
    pub host: Option<String>,
    /// This machine's end of its connection.
    pub local: Option<IpAddr>,
}

impl Reach {
    /// The host of a link, as a URL spells it. It is never loopback, where a phone would dial itself.
    pub(super) fn link_host(&self, public_url: &str) -> Option<String> {
        let named = self
            .host
            .as_deref()
            .and_then(|it| it.parse::<Authority>().ok());
        named
            .and_then(|it| usable(it.host()))
            .or_else(|| public_host(public_url))
            .or_else(|| self.outside_address().map(spelled))
    }

    /// The host of a preview's link, and the addresses on which it could listen, the best first.
    ///
    /// A request on loopback came through a proxy, and then only the operator's word counts.
    pub(super) async fn preview_place(&self, public_url: &str) -> Option<(String, Vec<IpAddr>)> {
        if let Some(address) = self.outside_address() {
            return Some((self.link_host(public_url)?, vec![address]));
        }
        let host = public_host(public_url)?;
        let lookup = tokio::net::lookup_host(format!("{host}:0"));
        let found = tokio::time::timeout(LOOKUP_TIME, lookup).await.ok()?.ok()?;
        let mut addresses: Vec<_> = found.map(|it| it.ip()).filter(is_outside).collect();
        addresses.sort_by_key(IpAddr::is_ipv6);
        Some((host, addresses))
    }

    fn outside_address(&self) -> Option<IpAddr> {
        self.local.map(|it| it.to_canonical()).filter(is_outside)
    }
}

/// The link to a server that a phone can reach without the bridge.
pub(super) fn direct_url(server: SocketAddr, link_host: Option<&str>) -> Option<String> {
    if server.ip().is_unspecified() {
        Some(format!("http://{}:{}", link_host?, server.port()))
    } else {
        is_outside(&server.ip()).then(|| format!("http://{server}"))
    }
}

fn is_outside(address: &IpAddr) -> bool {
    let address = address.to_canonical();
    !address.is_loopback() && !address.is_unspecified()
}

fn spelled(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("[{address}]"),
    }
}

fn public_host(url: &str) -> Option<String> {
    usable(url.parse::<Uri>().ok()?.host()?)
}

fn usable(host: &str) -> Option<String> {
    if let Ok(address) = host.trim_matches(['[', ']']).parse() {
        return is_outside(&address).then(|| spelled(address));
    }
    let host = host.to_ascii_lowercase();
    let name = host.trim_end_matches('.');
    let last = name.rsplit('.').next()?;
    // A browser reads a name that ends in a number, such as `127.1`, as an address.
    let numeric = last.starts_with("0x") || last.bytes().all(|byte| byte.is_ascii_digit());
    let plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    (plain && !numeric && last != "localhost" && name != "localhost.localdomain").then_some(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reach(host: &str, local: &str) -> Reach {
        Reach {
            host: Some(host.to_owned()),
            local: local.parse().ok(),
        }
    }

    #[test]
    fn a_link_never_names_loopback() {
        let unusable = "localhost:5338 LocalHost. app.localhost localhost.localdomain 127.0.0.2 \
            127.1 0x7f000001 2130706433 0.0.0.0 [::1]:80 [::] [::ffff:127.0.0.1] a/b a;b :80";
        for host in unusable.split(' ').chain([""]) {
            let public = format!("http://{host}");
            let link = |local, public| reach(host, local).link_host(public);
            assert_eq!(link("127.0.0.1", ""), None, "{host}");
            assert_eq!(link("::1", "https://box.example/").unwrap(), "box.example");
            if !host.contains('/') {
                assert_eq!(link("::ffff:192.0.2.1", &public).unwrap(), "192.0.2.1");
            }
        }
        for (host, link) in [
            ("Box.example:1", "box.example"),
            ("[fd00::1]:1", "[fd00::1]"),
        ] {
            assert_eq!(
                reach(host, "").link_host("https://other.example").unwrap(),
                link
            );
        }
    }

    #[tokio::test]
    async fn the_host_header_does_not_say_where_a_preview_listens() {
        let place = async |local, public| {
            let (host, addresses) = reach("192.0.2.9", local).preview_place(public).await?;
            Some(format!("{host} on {addresses:?}"))
        };
        let public = "https://192.0.2.2";
        assert_eq!(
            place("192.0.2.1", public).await.unwrap(),
            "192.0.2.9 on [192.0.2.1]"
        );
        assert_eq!(
            place("127.0.0.1", public).await.unwrap(),
            "192.0.2.2 on [192.0.2.2]"
        );
        assert_eq!(place("127.0.0.1", "").await, None);
    }
}
