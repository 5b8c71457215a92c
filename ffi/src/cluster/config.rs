//! Which cluster to join, and how.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use rootmesh_cluster::{Access, Config, Settings};

use crate::arguments::{Text, change, free, give_handle};
use crate::mesh::config::set;
use crate::status::{Failure, rootmesh_status};

const TEXTS: [&str; 10] = [
    "member_name",
    "domain",
    "user",
    "password",
    "token",
    "nkey",
    "credentials_file",
    "ca_file",
    "cert_file",
    "key_file",
];

/// Which cluster to join or connect to, and how.
pub struct rootmesh_cluster_config {
    servers: String,
    name: String,
    settings: Settings,
    texts: BTreeMap<&'static str, String>,
    expected: Vec<String>,
}

impl rootmesh_cluster_config {
    pub(super) fn build(&self) -> Config {
        let mut config = Config::new(&self.servers, &self.name).settings(self.settings.clone());
        if let Some(name) = self.texts.get("member_name") {
            config = config.member_name(name);
        }
        if let Some(domain) = self.texts.get("domain") {
            config = config.domain(domain);
        }
        self.expected.iter().fold(config, Config::expect_handler).access(self.access())
    }

    fn access(&self) -> Access {
        let text = |name: &str| self.texts.get(name).cloned();
        let file = |name: &str| text(name).map(Into::into);
        let mut access = Access::default();
        (access.user, access.password) = (text("user"), text("password"));
        (access.token, access.nkey) = (text("token"), text("nkey"));
        (access.credentials_file, access.ca_file) = (file("credentials_file"), file("ca_file"));
        (access.cert_file, access.key_file) = (file("cert_file"), file("key_file"));
        access
    }
}

/// The cluster called `name`, on the NATS servers whose URLs `servers` lists with commas between them.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_config_new(
    servers: Text,
    name: Text,
    config: Option<&mut MaybeUninit<*mut rootmesh_cluster_config>>,
) -> rootmesh_status {
    give_handle(config, "config", || {
        let (servers, name) = (servers.get("servers")?.to_owned(), name.get("name")?.to_owned());
        let (settings, texts, expected) = Default::default();
        Ok(rootmesh_cluster_config { servers, name, settings, texts, expected })
    })
}

/// Frees a config. The clusters that it has joined go on.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_config_free(config: Option<Box<rootmesh_cluster_config>>) {
    free(config);
}

/// Sets "lease", "ack_wait", "server_timeout", "keep_results", "prefetch", "max_crashes", "replicas", "max_queue_bytes"
/// or "max_result_bytes". Joining checks the value.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_config_set(
    config: Option<&mut rootmesh_cluster_config>,
    name: Text,
    value: u64,
) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, name.get("name")?, value))
}

/// Sets "member_name"; the JetStream "domain"; the credentials "user" and "password", "token", "nkey" (a seed) or
/// "credentials_file"; or the paths of PEM files "ca_file", "cert_file" and "key_file", which make TLS a must.
/// Files are read again for each connection.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_config_set_text(
    config: Option<&mut rootmesh_cluster_config>,
    name: Text,
    value: Text,
) -> rootmesh_status {
    change(config, "config", |config| {
        let name = name.get("name")?;
        let unknown = || Failure::invalid(format!("there is no text named {name:?}; pick one of {}", TEXTS.join(", ")));
        let name = TEXTS.into_iter().find(|known| *known == name).ok_or_else(unknown)?;
        config.texts.insert(name, value.get("value")?.to_owned());
        Ok(())
    })
}

/// Lets jobs for `handler` be queued before any member has offered it. Otherwise they give ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_config_expect_handler(
    config: Option<&mut rootmesh_cluster_config>,
    handler: Text,
) -> rootmesh_status {
    change(config, "config", |config| handler.get("handler").map(|handler| config.expected.push(handler.to_owned())))
}
