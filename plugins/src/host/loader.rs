//! Opens a shared library, and reads its tables without trusting their sizes.

use std::collections::BTreeSet;
use std::mem::{ManuallyDrop, MaybeUninit, offset_of};
use std::path::Path;
use std::sync::Arc;

use rootmesh_core::election::Algorithm;

use super::calls::HOST;
use super::error::{LoadError, LoadProblem};
use super::library;
use super::plugin::Plugin;
use super::processor::Loaded;
use crate::abi::{self, ABI};

/// The entry symbols of ABIs up to this one are looked for, to tell a newer plugin from a library that is none.
const LAST_FORESEEN_ABI: u32 = 16;

/// Loads the shared library at `path`, and returns its algorithms.
///
/// No search path is used: a bare file name is one in the current folder. The library stays loaded until the process
/// ends, and loading it again gives the same algorithms.
///
/// A plugin is trusted code. Loading runs it in this process, and nothing can contain one that corrupts memory.
pub fn load(path: impl AsRef<Path>) -> Result<Vec<Arc<dyn Algorithm>>, LoadError> {
    let path = path.as_ref();
    algorithms_in(path).map_err(|problem| LoadError { path: path.to_owned(), problem })
}

fn algorithms_in(path: &Path) -> Result<Vec<Arc<dyn Algorithm>>, LoadProblem> {
    let table = table_in(path)?;
    let mut names = BTreeSet::new();
    let read = |index: usize| {
        // SAFETY: the header requires `algorithm_count` pointers to tables that last for good.
        let plugin = unsafe {
            let address = *table.algorithms.add(index);
            let entries = widened(address, "rootmesh_plugin_algorithm", offset_of!(abi::Algorithm, copy))?;
            Plugin::register(address, entries, &HOST)?
        };
        if !names.insert(plugin.profile.name.to_ascii_lowercase()) {
            return Err(LoadProblem::RepeatedName { name: plugin.profile.name.to_string() });
        }
        Ok(Arc::new(Loaded(plugin)) as Arc<dyn Algorithm>)
    };
    (0..table.algorithm_count as usize).map(read).collect()
}

/// The library's table, which has at least one algorithm.
fn table_in(path: &Path) -> Result<abi::Table, LoadProblem> {
    let path = path.canonicalize().map_err(|cause| LoadProblem::Missing { cause: cause.to_string() })?;
    // SAFETY: a plugin is trusted code, its initialisers included. It is never unloaded, so no finaliser runs early.
    let library = unsafe { library::open(&path) };
    let library = ManuallyDrop::new(library.map_err(|cause| LoadProblem::NotALibrary { cause })?);
    // SAFETY: the header gives this ABI's symbol this type, and no other ABI's symbol is called.
    let entry_of = |abi: u32| unsafe { library.get::<abi::Entry>(format!("rootmesh_plugin_v{abi}").as_bytes()) }.ok();
    let entry = entry_of(ABI).ok_or_else(|| {
        let newer = (ABI + 1..=LAST_FORESEEN_ABI).find(|&abi| entry_of(abi).is_some());
        newer.map_or(LoadProblem::NotAPlugin, |abi| LoadProblem::OtherAbi { abi })
    })?;
    // SAFETY: the header requires that the entry returns a sized table.
    let table = unsafe { widened(entry(&HOST), "rootmesh_plugin_table", size_of::<abi::Table>()) }?;
    if table.abi != ABI {
        return Err(LoadProblem::OtherAbi { abi: table.abi });
    }
    // SAFETY: the header requires null or text.
    if let Some(reason) = unsafe { abi::text(table.refusal) } {
        return Err(LoadProblem::Refused { reason });
    }
    if table.algorithm_count == 0 || table.algorithms.is_null() {
        return Err(LoadProblem::MissingEntry { entry: "algorithm" });
    }
    Ok(table)
}

/// Copies a table of at least `least` bytes. The entries past its end are null, and those past ours are left out.
///
/// # Safety
/// `address` is null, or points to a table that begins with its size. Zero is a valid value of every field of `T`.
unsafe fn widened<T>(address: *const T, table: &'static str, least: usize) -> Result<T, LoadProblem> {
    // SAFETY: the caller's promise.
    let size = *unsafe { address.cast::<usize>().as_ref() }.ok_or(LoadProblem::MissingEntry { entry: table })?;
    if size < least {
        return Err(LoadProblem::ShortTable { table, size, least });
    }
    let whole_entries = size.min(size_of::<T>()) / size_of::<usize>();
    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: both tables have that many words, and the rest of the copy is zero.
    unsafe {
        copy.as_mut_ptr().cast::<usize>().copy_from_nonoverlapping(address.cast(), whole_entries);
        Ok(copy.assume_init())
    }
}
