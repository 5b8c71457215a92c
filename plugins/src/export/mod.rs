//! The plugin's side of the ABI, for Rust. Only [`export!`](crate::export!) uses it.

mod entries;
mod logger;
mod names;
mod node;
mod outbox;
mod shielded;
mod steps;
mod text;

use std::ptr;
use std::sync::OnceLock;

use rootmesh_core::internal::catch;

use self::logger::HostLog;
use self::text::lasting;
use crate::abi;

pub use entries::table_of;

/// Makes a `cdylib` a plugin that holds these algorithms. Each is a value whose type implements
/// [`Protocol`](rootmesh_core::election::Protocol). Use it once in a library.
///
/// A panic in an algorithm is caught inside the plugin and ends that run with an error, so the library cannot be built
/// with `panic = "abort"`. What it writes through the `log` crate goes to the host's log.
///
/// ```
/// # use rootmesh_algorithms::ChangRoberts;
/// rootmesh_plugins::export!(ChangRoberts);
/// ```
#[macro_export]
macro_rules! export {
    ($($algorithm:expr),+ $(,)?) => {
        #[cfg(not(panic = "unwind"))]
        ::core::compile_error!(
            "a Rootmesh plugin must catch its own panics; take `panic = \"abort\"` out of the Cargo profile"
        );

        const _: () = {
            #[unsafe(no_mangle)]
            unsafe extern "C" fn rootmesh_plugin_v1(host: *const $crate::abi::Host) -> *const $crate::abi::Table {
                let algorithms = || ::std::vec![$($crate::export::table_of($algorithm)),+];
                // SAFETY: the header promises a host's table.
                unsafe { $crate::export::enter(host, algorithms) }
            }
        };
    };
}

struct Library {
    table: abi::Table,
    /// Whether an algorithm declares what only the host's entries from `set_timer` on can give.
    needs_timers: bool,
}

static TOO_OLD: Library = Library {
    table: abi::Table {
        size: size_of::<abi::Table>(),
        abi: abi::ABI,
        algorithm_count: 0,
        algorithms: ptr::null(),
        refusal: c"it needs timers, chance, terms or knowledge of the network, which this host is too old to give; \
                   upgrade the host"
            .as_ptr(),
    },
    needs_timers: false,
};

// SAFETY: the table, and all that it points to, is never freed, and changes only through atomics.
unsafe impl Send for Library {}
// SAFETY: as for `Send`.
unsafe impl Sync for Library {}

/// The body of the entry symbol. Only its first call builds the algorithms.
///
/// # Safety
/// `host` points to a host's table, of this release or another.
pub unsafe fn enter(host: *const abi::Host, algorithms: fn() -> Vec<&'static abi::Algorithm>) -> *const abi::Table {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    let library = LIBRARY.get_or_init(|| {
        // SAFETY: the caller's promise, and every host has these two entries.
        unsafe { HostLog { enabled: (*host).log_enabled, log: (*host).log } }.install();
        let (algorithms, refusal) = match catch(algorithms) {
            Ok(algorithms) => (algorithms.leak(), ptr::null()),
            Err(message) => (Default::default(), lasting(&format!("it panicked while loading: {message}"))),
        };
        let table = abi::Table {
            size: size_of::<abi::Table>(),
            abi: abi::ABI,
            algorithm_count: algorithms.len() as u32,
            algorithms: algorithms.as_ptr().cast(),
            refusal,
        };
        Library { table, needs_timers: algorithms.iter().any(|algorithm| algorithm.declares >= abi::TIMERS) }
    });
    // SAFETY: the caller's promise.
    let is_too_old = library.needs_timers && !unsafe { abi::Host::has_timers(host) };
    if is_too_old { &TOO_OLD.table } else { &library.table }
}
