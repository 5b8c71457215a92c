//! The cluster beside a bare async-nats loop, and four processes beside one. It starts `$NATS_SERVER` on loopback.

#[allow(dead_code)] // Only the tests restart servers.
#[path = "../../cluster/tests/servers/nats.rs"]
mod nats;

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt};
use nats::Nats;
use rootmesh_cluster::async_nats::jetstream::message::PublishMessage;
use rootmesh_cluster::async_nats::jetstream::{self, consumer, stream};
use rootmesh_cluster::{Cluster, Config, Join, async_nats};
use rootmesh_core::Mesh;
use rootmesh_tests::bench::{Comparison, nanoseconds_per};

const PAYLOAD: [u8; 256] = [7; 256];
const PUBLISH_BATCH: usize = 256;
const WORKERS: usize = 2;
const SLEEPERS: usize = 8;

fn microseconds_per_job(cluster: &Cluster, handler: &str, jobs: usize) -> f64 {
    let work = || {
        for ticket in cluster.submit_batch(handler, vec![PAYLOAD; jobs]).unwrap() {
            assert_eq!(ticket.unwrap().wait().unwrap(), PAYLOAD);
        }
    };
    nanoseconds_per(jobs, work) / 1000.0
}

/// Holds `window` jobs at most.
fn ours(jobs: usize, window: usize) -> f64 {
    let nats = Nats::start();
    let builder = Mesh::builder().workers(WORKERS).handler("echo", |job| Ok(job.payload().to_vec()));
    let cluster = builder.join(Config::new(nats.url(), "bench").prefetch(window - WORKERS)).unwrap();
    microseconds_per_job(&cluster, "echo", jobs)
}

/// Publishes, pulls `window` jobs at a time, stores each result if it is the first, and acknowledges. It runs no
/// handler, and its submitter gets the results only if it `hears`.
fn bare(jobs: usize, window: usize, hears: bool) -> f64 {
    let nats = Nats::start();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (context, queue, results) = runtime.block_on(async {
        let context = jetstream::new(async_nats::connect(nats.url()).await.unwrap());
        let config = |name: &str, retention| stream::Config {
            name: name.into(),
            subjects: vec![format!("{name}.>")],
            retention,
            discard: stream::DiscardPolicy::New,
            max_bytes: 1 << 30,
            ..Default::default()
        };
        let republish = hears.then(|| stream::Republish {
            source: "res.>".into(),
            destination: "done.>".into(),
            headers_only: false,
        });
        context
            .create_stream(stream::Config { republish, ..config("res", stream::RetentionPolicy::Limits) })
            .await
            .unwrap();
        let results = context.client().subscribe("done.>").await.unwrap();
        let stream = context.create_stream(config("job", stream::RetentionPolicy::WorkQueue)).await.unwrap();
        let (durable_name, filter_subject) = (Some("echo".to_owned()), "job.echo".to_owned());
        let queue =
            stream.create_consumer(consumer::pull::Config { durable_name, filter_subject, ..Default::default() });
        (context, queue.await.unwrap(), results)
    });
    let publish = async |subject: String, message| context.send_publish(subject, message).await?.await;
    let submit = futures_util::stream::iter(0..jobs)
        .map(|id| {
            publish("job.echo".into(), PublishMessage::build().payload(PAYLOAD[..].into()).message_id(id.to_string()))
        })
        .buffered(PUBLISH_BATCH)
        .for_each(async |stored| drop(stored.unwrap()));
    let serve = async {
        let mut done = 0;
        while done < jobs {
            let pull = queue.batch().max_messages(window.min(jobs - done)).expires(Duration::from_secs(5));
            let batch: Vec<_> = pull.messages().await.unwrap().try_collect().await.unwrap();
            let finish = batch.iter().zip(done..).map(async |(job, id)| {
                let result = PublishMessage::build().payload(job.payload.clone()).expected_last_subject_sequence(0);
                publish(format!("res.bench.{id}"), result).await?;
                job.ack().await
            });
            done += try_join_all(finish).await.unwrap().len();
        }
    };
    let hear = results.take(if hears { jobs } else { 0 }).count();
    nanoseconds_per(jobs, || runtime.block_on(async { _ = futures_util::future::join3(submit, serve, hear).await }))
        / 1000.0
}

/// A member in a process of its own, until its input ends.
fn sleeper(url: &str) {
    let builder = Mesh::builder().workers(SLEEPERS).handler("sleep", |job| {
        std::thread::sleep(Duration::from_millis(20));
        Ok(job.payload().to_vec())
    });
    let _cluster = builder.join(Config::new(url, "bench")).unwrap();
    println!("joined");
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

fn sleeping(processes: usize) -> f64 {
    let nats = Nats::start();
    let start = |_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child =
            command.env("SLEEP_AT", nats.url()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        child
    };
    let members: Vec<Child> = (0..processes).map(start).collect();
    let cluster = Cluster::connect(Config::new(nats.url(), "bench")).unwrap();
    let cost = microseconds_per_job(&cluster, "sleep", 50 * SLEEPERS * processes);
    members.into_iter().for_each(|mut member| assert!(member.wait().unwrap().success()));
    cost
}

fn main() {
    if let Ok(url) = std::env::var("SLEEP_AT") {
        return sleeper(&url);
    }
    for (jobs, window) in [(10_000, 256), (3_000, WORKERS)] {
        Comparison::new(format!("throughput: {jobs} jobs of 256 bytes, {window} held at a time"), "µs/job")
            .with("rootmesh-cluster", move || ours(jobs, window))
            .with("bare async-nats", move || bare(jobs, window, false))
            .with("bare, with results sent back", move || bare(jobs, window, true))
            .run(5);
    }
    Comparison::new(format!("scaling: jobs that sleep 20 ms, {SLEEPERS} workers in each process"), "µs/job")
        .with("four processes", || sleeping(4))
        .with("one process", || sleeping(1))
        .run(3);
}
