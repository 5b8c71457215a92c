//! The flags that make the server a member of a cluster.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use rootmesh_cluster::{Access, Config, Error, Nats};
use rootmesh_core::Error as MeshError;

use super::guard::NATS_URL;

const DEFAULT_NAME: &str = "rootmesh";
const FILE_FLAGS: [(&str, &str); 4] = [
    ("credentials_file", "--nats-credentials"),
    ("ca_file", "--nats-ca"),
    ("cert_file", "--nats-cert"),
    ("key_file", "--nats-key"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
#[command(group = clap::ArgGroup::new("joins").args(["nats", "cluster"]).multiple(true))]
pub struct ClusterOptions {
    /// Share jobs with other processes through these NATS servers, with commas between them
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// The cluster to join [default: rootmesh]
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE", requires = "joins")]
    nats_credentials: Option<PathBuf>,
    /// The authority that signed the servers' certificates, in PEM. It makes TLS a must
    #[arg(long, value_name = "FILE", requires = "joins")]
    nats_ca: Option<PathBuf>,
    /// This client's certificate, in PEM. It makes TLS a must
    #[arg(long, value_name = "FILE", requires_all = ["joins", "nats_key"])]
    nats_cert: Option<PathBuf>,
    /// The private key of that certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

impl ClusterOptions {
    /// The cluster to join, if the flags name one. `settings` is the `cluster` table of the settings file.
    pub fn read(&self, settings: toml::Table) -> anyhow::Result<Option<Nats>> {
        let settings = settings.try_into().context("in the table `cluster`")?;
        let servers = match (&self.nats, &self.cluster) {
            (None, None) => return Ok(None),
            (Some(servers), _) => servers.clone(),
            (None, Some(_)) => env::var(NATS_URL).ok().context(format!("--cluster needs --nats URL, or {NATS_URL}"))?,
        };
        let config = Config::new(servers, self.cluster.as_deref().unwrap_or(DEFAULT_NAME)).settings(settings);
        let host = gethostname::gethostname().to_string_lossy().into_owned();
        let mut access = Access::default();
        (access.credentials_file, access.ca_file) = (self.nats_credentials.clone(), self.nats_ca.clone());
        (access.cert_file, access.key_file) = (self.nats_cert.clone(), self.nats_key.clone());
        Ok(Some(Nats::new(config.member_name(host).access(access))))
    }
}

/// Names the flags for what the library knows by other names.
pub fn with_flags(error: MeshError) -> anyhow::Error {
    let flag_of = |name| FILE_FLAGS.iter().find(|(setting, _)| *setting == name).map(|(_, flag)| flag);
    let error = Error::from(error);
    match &error {
        Error::Tls { .. } => anyhow!("{error} (the flags for TLS are --nats-ca, --nats-cert and --nats-key)"),
        Error::Mesh(MeshError::BadSetting { name, problem }) => match flag_of(*name) {
            Some(flag) => anyhow!("{flag}: {problem}"),
            None => error.into(),
        },
        _ => error.into(),
    }
}
