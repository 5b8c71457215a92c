//! Writes a mesh's figures in the Prometheus text format, version 0.0.4.

use super::cluster::{ClusterStatus, Member};
use super::counters::{Outcome, Outcomes};
use super::snapshot::{Role, Snapshot};

#[derive(Default)]
struct Text(String);

impl Text {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.0 += &format!("# HELP rootmesh_{name} {help}\n# TYPE rootmesh_{name} {kind}\n");
    }

    fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: impl ToString) {
        let escape = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels: Vec<String> = labels.iter().map(|(label, text)| format!("{label}=\"{}\"", escape(text))).collect();
        let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        self.0 += &format!("rootmesh_{name}{labels} {}\n", value.to_string());
    }

    fn single(&mut self, name: &str, kind: &str, help: &str, value: impl ToString) {
        self.family(name, kind, help);
        self.sample(name, &[], value);
    }
}

pub(crate) fn prometheus_text(
    snapshot: &Snapshot,
    handlers: &[(&str, &Outcomes)],
    gauges: &[(&str, &str, u64)],
) -> String {
    let mut text = Text::default();
    text.single("jobs_submitted_total", "counter", "Jobs accepted.", snapshot.counters.submitted);
    text.family("jobs_total", "counter", "Finished jobs, by handler and outcome.");
    for (handler, outcomes) in handlers {
        for (outcome, label) in Outcome::LABELLED {
            text.sample("jobs_total", &[("handler", handler), ("outcome", label)], outcomes.of(outcome));
        }
    }
    text.family("job_latency_seconds", "histogram", "Time from a job's acceptance to its outcome.");
    for (handler, outcomes) in handlers {
        let bounds = Outcomes::BUCKETS.iter().map(f64::to_string).chain(["+Inf".to_owned()]);
        let mut so_far = 0;
        for (bound, count) in bounds.zip(&outcomes.latencies) {
            so_far += count.get();
            text.sample("job_latency_seconds_bucket", &[("handler", handler), ("le", &bound)], so_far);
        }
        text.sample("job_latency_seconds_sum", &[("handler", handler)], outcomes.total_nanoseconds.get() as f64 / 1e9);
        text.sample("job_latency_seconds_count", &[("handler", handler)], so_far);
    }
    let running: u64 = snapshot.nodes.iter().map(|node| node.running as u64).sum();
    let held = snapshot.cluster.iter().flat_map(|cluster| &cluster.members).map(|member| member.jobs as u64).sum();
    let stored = snapshot.backlog.values().sum::<u64>().saturating_sub(running.max(held));
    let waiting = snapshot.unfinished.saturating_sub(running).max(stored);
    text.single("queue_depth", "gauge", "Accepted jobs that are waiting to run, here or in the store.", waiting);
    text.single("jobs_running", "gauge", "Jobs that workers are running.", running);
    text.family("backlog", "gauge", "Unfinished jobs, by handler. With a store, those of all its processes.");
    for (handler, jobs) in &snapshot.backlog {
        text.sample("backlog", &[("handler", handler)], jobs);
    }
    text.family("oldest_job_age_seconds", "gauge", "The age of a handler's first waiting job, or 0 if none waits.");
    for (handler, figures) in &snapshot.by_handler {
        let age = figures.oldest_age.unwrap_or_default();
        text.sample("oldest_job_age_seconds", &[("handler", handler)], age.as_secs_f64());
    }
    text.family("paused", "gauge", "1 while a handler is paused.");
    for (handler, figures) in &snapshot.by_handler {
        text.sample("paused", &[("handler", handler)], u8::from(figures.paused));
    }
    text.family("nodes", "gauge", "Live nodes, by role.");
    let roles = [(Role::Root, "root"), (Role::Leaf, "leaf"), (Role::Joining, "joining"), (Role::Leaving, "leaving")];
    for (role, label) in roles {
        text.sample("nodes", &[("role", label)], snapshot.nodes.iter().filter(|node| node.role == role).count());
    }
    text.single("epoch", "gauge", "The epoch of the current term or election.", snapshot.epoch);
    text.single("has_leader", "gauge", "1 while a root leads.", u8::from(snapshot.leader.is_some()));
    for (name, help, value) in snapshot.counters.described() {
        text.single(&format!("{name}_total"), "counter", help, value);
    }
    gauges.iter().for_each(|(name, help, value)| text.single(name, "gauge", help, value));
    snapshot.cluster.iter().for_each(|cluster| write_cluster(&mut text, cluster));
    text.0
}

fn write_cluster(text: &mut Text, cluster: &ClusterStatus) {
    text.single(
        "cluster_connected",
        "gauge",
        "1 while this member is connected to its store.",
        u8::from(cluster.connected),
    );
    text.single(
        "cluster_healthy",
        "gauge",
        "1 while the cluster could run a job.",
        u8::from(cluster.problem.is_none()),
    );
    text.single("cluster_members", "gauge", "Live members.", cluster.members.len());
    let mut for_each_member = |name, help, value: fn(&Member) -> usize| {
        text.family(name, "gauge", help);
        cluster.members.iter().for_each(|member| text.sample(name, &[("member", &member.id)], value(member)));
    };
    for_each_member("cluster_member_workers", "Jobs that a member can run at once.", |member| member.workers);
    for_each_member("cluster_member_jobs", "The cluster's jobs that a member holds.", |member| member.jobs);
    text.family("cluster_leader", "gauge", "1 for the member that leads.");
    cluster.leader.iter().for_each(|leader| text.sample("cluster_leader", &[("member", leader)], 1));
    let leads = cluster.leader.is_some() && cluster.leader == cluster.member;
    text.single("cluster_is_leader", "gauge", "1 while this member leads.", u8::from(leads));
    text.single("cluster_epoch", "gauge", "The epoch of the cluster's latest term.", cluster.epoch);
    text.single("cluster_set_aside_total", "counter", "Jobs that this member could not read.", cluster.set_aside);
}
