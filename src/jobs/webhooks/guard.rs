//! Which addresses a webhook may go to: public ones, and the ranges that the settings allow.
//!
//! The guard is the HTTP client's resolver, so the address that it checks is the one that is dialled.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::jobs::Error;

const MAX_URL_BYTES: usize = 2048;
const NOT_PUBLIC: &str = "is not at a public address; the setting webhooks.allowed_networks can allow its range";

/// Ranges that are not reachable across the internet. For IPv6, only those inside 2000::/3, the global unicast space.
static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = [
        "0.0.0.0/8",        // this network
        "10.0.0.0/8",       // private
        "100.64.0.0/10",    // carrier-grade NAT
        "127.0.0.0/8",      // loopback
        "168.63.129.16/32", // Azure's host agent
        "169.254.0.0/16",   // link-local, where clouds serve credentials
        "172.16.0.0/12",    // private
        "192.0.0.0/24",     // protocol assignments
        "192.0.2.0/24",     // documentation
        "192.88.99.0/24",   // 6to4 relays
        "192.168.0.0/16",   // private
        "198.18.0.0/15",    // benchmarking
        "198.51.100.0/24",  // documentation
        "203.0.113.0/24",   // documentation
        "224.0.0.0/3",      // multicast, reserved and broadcast
        "2001::/23",        // protocol assignments, Teredo among them
        "2001:db8::/32",    // documentation
        "2002::/16",        // 6to4
        "3fff::/20",        // documentation
    ];
    ranges.iter().map(|range| range.parse().expect("the ranges are well formed")).collect()
});

#[derive(Clone)]
pub struct Guard {
    allowed: Arc<[IpNet]>,
}

impl Guard {
    pub fn new(allowed: &[IpNet]) -> Self {
        Self { allowed: allowed.into() }
    }

    fn permits(&self, address: IpAddr) -> bool {
        let address = match address.to_canonical() {
            // NAT64 carries an IPv4 address in its last four bytes.
            IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
                Ipv4Addr::from_bits(v6.to_bits() as u32).into()
            }
            address => address,
        };
        let within = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&address));
        let unicast = match address {
            IpAddr::V4(_) => true,
            IpAddr::V6(v6) => v6.segments()[0] >> 13 == 1,
        };
        within(&self.allowed) || (unicast && !within(&SPECIAL))
    }

    /// All that can be told without resolving a name.
    pub fn check_url(&self, text: &str) -> Result<Url, Error> {
        let refuse = |reason: &str| Error::InvalidWebhook(reason.to_owned());
        if text.len() > MAX_URL_BYTES {
            return Err(refuse(&format!("is longer than {MAX_URL_BYTES} bytes")));
        }
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| refuse("must be a whole URL that begins with https:// or http://"))?;
        let permitted = match url.host() {
            Some(Host::Ipv4(address)) => self.permits(address.into()),
            Some(Host::Ipv6(address)) => self.permits(address.into()),
            Some(Host::Domain(name)) if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") => {
                self.permits(Ipv4Addr::LOCALHOST.into()) || self.permits(Ipv6Addr::LOCALHOST.into())
            }
            _ => true,
        };
        if permitted { Ok(url) } else { Err(refuse(NOT_PUBLIC)) }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let permitted: Vec<SocketAddr> = found.filter(|address| guard.permits(address.ip())).collect();
            if permitted.is_empty() {
                return Err(Error::InvalidWebhook(NOT_PUBLIC.into()).into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guard(allowed: &[&str]) -> Guard {
        Guard::new(&allowed.iter().map(|range| range.parse().unwrap()).collect::<Vec<_>>())
    }

    #[test]
    fn only_public_addresses_pass() {
        let passes = |address: &str| guard(&[]).permits(address.parse().unwrap());
        let public = "1.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 2600::1 \
            ::ffff:1.0.0.1 64:ff9b::1.0.0.1";
        let internal = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.255.255 192.168.0.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2002:a00:1:: \
            fd00::1 fe80::1 fec0::1 ff02::1";
        public.split_whitespace().for_each(|address| assert!(passes(address), "{address}"));
        internal.split_whitespace().for_each(|address| assert!(!passes(address), "{address}"));
    }

    #[test]
    fn an_allowed_range_passes_and_its_neighbours_do_not() {
        let guard = guard(&["10.20.0.0/16"]);
        let passes = ["10.20.3.4", "::ffff:10.20.3.4", "10.21.0.0"].map(|ip| guard.permits(ip.parse().unwrap()));
        assert_eq!(passes, [true, true, false]);
    }

    #[test]
    fn a_url_is_judged_by_its_address_however_that_is_spelled() {
        let refused = "http://2130706433/ http://0x7f.1/ http://[::ffff:7f00:1]/ http://example.com@127.0.0.1/ \
            http://LOCALHOST.:80/ http://a.localhost/ ftp://example.com/ file:///tmp/x example.com/hook";
        refused.split_whitespace().for_each(|url| assert!(guard(&[]).check_url(url).is_err(), "{url}"));
        assert!(guard(&[]).check_url("https://example.com/hook?token=1").is_ok());
        assert!(guard(&["127.0.0.1/32"]).check_url("http://localhost:9000/").is_ok());
    }

    #[tokio::test]
    async fn a_name_is_judged_by_what_it_resolves_to() {
        assert!(guard(&[]).resolve("localhost".parse().unwrap()).await.is_err());
        let addresses = guard(&["127.0.0.1/32"]).resolve("localhost".parse().unwrap()).await.unwrap();
        assert!(addresses.map(|address| address.ip()).all(|address| address == Ipv4Addr::LOCALHOST));
    }
}
