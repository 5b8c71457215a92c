//! What cannot work gives an error that names the cause.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use async_nats::ConnectOptions;
use rootmesh_cluster::{Cluster, Config, Error, Join};
use rootmesh_core::{Error as MeshError, JobOptions, Priority, Schedule};

use crate::nats::Nats;
use crate::support::*;

/// A port that is ours, but on which nothing listens.
fn closed_port() -> (tokio::net::TcpSocket, u16) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

#[test]
fn an_unreachable_server_is_named_without_its_password() {
    let (_socket, port) = closed_port();
    let config = config_at(&format!("nats://worker:secret@127.0.0.1:{port}")).server_timeout(LEASE);
    assert!(!format!("{config:?}").contains("secret"));
    let error = Cluster::connect(config).unwrap_err();
    assert_says(&error, &format!("cannot reach a NATS server at 127.0.0.1:{port}"));
    assert!(!format!("{error:?}").contains("secret"));
}

#[test]
fn bad_names_and_settings_are_refused_before_connecting() {
    let (_socket, port) = closed_port();
    let url = format!("127.0.0.1:{port}");
    let refused = |config| match Cluster::connect(config) {
        Err(Error::Mesh(MeshError::BadSetting { name, problem })) if !problem.contains("secret") => name,
        other => panic!("{other:?}"),
    };
    for name in ["", "a.b", "a b", "*", ">", &"x".repeat(65)] {
        assert_eq!(refused(Config::new(&url, name)), "cluster");
    }
    for servers in [String::new(), format!("http://{url}"), format!("nats://worker:secret/x@{url}"), format!("{url},")]
    {
        assert_eq!(refused(config_at(&servers)), "nats");
    }
    assert_eq!(refused(config_at(&url).lease(Duration::ZERO)), "lease");
    assert_eq!(refused(config_at(&url).ack_wait(Duration::MAX)), "ack_wait");
    assert_eq!(refused(config_at(&url).max_crashes(0)), "max_crashes");
    assert_eq!(refused(config_at(&url).expect_handler("x".repeat(81))), "handler");
}

#[test]
fn a_server_that_is_too_old_is_refused() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let info = "INFO {\"version\":\"2.10.26\",\"max_payload\":1048576,\"proto\":1,\"headers\":true}\r\n";
        stream.write_all(info.as_bytes()).unwrap();
        for _ in BufReader::new(&stream).lines().map_while(Result::ok).filter(|line| line == "PING") {
            let _ = (&stream).write_all(format!("PONG\r\n{info}").as_bytes());
        }
    });
    assert_eq!(Cluster::connect(config_at(&address)).unwrap_err(), Error::ServerTooOld { version: "2.10.26".into() });
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_server_without_jetstream_is_refused() {
    assert_eq!(Cluster::connect(config(&Nats::with(""))).unwrap_err(), Error::NoJetStream);
    let nats = Nats::with("jetstream { store_dir: data }\naccounts { A { users [{user: a, password: b}] } }");
    assert_eq!(Cluster::connect(config_at(&nats.url().replace("//", "//a:b@"))).unwrap_err(), Error::NoJetStream);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_server_with_too_little_room_or_too_few_peers_says_so() {
    let nats = Nats::with("jetstream { store_dir: data, max_file_store: 1MB }");
    assert_says(&Cluster::connect(config(&nats)).unwrap_err(), "insufficient storage");
    assert_says(&Cluster::connect(config(&Nats::start()).replicas(3)).unwrap_err(), "replicas");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn credentials_come_from_the_options_or_the_url_and_wrong_ones_are_named() {
    let nats = Nats::with("jetstream { store_dir: data }\nauthorization { user: worker, password: \"s@cret\" }");
    let in_url = |password: &str| config_at(&nats.url().replace("//", &format!("//worker:{password}@")));
    for config in [config(&nats), in_url("wrong-secret")] {
        let error = Cluster::connect(config).unwrap_err();
        assert!(matches!(error, Error::Unauthorized { .. }), "{error}");
        assert!(!format!("{error:?}").contains("secret"), "{error}");
    }
    let options = ConnectOptions::with_user_and_password("worker".into(), "s@cret".into());
    for config in [config(&nats).connect_options(options), in_url("s%40cret")] {
        let cluster = echo().join(config).unwrap();
        assert_eq!(outcome(cluster.submit("echo", "in").unwrap()).unwrap(), b"in");
        assert!(!format!("{cluster:?} {:?}", cluster.status()).contains("cret"));
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn tls_works_with_the_servers_certificate_and_fails_by_name_without() {
    let folder = tempfile::tempdir().unwrap();
    let made = Command::new("openssl")
        .args(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
                .split(' '),
        )
        .args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"])
        .current_dir(&folder)
        .output();
    assert!(made.unwrap().status.success());
    let (cert, key) = (folder.path().join("cert"), folder.path().join("key"));
    let nats =
        Nats::with(&format!("jetstream {{ store_dir: data }}\ntls {{ cert_file: {cert:?}, key_file: {key:?} }}"));
    let error = Cluster::connect(config(&nats)).unwrap_err();
    assert!(matches!(error, Error::Tls { .. }), "{error}");
    let cluster =
        echo().join(config(&nats).connect_options(ConnectOptions::new().add_root_certificates(cert))).unwrap();
    assert_eq!(outcome(cluster.submit("echo", "private").unwrap()).unwrap(), b"private");
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn an_unknown_handler_or_an_option_that_cannot_work_is_refused_by_name() {
    let nats = Nats::start();
    let cluster = member(&nats);
    let unknown = MeshError::UnknownHandler { name: "ecko".into(), known: vec!["echo".into()] };
    assert_eq!(cluster.submit("ecko", "").unwrap_err(), Error::Mesh(unknown));
    let options =
        [("`priority`", JobOptions::new().priority(Priority::High)), ("`attempts`", JobOptions::new().attempts(0))];
    for (name, options) in options {
        assert_says(&cluster.with(options.clone()).submit("echo", "").unwrap_err(), name);
        let schedule = Schedule::every(LEASE).unwrap().options(options);
        assert_says(&echo().schedule("echo", schedule).join(config(&nats)).unwrap_err(), name);
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_full_queue_refuses_new_jobs_and_drops_no_old_one() {
    let nats = Nats::start();
    let cluster = Cluster::connect(config(&nats).max_queue_bytes(4096).expect_handler("echo")).unwrap();
    let answers = cluster.submit_batch("echo", vec![vec![7; 500]; 20]).unwrap();
    let (accepted, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(Result::is_ok);
    assert!(!accepted.is_empty());
    assert!(!refused.is_empty());
    assert!(refused.iter().all(|refusal| matches!(refusal, Err(Error::QueueFull { .. }))));
    let keyed = cluster.with(JobOptions::new().key("again"));
    assert_says(&keyed.submit("echo", vec![7; 500]).unwrap_err(), "queue is full");
    let _member = member(&nats);
    accepted.into_iter().for_each(|ticket| assert_eq!(outcome(ticket.unwrap()).unwrap(), [7; 500]));
    eventually(|| messages_in(&nats, "test_JOBS") == Some(0));
    assert_eq!(outcome(keyed.submit("echo", vec![7; 500]).unwrap()).unwrap(), [7; 500]);
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_batch_for_a_dead_server_tells_the_jobs_that_were_sent_from_the_rest() {
    let mut nats = Nats::start();
    let cluster = Cluster::connect(config(&nats).server_timeout(2 * LEASE).expect_handler("echo")).unwrap();
    cluster.submit("echo", "").unwrap();
    nats.kill();
    let answers = cluster.submit_batch("echo", vec![""; 600]).unwrap();
    let refusals: Vec<Error> = answers.into_iter().map(Result::unwrap_err).collect();
    let (sent, rest) = refusals.split_at(256);
    sent.iter().for_each(|refusal| assert!(matches!(refusal, Error::Unconfirmed { .. }), "{refusal}"));
    rest.iter().for_each(|refusal| assert_says(refusal, "this one was not sent"));
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn jobs_wait_while_the_results_are_full_and_finish_when_there_is_room() {
    let nats = Nats::start();
    let cluster = echo().join(config(&nats).max_result_bytes(4096).keep_results(Duration::from_secs(1))).unwrap();
    for ticket in cluster.submit_batch("echo", vec![vec![7; 1000]; 6]).unwrap() {
        assert_eq!(outcome(ticket.unwrap()).unwrap(), [7; 1000]);
    }
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn the_largest_payload_passes_and_a_larger_payload_or_result_is_named() {
    let nats = Nats::start();
    let cluster =
        echo().handler("grow", |_| Ok(vec![0; 2 << 20])).join(config(&nats).ack_wait(NEVER).lease(NEVER)).unwrap();
    let Err(Error::PayloadTooLarge { bytes: 1_048_576, limit }) = cluster.submit("echo", vec![1; 1 << 20]) else {
        panic!()
    };
    let refusal = cluster.submit("echo", vec![1; limit + 1]).unwrap_err();
    assert!(matches!(refusal, Error::PayloadTooLarge { bytes, .. } if bytes == limit + 1), "{refusal}");
    let ticket = cluster.submit("echo", vec![1; limit]).unwrap();
    let id = ticket.id();
    assert!(outcome(ticket).unwrap() == vec![1; limit]);
    assert!(outcome(cluster.collect(id).unwrap()).unwrap() == vec![1; limit]);
    assert_says(
        &outcome(cluster.submit("grow", "").unwrap()).unwrap_err(),
        "result of 2097152 bytes is past the limit",
    );
}

#[test]
#[ignore = "left out: it needs a NATS server; run .ci/checks/cluster.sh"]
fn a_stream_of_our_name_that_would_drop_jobs_is_refused() {
    let nats = Nats::start();
    let stream = r#"{"name":"test_JOBS","subjects":["test.job.>"],"retention":"workqueue","discard":"old"}"#;
    request(&nats, "$JS.API.STREAM.CREATE.test_JOBS", stream);
    assert_says(&Cluster::connect(config(&nats)).unwrap_err(), "`discard`");
}
