//! The load that `benches/sqlite.rs` puts on another queue. The arguments are `QUEUE FILE full|normal IN_FLIGHT`.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

const TIME: Duration = Duration::from_secs(1);

pub struct Arguments {
    #[allow(dead_code)] // A package with one queue has no use for it.
    pub queue: String,
    pub file: String,
    pub syncs: bool,
    pub in_flight: usize,
}

pub static ARGUMENTS: LazyLock<Arguments> = LazyLock::new(|| {
    let [queue, file, sync, in_flight] = std::env::args().skip(1).collect::<Vec<_>>().try_into().unwrap();
    Arguments { queue, file, syncs: sync == "full", in_flight: in_flight.parse().unwrap() }
});

static OUTCOMES: LazyLock<Vec<Notify>> = LazyLock::new(|| (0..ARGUMENTS.in_flight).map(|_| Notify::new()).collect());

pub fn finish(lane: usize) {
    OUTCOMES[lane].notify_one();
}

/// Each lane submits a job and waits for its `finish`, over and over. Prints the microseconds for each job, and exits.
pub async fn measure<F: Future<Output = ()> + Send>(submit: impl Fn(usize) -> F + Clone + Send + 'static) -> ! {
    submit(0).await;
    OUTCOMES[0].notified().await;
    let (start, mut lanes) = (Instant::now(), tokio::task::JoinSet::new());
    for lane in 0..ARGUMENTS.in_flight {
        let submit = submit.clone();
        lanes.spawn(async move {
            let mut jobs = 0;
            while start.elapsed() < TIME {
                submit(lane).await;
                OUTCOMES[lane].notified().await;
                jobs += 1;
            }
            jobs
        });
    }
    let jobs: u32 = lanes.join_all().await.into_iter().sum();
    println!("{}", start.elapsed().as_secs_f64() * 1e6 / f64::from(jobs));
    std::process::exit(0)
}
