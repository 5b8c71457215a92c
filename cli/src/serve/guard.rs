//! Who may ask what: host names, origins and tokens.
//!
//! A page on another site can make a browser send requests here in two ways. If it names this server, the browser adds
//! the page's `Origin`. If it points a name of its own at this address, the browser sends that name as the `Host`.

use std::env::{self, VarError};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::bail;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode, Version};
use subtle::ConstantTimeEq;

use super::problem::Problem;

const ADMIN_TOKEN: &str = "ROOTMESH_ADMIN_TOKEN";
const JOB_TOKEN: &str = "ROOTMESH_JOB_TOKEN";
pub const NATS_URL: &str = "ROOTMESH_NATS_URL";

/// 128 bits from the system's generator, as hexadecimal digits.
fn unguessable() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a random generator");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

/// It has no `Debug`, so that no token can reach a log.
pub struct Guard {
    admin_token: String,
    generated: bool,
    job_token: Option<String>,
    jobs_are_open: bool,
    allowed_hosts: Vec<String>,
}

impl Guard {
    pub fn from_environment(address: IpAddr, allowed_hosts: &[String]) -> anyhow::Result<Guard> {
        let (admin_token, job_token) = (token_in(ADMIN_TOKEN)?, token_in(JOB_TOKEN)?);
        Ok(Guard {
            generated: admin_token.is_none(),
            admin_token: admin_token.unwrap_or_else(unguessable),
            jobs_are_open: address.is_loopback() && job_token.is_none(),
            job_token,
            allowed_hosts: allowed_hosts.iter().cloned().chain(["localhost".to_owned()]).collect(),
        })
    }

    /// The admin token, if the operator gave none.
    pub fn generated_token(&self) -> Option<&str> {
        self.generated.then_some(&self.admin_token)
    }

    /// Refuses what a page of another site sent. Every request passes here.
    pub fn check_site(&self, version: Version, headers: &HeaderMap) -> Result<(), Problem> {
        // Load balancers ask so, and no browser does.
        if version == Version::HTTP_10 && !headers.contains_key(HOST) && !headers.contains_key(ORIGIN) {
            return Ok(());
        }
        let Some(host) = headers.get(HOST).and_then(|host| host.to_str().ok()) else {
            return Err(Problem::bad_request("the request needs a Host header"));
        };
        let name = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |(name, _port)| name);
        if !is_address(name) && !self.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(name)) {
            let detail = format!("this server does not answer to the name {name:?}; --allow-host adds a name");
            return Err(Problem::new(StatusCode::FORBIDDEN, "foreign_host", detail));
        }
        let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, site)| site.eq_ignore_ascii_case(host));
        if !headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_own)) {
            let detail = format!("only pages from {host} may use this server; a proxy must pass on the Host header");
            return Err(Problem::new(StatusCode::FORBIDDEN, "foreign_origin", detail));
        }
        Ok(())
    }

    pub fn check_submitter(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let accepted = self.jobs_are_open || self.job_token.iter().chain([&self.admin_token]).any(bears(headers));
        accepted.then_some(()).ok_or_else(|| unauthorized("the job token or the admin token"))
    }

    pub fn check_admin(&self, headers: &HeaderMap) -> Result<(), Problem> {
        bears(headers)(&self.admin_token).then_some(()).ok_or_else(|| unauthorized("the admin token"))
    }
}

fn token_in(variable: &str) -> anyhow::Result<Option<String>> {
    match env::var(variable).as_deref().map(str::trim) {
        Err(VarError::NotPresent) => Ok(None),
        Ok("") => bail!("{variable} is empty; give it a token, or unset it"),
        Ok(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(token.to_owned())),
        _ => bail!("{variable} cannot go in a header; use only ASCII letters, digits and punctuation"),
    }
}

fn is_address(name: &str) -> bool {
    let bracketed = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    bracketed.map_or_else(|| name.parse::<Ipv4Addr>().is_ok(), |name| name.parse::<Ipv6Addr>().is_ok())
}

/// Tests whether the request bears a token, in a time that tells nothing of the token but its length.
fn bears(headers: &HeaderMap) -> impl Fn(&String) -> bool {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let offered = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, rest)| rest);
    move |token| offered.trim().as_bytes().ct_eq(token.as_bytes()).into()
}

fn unauthorized(needed: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", format!("this needs `Authorization: Bearer` with {needed}"))
}
