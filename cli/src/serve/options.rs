//! The flags of the server itself.

use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct ServerOptions {
    /// Where to listen; port 0 picks a free one. Beyond loopback, jobs need a token too
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    pub listen: String,
    /// Answer under this host name too, besides localhost and IP addresses; repeat for more
    #[arg(long = "allow-host", value_name = "NAME", value_parser = host_name)]
    pub allowed_hosts: Vec<String>,
    /// Open connections, past which a new one gets a 503
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    pub max_connections: u32,
    /// How long a client may take over its headers, stall in a body or a reply, or stay idle
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = client_timeout)]
    pub client_timeout: Duration,
}

impl ServerOptions {
    /// The port that was asked for. A bad one is reported when the server listens.
    pub fn port(&self) -> u16 {
        self.listen.rsplit_once(':').and_then(|(_, port)| port.parse().ok()).unwrap_or(0)
    }
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    plain.then(|| text.to_owned()).ok_or("give a bare name such as jobs.example.com, with no scheme, port or wildcard")
}

fn client_timeout(text: &str) -> Result<Duration, String> {
    let timeout = humantime::parse_duration(text).map_err(|cause| cause.to_string())?;
    let allowed = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
    allowed.contains(&timeout).then_some(timeout).ok_or_else(|| "use from 1ms to 24h".to_owned())
}
