//! The settings of a mesh, and the shape that they give it.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, Serialize};

use super::error::Error;

/// The most nodes that a mesh can have.
pub const MAX_NODES: usize = 4096;
/// The most workers that a mesh can start with.
pub const MAX_WORKERS: usize = 16_384;
/// The `shutdown_timeout` of a host that has set none: a century.
pub(crate) const UNLIMITED: Duration = Duration::from_secs(100 * 31_557_600);

/// Everything about a mesh that is plain data, as a file would hold it. Durations are written like `"50ms"`, and
/// sizes as numbers of bytes or like `"64 MiB"`.
///
/// [`Builder::settings`](crate::Builder::settings) takes it whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Jobs that run at once, in all. The mesh picks a shape for it, and keeps that many when it loses nodes.
    /// Default: one for each core.
    pub workers: Option<usize>,
    /// Nodes to start with, roots included.
    pub nodes: Option<usize>,
    /// Worker threads of each node.
    pub workers_per_node: Option<usize>,
    /// Roots to keep. Default: 2, or 1 in a mesh of two nodes.
    pub min_roots: Option<usize>,
    /// Leaves that saturate a root. Default: 8, or more if `workers` needs it.
    pub max_children: Option<usize>,
    /// Whether an idle leaf takes pending jobs from a busy one. Default: true.
    pub work_stealing: bool,
    /// How long after a death the submitting side sends again the jobs that no root has reassigned. Default: 50 ms.
    #[serde(with = "humantime_serde")]
    pub resend_after: Duration,
    /// Unfinished jobs that fill the mesh. Default: 65,536.
    pub max_jobs: usize,
    /// Bytes in unfinished jobs' payloads that fill the mesh. Default: 1 GiB.
    #[serde(deserialize_with = "size")]
    pub max_bytes: usize,
    /// Bytes in one payload or result. Default: 64 MiB.
    #[serde(deserialize_with = "size")]
    pub max_payload: usize,
    /// Bytes of stack for each worker and leader task. Default: 8 MiB.
    #[serde(deserialize_with = "size")]
    pub stack_size: usize,
    /// How long a job may ignore its cancellation before its worker is abandoned and replaced. Default: 250 ms.
    #[serde(with = "humantime_serde")]
    pub abandon_after: Duration,
    /// Abandoned workers that may exist at once. Past it, a stuck worker is replaced only once one has ended. Default: 64.
    pub max_abandoned: usize,
    /// Crashes of one node within `restart_window` that its supervisor mends before it gives up. Default: 100.
    pub max_restarts: usize,
    /// See `max_restarts`. Default: 1 s.
    #[serde(with = "humantime_serde")]
    pub restart_window: Duration,
    /// How long an election may take before it is reported as failed. Default: 5 s.
    #[serde(with = "humantime_serde")]
    pub election_timeout: Duration,
    /// How long [`Mesh::shutdown`](crate::Mesh::shutdown), or dropping the mesh, lets jobs finish. By default it
    /// waits for every job that is running or ready, however long that takes.
    #[serde(with = "humantime_serde")]
    pub shutdown_timeout: Duration,
    /// How long after a job's outcome its key still gives that job. Default: 5 minutes.
    #[serde(with = "humantime_serde")]
    pub keep_keys: Duration,
    /// Bytes of keys and their outcomes to keep. Past it the oldest results go, but no key before its time: once keys
    /// alone fill it, new ones are refused. Default: 256 MiB.
    #[serde(deserialize_with = "size")]
    pub max_key_bytes: usize,
    /// How long a failed job is kept, to be looked at and [retried](crate::Mesh::retry). Default: 7 days.
    #[serde(with = "humantime_serde")]
    pub keep_failed: Duration,
    /// Bytes of failed jobs to keep. Past it, the oldest go early. In memory each counts 4 KiB at least. Default: 64 MiB.
    #[serde(deserialize_with = "size")]
    pub max_failed_bytes: usize,
    /// Whether to time jobs from the start. Otherwise timing begins with the first
    /// [`Mesh::metrics`](crate::Mesh::metrics). Default: false.
    pub measure_latency: bool,
    /// Bytes of the [trace](crate::Builder::trace), from 1 MiB. Past it, the older half goes. Default: 64 MiB.
    #[serde(deserialize_with = "size")]
    pub max_trace_bytes: usize,
}

fn size<'de, D: Deserializer<'de>>(written: D) -> Result<usize, D::Error> {
    ByteSize::deserialize(written).map(|size| size.as_u64().try_into().unwrap_or(usize::MAX))
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            workers: None,
            nodes: None,
            workers_per_node: None,
            min_roots: None,
            max_children: None,
            work_stealing: true,
            resend_after: Duration::from_millis(50),
            max_jobs: 65_536,
            max_bytes: 1 << 30,
            max_payload: 64 << 20,
            stack_size: 8 << 20,
            abandon_after: Duration::from_millis(250),
            max_abandoned: 64,
            max_restarts: 100,
            restart_window: Duration::from_secs(1),
            election_timeout: Duration::from_secs(5),
            shutdown_timeout: UNLIMITED,
            keep_keys: Duration::from_secs(300),
            max_key_bytes: 256 << 20,
            keep_failed: Duration::from_secs(7 * 24 * 3600),
            max_failed_bytes: 64 << 20,
            measure_latency: false,
            max_trace_bytes: 64 << 20,
        }
    }
}

/// The numbers that shape a mesh, with every default filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub nodes: usize,
    pub workers_per_node: usize,
    pub min_roots: usize,
    pub max_children: usize,
    /// The workers to keep whatever nodes are lost. `None` if the host has fixed them for each node instead.
    pub workers: Option<usize>,
}

impl Layout {
    /// The workers that its nodes start with, those of the roots included.
    pub fn all_workers(&self) -> usize {
        self.nodes * self.workers_per_node
    }
}

impl Settings {
    /// Checks every setting, and works out the layout.
    pub(crate) fn layout(&self) -> Result<Layout, Error> {
        self.check_ranges()?;
        let layout = match (self.nodes, self.workers) {
            (Some(_), Some(_)) => {
                return Err(Error::setting(
                    "workers",
                    "it picks the number of nodes; with `nodes`, set `workers_per_node`",
                ));
            }
            (Some(nodes), None) => self.layout_of_nodes(nodes),
            (None, Some(workers)) => self.layout_of_workers(workers)?,
            (None, None) => self.layout_of_workers(cores().next_multiple_of(self.workers_per_node.unwrap_or(1)))?,
        };
        let Layout { nodes, min_roots, workers_per_node, .. } = layout;
        if nodes <= min_roots {
            let problem = format!("{nodes} with `min_roots` {min_roots} leaves no leaf to run jobs");
            return Err(Error::setting("nodes", format!("{problem}; use at least {} nodes", min_roots + 1)));
        }
        in_range("nodes", Some(nodes), 2, MAX_NODES)?;
        in_range("workers", Some((nodes - min_roots) * workers_per_node), 1, MAX_WORKERS)?;
        Ok(layout)
    }

    fn check_ranges(&self) -> Result<(), Error> {
        in_range("workers", self.workers, 1, MAX_WORKERS)?;
        in_range("workers_per_node", self.workers_per_node, 1, MAX_WORKERS)?;
        in_range("nodes", self.nodes, 0, MAX_NODES)?;
        in_range("min_roots", self.min_roots, 1, MAX_NODES - 1)?;
        in_range("max_children", self.max_children, 1, usize::MAX)?;
        in_range("max_jobs", Some(self.max_jobs), 1, usize::MAX)?;
        in_range("max_bytes", Some(self.max_bytes), 1, usize::MAX)?;
        in_range("max_payload", Some(self.max_payload), 0, u32::MAX as usize)?;
        in_range("max_trace_bytes", Some(self.max_trace_bytes), 1 << 20, usize::MAX)?;
        in_range("stack_size", Some(self.stack_size), 64 << 10, isize::MAX as usize)
    }

    fn layout_of_nodes(&self, nodes: usize) -> Layout {
        let min_roots = self.min_roots.unwrap_or(if nodes > 2 { 2 } else { 1 });
        let workers_per_node =
            self.workers_per_node.unwrap_or(cores().div_ceil(nodes.saturating_sub(min_roots).max(1)));
        let workers = self.workers_per_node.is_none().then_some(nodes.saturating_sub(min_roots) * workers_per_node);
        Layout { nodes, workers_per_node, min_roots, max_children: self.max_children.unwrap_or(8), workers }
    }

    /// As few leaves as share the workers evenly, but two if possible, so that one can die.
    fn layout_of_workers(&self, workers: usize) -> Result<Layout, Error> {
        let even_share = (1..=workers / 2).rev().find(|&share| workers.is_multiple_of(share)).unwrap_or(1);
        let workers_per_node = self.workers_per_node.unwrap_or(even_share);
        if !workers.is_multiple_of(workers_per_node) {
            let problem = format!("{workers} is no multiple of `workers_per_node` {workers_per_node}; set only one");
            return Err(Error::setting("workers", problem));
        }
        let (leaves, min_roots) = (workers / workers_per_node, self.min_roots.unwrap_or(2));
        let max_children = self.max_children.unwrap_or(leaves.div_ceil(min_roots).max(8));
        let roots = min_roots.max(leaves.div_ceil(max_children));
        Ok(Layout { nodes: roots + leaves, workers_per_node, min_roots, max_children, workers: Some(workers) })
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

pub(crate) fn in_range(name: &'static str, value: Option<usize>, least: usize, most: usize) -> Result<(), Error> {
    match value {
        Some(value) if value < least => Err(Error::setting(name, format!("it is {value}; use at least {least}"))),
        Some(value) if value > most => Err(Error::setting(name, format!("{value} is past the limit of {most}"))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_sizes_can_be_written_as_the_manual_gives_them() {
        let written = r#"{"max_bytes": "1 GiB", "max_payload": "64 MiB", "stack_size": "8MiB", "max_key_bytes": "256 MiB",
                          "max_failed_bytes": "64 mib", "max_trace_bytes": "64 MiB"}"#;
        assert_eq!(serde_json::from_str::<Settings>(written).unwrap(), Settings::default());
    }
}
