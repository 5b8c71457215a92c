//! Makes spans of events: one for each attempt, each job's way, and each term.
//!
//! A span is written when it ends, so that the file can lose any part and still have no end without its beginning.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use serde_json::json;

use super::file::TraceFile;
use super::records::{self, Mark, Track};
use crate::mesh::error::JobError;
use crate::mesh::ids::{JobUid, NodeId};
use crate::mesh::observe::counters::Outcome;
use crate::mesh::observe::events::Event;
use crate::mesh::observe::job_events::{JobEvent, JobStep};

/// A longer way is written in parts.
const MOST_STEPS: usize = 64;
const UNFINISHED: &str = "unfinished";

/// The arguments of a span.
#[derive(Clone, Serialize)]
struct About {
    /// As text, since a store's ids do not fit a viewer's numbers.
    job: String,
    uid: JobUid,
    #[serde(skip)]
    handler: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempt: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<NodeId>,
    outcome: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl About {
    fn of(event: &JobEvent) -> About {
        let (job, handler) = (event.job.to_string(), Arc::clone(&event.handler));
        About { job, uid: event.uid, handler, attempt: None, node: None, outcome: None, error: None }
    }

    fn conclude(&mut self, error: Option<&JobError>) {
        self.outcome = Some(error.map_or(Outcome::Succeeded, Outcome::of).label());
        self.error = error.map(JobError::to_string);
    }
}

struct Way {
    about: About,
    is_stored: bool,
    steps: Vec<(Instant, String)>,
}

struct Attempt {
    about: About,
    began: Instant,
    node: NodeId,
    /// None once a future has it.
    worker: Option<u64>,
}

pub(super) struct Timeline {
    pub file: TraceFile,
    began: Instant,
    ways: HashMap<JobUid, Way>,
    /// A job has several if one runs on after its node's death or its time-out. The latest is last.
    attempts: HashMap<JobUid, Vec<Attempt>>,
    /// When the term began, and its name.
    term: Option<(Instant, String)>,
    spans: u64,
}

impl Timeline {
    pub fn new(file: TraceFile) -> Timeline {
        Timeline { file, began: Instant::now(), ways: HashMap::new(), attempts: HashMap::new(), term: None, spans: 0 }
    }

    pub fn handle_event(&mut self, at: Instant, event: &Event) -> io::Result<()> {
        let word = |value: serde_json::Value| value.as_str().unwrap_or_default().replace('_', " ");
        let (track, name) = match event {
            Event::Joined { node, role, .. } => (Track::Nodes, format!("node {node} joined as {}", word(json!(role)))),
            Event::Left { node, why } => (Track::Nodes, format!("node {node} {}", word(json!(why)))),
            Event::RoleChanged { node, role, .. } => {
                (Track::Nodes, format!("node {node} is now {}", word(json!(role))))
            }
            Event::ElectionFailed { epoch, .. } => (Track::Elections, format!("election {epoch} failed")),
            Event::LeadershipGained { node, epoch } => {
                self.term = Some((at, format!("node {node} leads in epoch {epoch}")));
                (Track::Elections, format!("node {node} elected"))
            }
            Event::LeadershipLost { .. } => return self.end_term(at),
            Event::JobReassigned { .. } | Event::Missed { .. } => return Ok(()),
        };
        self.write(track, &name, at, Mark::Instant, event)
    }

    pub fn handle_job_event(&mut self, event: JobEvent) -> io::Result<()> {
        let JobEvent { at, uid, .. } = event;
        let name = match &event.step {
            &JobStep::Accepted { stored } => {
                self.ways.insert(uid, Way { about: About::of(&event), is_stored: stored, steps: Vec::new() });
                "accepted".to_owned()
            }
            JobStep::Routed { root, leaf } => format!("routed by root {root} to leaf {leaf}"),
            JobStep::Parked => "parked".to_owned(),
            JobStep::Stolen { from, to } => format!("stolen by leaf {to} from leaf {from}"),
            JobStep::Reassigned { from } => self.lose_attempt(uid, format!("reassigned from node {from}")),
            JobStep::Resent { from } => self.lose_attempt(uid, format!("resent from node {from}")),
            &JobStep::Started { attempt, node, worker } => {
                let about = About { attempt: Some(attempt), node: Some(node), ..About::of(&event) };
                self.attempts.entry(uid).or_default().push(Attempt { about, began: at, node, worker: Some(worker) });
                format!("attempt {attempt} on node {node}, worker {worker}")
            }
            &JobStep::Detached { worker, .. } => {
                let attempts = self.attempts.get_mut(&uid).into_iter().flatten();
                attempts.filter(|attempt| attempt.worker == Some(worker)).for_each(|attempt| attempt.worker = None);
                return Ok(());
            }
            JobStep::Retrying { attempt, error } => {
                self.live_attempt(uid).into_iter().for_each(|about| about.conclude(Some(error)));
                // Its store gives the next attempt out, perhaps to another process.
                if self.ways.get(&uid).is_some_and(|way| way.is_stored) {
                    return self.end_way(uid, at, |about| {
                        (about.outcome, about.error) = (Some("retrying"), Some(error.to_string()))
                    });
                }
                format!("back-off after attempt {attempt}")
            }
            JobStep::Finished { error } => {
                self.live_attempt(uid).into_iter().for_each(|about| about.conclude(error.as_ref()));
                return self.end_way(uid, at, |about| about.conclude(error.as_ref()));
            }
            &JobStep::Returned { attempt, node, worker } => {
                let is_it =
                    |open: &Attempt| (open.about.attempt, open.node, open.worker) == (Some(attempt), node, worker);
                return self.take_attempt(uid, is_it).map_or(Ok(()), |open| self.write_attempt(open, at, "lost"));
            }
        };
        let Some(way) = self.ways.get_mut(&uid) else { return Ok(()) };
        let part = (way.steps.len() == MOST_STEPS).then(|| (way.about.clone(), std::mem::take(&mut way.steps)));
        // Two threads may tell of their steps in another order than they read the clock.
        way.steps.push((way.steps.last().map_or(at, |(before, _)| at.max(*before)), name));
        part.map_or(Ok(()), |(about, steps)| self.write_way(about, &steps, at))
    }

    /// The ends of some open spans may be among the missed events, so all are given up.
    pub fn handle_gap(&mut self, at: Instant, events: u64) -> io::Result<()> {
        self.end_all(at)?;
        self.write(Track::Nodes, &format!("{events} events missed"), at, Mark::Instant, Event::Missed { events })
    }

    pub fn finish(mut self, now: Instant) -> io::Result<()> {
        self.end_all(now)?;
        self.end_term(now)?;
        self.file.flush()
    }

    fn end_all(&mut self, at: Instant) -> io::Result<()> {
        let (ways, attempts) = (std::mem::take(&mut self.ways), std::mem::take(&mut self.attempts));
        ways.into_values().try_for_each(|way| self.write_way(way.about, &way.steps, at))?;
        attempts.into_values().flatten().try_for_each(|attempt| self.write_attempt(attempt, at, UNFINISHED))
    }

    fn end_term(&mut self, at: Instant) -> io::Result<()> {
        let Some((began, name)) = self.term.take() else { return Ok(()) };
        self.write(Track::Elections, &name, began, Mark::Lasting(at - began), json!({}))
    }

    fn end_way(&mut self, uid: JobUid, at: Instant, conclude: impl FnOnce(&mut About)) -> io::Result<()> {
        let Some(Way { mut about, steps, .. }) = self.ways.remove(&uid) else { return Ok(()) };
        conclude(&mut about);
        self.write_way(about, &steps, at)
    }

    fn live_attempt(&mut self, uid: JobUid) -> Option<&mut About> {
        Some(&mut self.attempts.get_mut(&uid)?.last_mut()?.about).filter(|about| about.outcome.is_none())
    }

    fn lose_attempt(&mut self, uid: JobUid, step: String) -> String {
        self.live_attempt(uid).into_iter().for_each(|about| about.outcome = Some("lost"));
        step
    }

    fn take_attempt(&mut self, uid: JobUid, is_it: impl Fn(&Attempt) -> bool) -> Option<Attempt> {
        let open = self.attempts.get_mut(&uid)?;
        let attempt = open.remove(open.iter().position(is_it)?);
        if open.is_empty() {
            self.attempts.remove(&uid);
        }
        Some(attempt)
    }

    fn write_attempt(&mut self, attempt: Attempt, end: Instant, otherwise: &'static str) -> io::Result<()> {
        let Attempt { mut about, began, node, worker } = attempt;
        about.outcome = about.outcome.or(Some(otherwise));
        match worker {
            Some(worker) => {
                self.write(Track::Worker(node, worker), &about.handler, began, Mark::Lasting(end - began), &about)
            }
            None => self.write_span(Track::Futures, &about, began, &[], end),
        }
    }

    fn write_way(&mut self, mut about: About, steps: &[(Instant, String)], end: Instant) -> io::Result<()> {
        about.outcome = about.outcome.or(Some(UNFINISHED));
        self.write_span(Track::Jobs, &about, steps.first().map_or(end, |(at, _)| *at), steps, end)
    }

    /// Each of `steps` lasts until the next.
    fn write_span(
        &mut self,
        track: Track,
        about: &About,
        began: Instant,
        steps: &[(Instant, String)],
        end: Instant,
    ) -> io::Result<()> {
        self.spans += 1;
        let (id, mut out, nothing) = (self.spans, Vec::new(), json!({}));
        let end = end.max(steps.last().map_or(began, |(at, _)| *at));
        records::write(track, &about.handler, began - self.began, Mark::Begin(id), about, &mut out);
        for ((at, name), until) in steps.iter().zip(steps.iter().skip(1).map(|(at, _)| *at).chain([end])) {
            records::write(track, name, *at - self.began, Mark::Begin(id), &nothing, &mut out);
            records::write(track, name, until - self.began, Mark::End(id), &nothing, &mut out);
        }
        records::write(track, &about.handler, end - self.began, Mark::End(id), &nothing, &mut out);
        self.file.add(track, &out)
    }

    fn write(&mut self, track: Track, name: &str, at: Instant, mark: Mark, args: impl Serialize) -> io::Result<()> {
        let mut out = Vec::new();
        records::write(track, name, at - self.began, mark, args, &mut out);
        self.file.add(track, &out)
    }
}
