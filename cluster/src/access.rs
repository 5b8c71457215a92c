//! Where the servers are, and what this process shows them and trusts.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_nats::{Auth, AuthError, ConnectOptions, ServerAddr};
use nkeys::KeyPair;
use percent_encoding::percent_decode_str;

use crate::complaints::Complaints;
use crate::error::Error;

/// Credentials and TLS files. Each file is read again for every connection, so it can be renewed in place.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Access {
    /// A user's name. It goes with `password`.
    pub user: Option<String>,
    /// That user's password.
    pub password: Option<String>,
    /// A token.
    pub token: Option<String>,
    /// The seed of an NKey.
    pub nkey: Option<String>,
    /// A NATS credentials file. It cannot go with [`Config::connect_options`](crate::Config::connect_options).
    pub credentials_file: Option<PathBuf>,
    /// The authority that signed the servers' certificates, in PEM, in place of the system's. It makes TLS a must.
    pub ca_file: Option<PathBuf>,
    /// This client's certificate, in PEM. It goes with `key_file`, and makes TLS a must.
    pub cert_file: Option<PathBuf>,
    /// The private key of that certificate, in PEM.
    pub key_file: Option<PathBuf>,
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access").finish_non_exhaustive()
    }
}

impl Access {
    /// Refuses half of a pair.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let pairs = [
            [("user", self.user.is_some()), ("password", self.password.is_some())],
            [("cert_file", self.cert_file.is_some()), ("key_file", self.key_file.is_some())],
        ];
        for pair in pairs {
            if let [(given, true), (missing, false)] | [(missing, false), (given, true)] = pair {
                return Err(Error::setting(given, format!("it goes with `{missing}`; set both")));
            }
        }
        Ok(())
    }

    /// Parses the URLs and takes any credentials out of them: the client would ignore them there, but log them.
    pub(crate) fn take_from_urls(&mut self, servers: &str) -> Result<Vec<ServerAddr>, Error> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut addresses = Vec::new();
        for (place, server) in servers.split(',').enumerate() {
            // The URL is not quoted, as a malformed one may hold a password anywhere.
            let bad = || Error::setting("nats", format!("URL number {} is not like nats://HOST:PORT", place + 1));
            let address: ServerAddr = server.trim().parse().map_err(|_| bad())?;
            match (address.username().map(decoded), address.password().map(decoded)) {
                (user, Some(password)) => (self.user, self.password) = (Some(user.unwrap_or_default()), Some(password)),
                (Some(token), None) => self.token = Some(token),
                (None, None) => {}
            }
            let mut url = address.into_inner();
            let has_more = url.path().len() > 1 || url.query().is_some() || url.fragment().is_some();
            if has_more || url.set_username("").and(url.set_password(None)).is_err() {
                return Err(bad());
            }
            addresses.push(ServerAddr::from_url(url).map_err(|_| bad())?);
        }
        Ok(addresses)
    }

    /// The host's own options, if it has given any, with these credentials.
    pub(crate) fn options(
        &self,
        given: Option<ConnectOptions>,
        complaints: &Arc<Complaints>,
    ) -> Result<ConnectOptions, Error> {
        let refusal = |problem| Error::setting("credentials_file", problem);
        let mut options = match (given, &self.credentials_file) {
            (given, None) => given.unwrap_or_default(),
            (Some(_), Some(_)) => return Err(refusal("it cannot go with `connect_options`; leave one out".to_owned())),
            (None, Some(path)) => {
                read_credentials(path).map_err(refusal)?;
                let (access, path, complaints) = (self.clone(), path.clone(), Arc::clone(complaints));
                ConnectOptions::with_auth_callback(move |nonce| {
                    std::future::ready(access.answer(&path, &nonce).map_err(|problem| {
                        complaints.note(problem.clone());
                        AuthError::new(problem)
                    }))
                })
            }
        };
        if let Some((user, password)) = self.user.clone().zip(self.password.clone()) {
            options = options.user_and_password(user, password);
        }
        if let Some(token) = self.token.clone() {
            options = options.token(token);
        }
        if let Some(seed) = self.nkey.clone() {
            options = options.nkey(seed);
        }
        Ok(options)
    }

    /// The client sends this in place of all its other credentials.
    fn answer(&self, credentials_file: &Path, nonce: &[u8]) -> Result<Auth, String> {
        let (jwt, key) = read_credentials(credentials_file)?;
        let mut auth = Auth::new();
        (auth.username, auth.password) = (self.user.clone(), self.password.clone());
        (auth.token, auth.jwt) = (self.token.clone(), Some(jwt));
        auth.signature = Some(key.sign(nonce).map_err(|cause| cause.to_string())?);
        Ok(auth)
    }
}

fn read_credentials(path: &Path) -> Result<(String, KeyPair), String> {
    let text = std::fs::read_to_string(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let problem = || format!("{} lacks a user's JWT or NKey seed; `nsc generate creds` writes both", path.display());
    parse_credentials(&text).ok_or_else(problem)
}

/// The JWT and then the seed each stand on a line of their own, between two lines with dashes at their ends.
fn parse_credentials(text: &str) -> Option<(String, KeyPair)> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let is_rule = |line: &str| line.ends_with("---") && line.contains(' ');
    let is_value = |line: &str| !line.is_empty() && !line.contains([' ', '*']);
    let mut values = lines.windows(3).filter(|three| is_rule(three[0]) && is_value(three[1]) && is_rule(three[2]));
    Some((values.next()?[1].to_owned(), KeyPair::from_seed(values.next()?[1]).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credentials_file_is_read_however_an_editor_has_saved_it() {
        let key = KeyPair::new_user();
        let clean = format!(
            "-----BEGIN NATS USER JWT-----\na.b.c\n------END NATS USER JWT------\n\n*** IMPORTANT ***\n\n\
             -----BEGIN USER NKEY SEED-----\n{}\n------END USER NKEY SEED------\n",
            key.seed().unwrap()
        );
        let saved = [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), clean.replace('\n', "\n  ")];
        for text in saved.iter().map(String::as_str).chain([clean.as_str(), clean.trim_end()]) {
            let (jwt, read) = parse_credentials(text).unwrap();
            assert_eq!((jwt.as_str(), read.public_key()), ("a.b.c", key.public_key()));
        }
        assert!(parse_credentials(&clean[..clean.len() - 40]).is_none());
    }

    #[test]
    fn half_of_a_pair_is_refused_with_the_name_of_the_other() {
        let refusal = |access: Access| access.check().unwrap_err().to_string();
        let user = Access { user: Some("worker".into()), ..Access::default() };
        assert_eq!(refusal(user), "bad setting `user`: it goes with `password`; set both");
        let key = Access { key_file: Some("key.pem".into()), ..Access::default() };
        assert_eq!(refusal(key), "bad setting `key_file`: it goes with `cert_file`; set both");
    }
}
