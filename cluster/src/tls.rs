//! TLS with the servers: its settings, and its errors in words.

use std::net::IpAddr;
use std::sync::Arc;

use async_nats::rustls::crypto::{CryptoProvider, ring};
use async_nats::rustls::{ClientConfig, RootCertStore};
use async_nats::{ConnectError, ConnectErrorKind, ConnectOptions, ServerAddr};

use crate::access::Access;
use crate::error::Error;

/// What rustls or the client says, and what that means to a user. The first that fits is taken.
const WORDS: [(&str, &str); 15] = [
    (
        "CaUsedAsEndEntity",
        "the server's certificate is marked as an authority's; make it again with \
         `-addext basicConstraints=CA:FALSE`, or sign a separate one for the server",
    ),
    ("UnknownIssuer", "no trusted authority signed the server's certificate; give the certificate of the one that did"),
    ("BadSignature", "another authority of the trusted one's name signed the server's certificate; give that one's"),
    ("certificate expired", "the server's certificate has expired; renew it, or check this machine's clock"),
    ("not valid yet", "the server's certificate is not valid yet; check this machine's clock"),
    ("UnsupportedCertVersion", "a certificate is of X.509 version 1; make it again with a subjectAltName"),
    ("extended key usage", "the server's certificate is not meant for a server; add serverAuth to its key usages"),
    ("CertificateRequired", "the server asks for a client certificate; give one, and its key"),
    ("CertificateExpired", "the server says that this client's certificate has expired; renew it"),
    ("UnknownCA", "the server does not trust the authority that signed this client's certificate"),
    ("BadCertificate", "the server refused this client's certificate, or asks for one; give one that it trusts"),
    ("does not offer it", "the server does not offer TLS; turn it on there, or ask for none here"),
    ("could not add certificate or key", "this client's certificate and key are no pair; check both files"),
    ("could not load private key", "this client's key file has no private key in PEM without a passphrase"),
    ("no name to verify", "the server was announced by its IP address alone; list every server's URL"),
];

/// Adds the files of `access` to `options`.
pub(crate) fn with_files(
    mut options: ConnectOptions,
    access: &Access,
    addresses: &[ServerAddr],
) -> Result<ConnectOptions, Error> {
    for (name, path) in [("ca_file", &access.ca_file), ("cert_file", &access.cert_file), ("key_file", &access.key_file)]
    {
        let Some(path) = path else { continue };
        let problem = match std::fs::read(path) {
            Ok(bytes) if String::from_utf8_lossy(&bytes).contains("-----BEGIN ") => continue,
            Ok(_) => format!("{} is not in PEM; convert it with openssl", path.display()),
            Err(cause) => format!("cannot read {}: {cause}", path.display()),
        };
        return Err(Error::setting(name, problem));
    }
    if let Some(path) = access.ca_file.clone() {
        options = options.add_root_certificates(path).require_tls(true);
        // Servers announce each other by IP address. Whoever lists only such addresses has this authority vouch for them.
        if addresses.iter().all(|address| address.host().parse::<IpAddr>().is_ok()) {
            options = options.verify_discovered_servers_by_ip();
        }
    }
    if let Some((cert, key)) = access.cert_file.clone().zip(access.key_file.clone()) {
        options = options.add_client_certificate(cert, key).require_tls(true);
    }
    Ok(options)
}

#[allow(deprecated)] // It has no post-quantum key exchange, but is the one that the client is built with.
fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// The client builds its TLS settings with the process's default provider, and panics if there is none and the host has
/// compiled in a second. So ring becomes the default, as rustls itself would make it if it were the only one.
pub(crate) fn ensure_provider() {
    let _ = provider().install_default();
}

/// For `options` that say nothing of TLS: the client's own behaviour, but the choice of a default stays with the host.
pub(crate) fn if_the_server_asks(options: ConnectOptions) -> ConnectOptions {
    if CryptoProvider::get_default().is_some() {
        return options;
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(Arc::new(provider()));
    let builder = builder.with_safe_default_protocol_versions().expect("ring has suites for every version");
    options.tls_client_config(builder.with_root_certificates(roots).with_no_client_auth()).tls_optional()
}

/// The client reports most failed handshakes as I/O errors.
pub(crate) fn has_failed(error: &ConnectError) -> bool {
    error.kind() == ConnectErrorKind::Tls || rustls_error(error).is_some()
}

/// Whether the other end spoke TLS at all.
pub(crate) fn was_spoken(error: &ConnectError) -> bool {
    has_failed(error) && !matches!(rustls_error(error), Some(async_nats::rustls::Error::InvalidMessage(_)))
}

fn rustls_error(error: &dyn std::error::Error) -> Option<&async_nats::rustls::Error> {
    error.source()?.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref()
}

/// The client's own advice, after the semicolon, names its methods, which most users cannot call.
pub(crate) fn in_words(report: &str) -> String {
    if let Some((_, words)) = WORDS.iter().find(|(sign, _)| report.contains(sign)) {
        return (*words).to_owned();
    }
    let cause = report.trim_start_matches("TLS error: ").trim_start_matches("IO error: ");
    let cause = cause.split("; ").next().unwrap_or(cause);
    if cause.contains("is not valid for") {
        format!("{cause}; use a name that it has, or add this one to its subjectAltName")
    } else {
        format!("{cause}; check the certificates")
    }
}
