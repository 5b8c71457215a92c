//! Makes the connection to NATS. From then on the client reconnects by itself.

use std::sync::Arc;
use std::time::Duration;

use async_nats::{Client, ClientError, ConnectError, ConnectErrorKind, ConnectOptions, Event, ServerAddr, ServerError};
use tokio::time::{Instant, sleep, timeout_at};

use crate::access::Access;
use crate::complaints::Complaints;
use crate::config::Settings;
use crate::error::Error;
use crate::tls;

const RETRY_EVERY: Duration = Duration::from_millis(250);

/// Keeps trying for `server_timeout` while no server answers. One that refuses is not asked again.
pub(crate) async fn connect(
    servers: &str,
    mut access: Access,
    given: Option<ConnectOptions>,
    settings: &Settings,
    complaints: &Arc<Complaints>,
) -> Result<Client, Error> {
    access.check()?;
    let addresses = access.take_from_urls(servers)?;
    let has_files = access.ca_file.is_some() || access.cert_file.is_some();
    let may_ask_for_tls = given.is_some() || has_files || addresses.iter().any(ServerAddr::tls_required);
    let options = tls::with_files(access.options(given, complaints)?, &access, &addresses)?;
    let listener = Arc::clone(complaints);
    let options =
        options.ping_interval((settings.lease / 10).max(Duration::from_millis(500))).event_callback(move |event| {
            handle_event(&listener, event);
            std::future::ready(())
        });
    let usual = if may_ask_for_tls {
        tls::ensure_provider();
        options.clone()
    } else {
        tls::if_the_server_asks(options.clone())
    };

    let servers = addresses.iter().map(|at| format!("{}:{}", at.host(), at.port())).collect::<Vec<_>>().join(", ");
    let (deadline, mut last_cause) = (Instant::now() + settings.server_timeout, None);
    while let Ok(answer) = timeout_at(deadline, attempt(&usual, &options, &addresses)).await {
        let error = match answer {
            Ok(client) if client.is_server_compatible(2, 10, 27) => return Ok(client),
            Ok(client) => return Err(Error::ServerTooOld { version: client.server_info().version }),
            Err(error) => error,
        };
        let cause = error.to_string();
        if is_unauthorized(&error) {
            return Err(Error::Unauthorized { servers, cause });
        } else if tls::has_failed(&error) {
            return Err(Error::Tls { servers, cause: tls::in_words(&cause) });
        } else if error.kind() == ConnectErrorKind::Configuration {
            return Err(Error::setting("nats", cause));
        }
        if last_cause.is_none() {
            log::warn!("cannot reach a NATS server at {servers}: {cause}; trying for {:?}", settings.server_timeout);
        }
        last_cause = Some(cause);
        sleep(RETRY_EVERY).await;
        if Instant::now() >= deadline {
            break;
        }
    }
    Err(Error::Unreachable { servers, cause: last_cause.unwrap_or_else(|| "timed out".to_owned()) })
}

/// A server with `handshake_first` sends no greeting, as it waits for TLS. So a silent one is tried that way too.
async fn attempt(usual: &ConnectOptions, plain: &ConnectOptions, to: &[ServerAddr]) -> Result<Client, ConnectError> {
    let is_silence = |error: &ConnectError| {
        error.kind() == ConnectErrorKind::TimedOut || error.to_string().contains("expected INFO")
    };
    let silence = match usual.clone().connect(to).await {
        Err(error) if is_silence(&error) => error,
        answer => return answer,
    };
    tls::ensure_provider();
    match plain.clone().tls_first().connect(to).await {
        Err(error) if !tls::was_spoken(&error) && !is_unauthorized(&error) => Err(silence),
        answer => answer,
    }
}

fn is_unauthorized(error: &ConnectError) -> bool {
    matches!(error.kind(), ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation)
        || error.to_string().contains("Authentication Expired")
}

fn handle_event(complaints: &Complaints, event: Event) {
    match event {
        Event::ServerError(ServerError::Other(text)) => complaints.note(format!("the server says: {text}")),
        Event::ServerError(ServerError::AuthorizationViolation) => complaints.note(REFUSED.to_owned()),
        Event::ClientError(ClientError::Other(text)) if text.contains("authorization") => {
            complaints.note(REFUSED.to_owned());
        }
        Event::ClientError(ClientError::Other(text)) if text.starts_with("TLS") => {
            complaints.note(format!("TLS failed: {}", tls::in_words(&text)));
        }
        Event::ClientError(ClientError::MaxReconnects) => complaints.note("`max_reconnects` is used up".to_owned()),
        Event::SlowConsumer(_) => complaints.note("messages were dropped, as this process reads too slowly".to_owned()),
        event => log::debug!("NATS: {event}"),
    }
}

const REFUSED: &str = "the server refuses the credentials; they may have expired or been revoked";
