//! The loaded algorithms, each checked once and kept for good.

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use parking_lot::RwLock;
use rootmesh_core::election::Profile;

use super::error::LoadProblem;
use crate::abi;

static PLUGINS: RwLock<Vec<&'static Plugin>> = RwLock::new(Vec::new());

/// One algorithm of a loaded library.
pub struct Plugin {
    /// Its index among all that are loaded.
    pub number: u32,
    /// The functions that it may call.
    pub host: &'static abi::Host,
    pub profile: Profile,
    pub entries: abi::Algorithm,
    pub create: abi::Create,
    pub destroy: abi::Destroy,
    pub start: abi::Start,
    pub receive: abi::Receive,
    /// Set if `bound` has failed. That call cannot return an error, so every later run reports it.
    pub failure: OnceLock<String>,
    /// Stands in for the declaration, in a plugin whose table is too old to make it.
    pub has_read_keys: AtomicBool,
    address: usize,
    kinds: Box<[OnceLock<Kind>]>,
    timers: Box<[OnceLock<String>]>,
}

/// One kind of message of one algorithm.
pub struct Kind {
    pub plugin: &'static Plugin,
    pub number: u32,
    pub name: String,
}

impl Plugin {
    /// The plugin whose table lies at `address`.
    ///
    /// # Safety
    /// `entries` is a copy of that table, and keeps the header's rules wherever it is not null.
    pub unsafe fn register(
        address: *const abi::Algorithm,
        entries: abi::Algorithm,
        host: &'static abi::Host,
    ) -> Result<&'static Plugin, LoadProblem> {
        let mut plugins = PLUGINS.write();
        if let Some(known) = plugins.iter().find(|known| known.address == address.addr()) {
            return Ok(known);
        }
        // SAFETY: the caller's promise.
        let profile = unsafe { profile_of(&entries) }?;
        if entries.kind_count as usize > abi::MAX_KINDS {
            return Err(LoadProblem::TooManyKinds { algorithm: profile.name.into(), kinds: entries.kind_count });
        }
        if entries.kinds.is_null() {
            return Err(missing("`kinds`"));
        }
        let timer_count = timer_count(&entries, &profile)?;
        let plugin = Box::leak(Box::new(Plugin {
            number: plugins.len() as u32,
            host,
            profile,
            create: entries.create.ok_or(missing("`create`"))?,
            destroy: entries.destroy.ok_or(missing("`destroy`"))?,
            start: entries.start.ok_or(missing("`start`"))?,
            receive: entries.receive.ok_or(missing("`receive`"))?,
            failure: OnceLock::new(),
            has_read_keys: AtomicBool::new(false),
            address: address.addr(),
            kinds: (0..entries.kind_count).map(|_| OnceLock::new()).collect(),
            timers: (0..timer_count).map(|_| OnceLock::new()).collect(),
            entries,
        }));
        plugins.push(plugin);
        Ok(plugin)
    }

    pub fn numbered(number: u32) -> Option<&'static Plugin> {
        PLUGINS.read().get(number as usize).copied()
    }

    /// The kind with this number, if the plugin names one.
    #[inline]
    pub fn kind(&'static self, number: u32) -> Option<&'static Kind> {
        self.kinds.get(number as usize)?.get().or_else(|| self.learn_kind(number))
    }

    #[cold]
    fn learn_kind(&'static self, number: u32) -> Option<&'static Kind> {
        // SAFETY: `number` is below `kind_count`, and the header requires that many names, each null or text.
        let name = unsafe { abi::text(*self.entries.kinds.add(number as usize)) }?;
        Some(self.kinds[number as usize].get_or_init(|| Kind { plugin: self, number, name }))
    }

    /// The name of the timer with this number, or why it has none.
    pub fn timer(&'static self, number: u32) -> Result<&'static str, String> {
        let nameless = || format!("used timer {number}, which has no name in `timers`");
        let known = self.timers.get(number as usize).ok_or_else(nameless)?;
        if let Some(name) = known.get() {
            return Ok(name);
        }
        // SAFETY: `number` is below `timer_count`, and the header requires that many names, each null or text.
        let name_of = |number: u32| unsafe { abi::text(*self.entries.timers.add(number as usize)) };
        let name = name_of(number).ok_or_else(nameless)?;
        // Hosts tell timers apart by their names.
        match (0..number).find(|&earlier| name_of(earlier).as_ref() == Some(&name)) {
            Some(earlier) => Err(format!("has the name {name:?} for timers {earlier} and {number}; give each its own")),
            None => Ok(known.get_or_init(|| name)),
        }
    }

    /// The number of the timer that [`Plugin::timer`] gave this name.
    pub fn timer_number(&self, name: &str) -> Option<u32> {
        (0..).zip(&self.timers).find_map(|(number, known)| (known.get()? == name).then_some(number))
    }
}

fn timer_count(entries: &abi::Algorithm, profile: &Profile) -> Result<u32, LoadProblem> {
    let (algorithm, timers) = (profile.name.to_string(), entries.timer_count);
    let needed =
        [("timeout", entries.timeout.is_some()), ("timers", !entries.timers.is_null()), ("timer_count", timers > 0)];
    match needed.into_iter().find(|(_, is_given)| !is_given) {
        _ if !profile.timers => Ok(0),
        Some((entry, _)) => Err(LoadProblem::UnmetTimers { algorithm, entry }),
        None if timers as usize > abi::MAX_KINDS => Err(LoadProblem::TooManyTimers { algorithm, timers }),
        None => Ok(timers),
    }
}

/// # Safety
/// The name and the formula are each null or text.
unsafe fn profile_of(entries: &abi::Algorithm) -> Result<Profile, LoadProblem> {
    // SAFETY: the caller's promise.
    let (name, formula) = unsafe { (abi::text(entries.name), abi::text(entries.formula)) };
    let name = name.ok_or(missing("`name`"))?;
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    if !(1..=64).contains(&name.len()) || !name.chars().all(allowed) {
        return Err(LoadProblem::BadName { name });
    }
    let unknown = |field, value| LoadProblem::UnknownValue { algorithm: name.clone(), field, value };
    let needs = *abi::NEEDS.get(entries.needs as usize).ok_or_else(|| unknown("needs", entries.needs))?;
    let winner = *abi::WINNERS.get(entries.winner as usize).ok_or_else(|| unknown("winner", entries.winner))?;
    let mut profile = Profile::new(name.clone(), needs).winner(winner);
    let declarations = abi::declarations(&mut profile);
    if entries.declares >> declarations.len() != 0 {
        return Err(unknown("declares", entries.declares));
    }
    for (bit, declared) in declarations.into_iter().enumerate() {
        *declared = entries.declares >> bit & 1 != 0;
    }
    profile.may_lose |= profile.anonymous;
    profile.reelects |= profile.terms;
    profile.predates_declarations = entries.size <= offset_of!(abi::Algorithm, declares);
    profile.fifo = entries.fifo != 0;
    profile.formula = formula.map(Into::into);
    profile.checkable = entries.copy.is_some() && entries.write_state.is_some();
    Ok(profile)
}

fn missing(entry: &'static str) -> LoadProblem {
    LoadProblem::MissingEntry { entry }
}
