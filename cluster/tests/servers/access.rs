//! Getting in: a server that is late, TLS, credentials files and permissions.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use nkeys::KeyPair;
use rootmesh_cluster::{Access, Cluster, Config, Error, Join};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::log;
use crate::nats::Nats;
use crate::support::*;

const JETSTREAM: &str = "jetstream { store_dir: data }";

#[track_caller]
fn assert_works(cluster: &Cluster) {
    assert_eq!(outcome(cluster.submit("echo", "in").unwrap()).unwrap(), b"in");
}

/// The authorities `ca` and `stranger`, and from `ca` the certificates `good` for 127.0.0.1 and `misnamed`.
struct Certificates(TempDir);

impl Certificates {
    fn new() -> Certificates {
        let folder = TempDir::new().unwrap();
        let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=";
        for (name, more) in [
            ("ca", "-addext basicConstraints=CA:TRUE -addext subjectAltName=IP:127.0.0.1".to_owned()),
            ("stranger", String::new()),
            ("good", format!("{signed}IP:127.0.0.1")),
            ("misnamed", format!("{signed}DNS:nats.example")),
        ] {
            let key = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
            let words = format!("{key} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}");
            let made = Command::new("openssl").args(words.split_whitespace()).current_dir(&folder).output().unwrap();
            assert!(made.status.success(), "{made:?}");
        }
        Certificates(folder)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn block(&self, name: &str, more: &str) -> String {
        let [cert, key, ca] = [&format!("{name}.pem"), &format!("{name}.key"), "ca.pem"].map(|file| self.file(file));
        format!("tls {{ cert_file: {cert:?}, key_file: {key:?}, ca_file: {ca:?}\n{more} }}")
    }

    fn server(&self, name: &str, more: &str) -> Nats {
        Nats::with(&format!("{JETSTREAM}\n{}", self.block(name, more)))
    }

    fn config(&self, nats: &Nats, authority: &str, own: Option<(&str, &str)>) -> Config {
        let mut access = Access::default();
        access.ca_file = Some(self.file(authority));
        (access.cert_file, access.key_file) = own.map(|(cert, key)| (self.file(cert), self.file(key))).unzip();
        config(nats).access(access)
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn joining_waits_for_a_server_that_is_late() {
    log::listen();
    let mut nats = Nats::start();
    nats.kill();
    let config = config(&nats).server_timeout(PATIENCE);
    let joining = std::thread::spawn(|| echo().join(config));
    log::await_line(&[&format!("cannot reach a NATS server at 127.0.0.1:{}", nats.port)]);
    nats.restart();
    assert_works(&joining.join().unwrap().unwrap());
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn tls_works_after_the_greeting_and_before_it_and_with_a_client_certificate() {
    let certificates = Certificates::new();
    for form in ["", "handshake_first: true", "verify: true"] {
        let nats = certificates.server("good", form);
        assert_works(&echo().join(certificates.config(&nats, "ca.pem", Some(("good.pem", "good.key")))).unwrap());
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn tls_that_fails_names_the_cause_in_words() {
    let certificates = Certificates::new();
    for (server, authority, own, words) in [
        (Some(("good", "")), "stranger.pem", None, "no trusted authority"),
        (Some(("good", "handshake_first: true")), "stranger.pem", None, "no trusted authority"),
        (Some(("ca", "")), "ca.pem", None, "CA:FALSE"),
        (Some(("misnamed", "")), "ca.pem", None, "nats.example"),
        (Some(("good", "verify: true")), "ca.pem", None, "asks for"),
        (Some(("good", "")), "ca.pem", Some(("good.pem", "ca.key")), "no pair"),
        (Some(("good", "")), "ca.pem", Some(("good.pem", "good.pem")), "no private key"),
        (None, "ca.pem", None, "does not offer TLS"),
    ] {
        let nats = server.map_or_else(Nats::start, |(name, more)| certificates.server(name, more));
        let error = Cluster::connect(certificates.config(&nats, authority, own)).unwrap_err();
        assert!(matches!(error, Error::Tls { .. }), "{error}");
        assert_says(&error, words);
        assert!(!error.to_string().contains("()"), "{error}");
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn over_tls_a_member_moves_to_a_server_that_was_announced_or_says_why_not() {
    let certificates = Certificates::new();
    let join = |trio: &[Nats]| echo().join(certificates.config(&trio[0], "ca.pem", None));
    let (member, mut trio) = on_a_trio(&certificates.block("good", ""), join);
    let announces_over_tls = !["Version:  2.10.", "Version:  2.11."].iter().any(|old| trio[0].log().contains(old));
    trio[0].kill();
    if announces_over_tls {
        assert_works(&member);
    } else {
        eventually(|| member.status().problem.is_none_or(|problem| problem.contains("list the URL of every server")));
    }
}

/// A NATS operator with one account that has JetStream.
struct Operator {
    key: KeyPair,
    account: KeyPair,
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, nats: Value, expires: u64) -> String {
    let encode = |value: Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    let claims = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "exp": expires, "nats": nats });
    let signed = format!("{}.{}", encode(json!({ "typ": "JWT", "alg": "ed25519-nkey" })), encode(claims));
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

impl Operator {
    fn server(&self) -> Nats {
        let operator = jwt(&self.key, &self.key, json!({ "type": "operator", "version": 2 }), 0);
        let account = |key: &KeyPair, disk: i64| {
            let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "disk_storage": disk });
            let token = jwt(&self.key, key, json!({ "type": "account", "version": 2, "limits": limits }), 0);
            format!("{}: {token:?}", key.public_key())
        };
        let system = KeyPair::new_account();
        let accounts = format!("{}\n{}", account(&self.account, -1), account(&system, 0));
        let trust = format!("operator: {operator:?}\nsystem_account: {}", system.public_key());
        Nats::with(&format!("{JETSTREAM}\n{trust}\nresolver: MEMORY\nresolver_preload {{\n{accounts}\n}}"))
    }

    /// For a new user, until `expires` seconds after 1970, or for ever if that is 0.
    fn write_credentials(&self, path: &Path, expires: u64) {
        let (user, claims) =
            (KeyPair::new_user(), json!({ "type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1 }));
        let block = |name, value| format!("-----BEGIN {name}-----\n{value}\n------END {name}------\n\n");
        let token = block("NATS USER JWT", jwt(&self.account, &user, claims, expires));
        std::fs::write(path, token + &block("USER NKEY SEED", user.seed().unwrap())).unwrap();
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn expired_credentials_are_reported_and_their_renewed_file_is_read() {
    let (operator, folder) =
        (Operator { key: KeyPair::new_operator(), account: KeyPair::new_account() }, TempDir::new());
    let (nats, path) = (operator.server(), folder.as_ref().unwrap().path().join("user.creds"));
    let join = |expires| {
        operator.write_credentials(&path, expires);
        let mut access = Access::default();
        access.credentials_file = Some(path.clone());
        echo().join(config(&nats).access(access))
    };
    assert!(matches!(join(1), Err(Error::Unauthorized { .. })));
    let member = (2..10).find_map(|seconds| join(UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds).ok()).unwrap();
    await_problem(&member, "expired");
    operator.write_credentials(&path, 0);
    assert_works(&member);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_denied_subject_is_named_at_the_start_on_submitting_and_in_the_status() {
    let denied = ["$JS.API.>", "test.job.>", "$JS.ACK.>", "test.res.>"];
    let user = |subject: &str| json!({ "user": subject.replace(['$', '>'], ""), "password": "p", "permissions": { "publish": { "deny": subject } } });
    let nats = Nats::with(&format!("{JETSTREAM}\nauthorization {{ users: {} }}", Value::from_iter(denied.map(user))));
    let join =
        |user: &str| echo().join(config_at(&nats.url().replace("//", &format!("//{user}:p@"))).server_timeout(NEVER));
    assert_says(&join("JS.API.").unwrap_err(), "Permissions Violation for Publish to \"$JS.API.");
    assert_says(&join("test.job.").unwrap().submit("echo", "").unwrap_err(), "Publish to \"test.job.echo.");
    for (user, subject) in [("JS.ACK.", "Publish to \"$JS.ACK."), ("test.res.", "Publish to \"test.res.")] {
        let member = join(user).unwrap();
        let _ticket = member.submit("echo", "").unwrap();
        await_problem(&member, subject);
    }
}

fn hub() -> (Nats, String) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let hub = Nats::with(&format!(
        "jetstream {{ store_dir: data, domain: hub }}\nleafnodes {{ listen: \"127.0.0.1:{port}\" }}"
    ));
    (hub, format!("server_name: edge\nleafnodes {{ remotes: [{{ url: \"nats://127.0.0.1:{port}\" }}] }}"))
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_leaf_node_serves_from_its_own_lone_jetstream_or_from_its_hubs_domain() {
    for (own, domain) in [(true, None), (true, Some("hub")), (false, Some("hub"))] {
        let (hub, link) = hub();
        let leaf =
            Nats::with(&format!("{link}\n{}", if own { "jetstream { store_dir: data, domain: edge }" } else { "" }));
        let member = echo().join(domain.into_iter().fold(config(&leaf), Config::domain)).unwrap();
        assert_works(&member);
        eventually(|| member.status().leader.is_some() && member.status().problem.is_none());
        assert_eq!(messages_in(&hub, "test_JOBS").is_some(), domain.is_some());
    }
}
