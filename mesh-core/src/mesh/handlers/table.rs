//! The handlers of one mesh, by name and by number.

use std::sync::Arc;
use std::time::Duration;

use super::cap::Cap;
use super::handler::Handler;
use super::pause::Pause;
use crate::mesh::error::Error;
use crate::mesh::job::{Header, JobOptions};
use crate::mesh::observe::Outcomes;
use crate::mesh::settings::in_range;
use crate::mesh::sync::CachePadded;

/// The number of the entry that closures are counted under.
pub(crate) const CLOSURES: u16 = 0;
const CLOSURES_NAME: &str = "(closure)";

pub(crate) struct Entry {
    pub name: Arc<str>,
    pub handler: Handler,
    pub options: Option<Arc<JobOptions>>,
    pub cap: Option<Cap>,
    pub pause: Pause,
    pub outcomes: CachePadded<Outcomes>,
}

/// Closures first, then the named handlers in the order of their names.
pub(crate) struct Handlers(Vec<Entry>);

impl Handlers {
    pub fn new(mut named: Vec<(String, Handler)>) -> Result<Handlers, Error> {
        in_range("handlers", Some(named.len()), 0, usize::from(Header::FOLLOWER - 1))?;
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let mut entries: Vec<Entry> = Vec::new();
        let closures = (CLOSURES_NAME.to_owned(), Handler::new(|_| Ok(Vec::new())));
        for (name, mut handler) in [closures].into_iter().chain(named) {
            if entries.last().is_some_and(|last| *last.name == name || name == CLOSURES_NAME) {
                return Err(Error::setting(
                    "handler",
                    format!("the name {name:?} is taken; give each handler its own"),
                ));
            }
            handler.problem.take().map_or(Ok(()), Err)?;
            in_range("max_running", handler.max_running, 1, usize::MAX)?;
            in_range("global_max_running", handler.global_max_running, 1, usize::MAX)?;
            if handler.rate.is_some_and(|rate| rate.starts == 0 || rate.period < Duration::from_millis(1)) {
                return Err(Error::setting("rate", "it must allow one start or more, in a period of 1 ms or more"));
            }
            let options = handler.options.take();
            if let Some(options) = &options {
                options.check()?;
                if options.key.is_some() {
                    return Err(Error::setting(
                        "key",
                        format!("it would make all jobs of {name:?} one; set it per job"),
                    ));
                }
            }
            let cap = handler.most_running().or(handler.rate.map(|_| usize::MAX)).map(Cap::new);
            entries.push(Entry {
                name: name.into(),
                handler,
                options: options.map(Arc::new),
                cap,
                pause: Pause::default(),
                outcomes: CachePadded::default(),
            });
        }
        Ok(Handlers(entries))
    }

    #[inline]
    pub fn find(&self, name: &str) -> Result<u16, Error> {
        match self.0[1..].binary_search_by(|entry| (*entry.name).cmp(name)) {
            Ok(at) => Ok(at as u16 + 1),
            Err(_) => Err(Error::UnknownHandler { name: name.to_owned(), known: self.names() }),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.0[1..].iter().map(|entry| entry.name.to_string()).collect()
    }

    #[inline]
    pub fn get(&self, number: u16) -> &Entry {
        &self.0[usize::from(number)]
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Entry> {
        self.0.iter()
    }
}
