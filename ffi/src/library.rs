//! What belongs to the whole process: the version, the log, and the algorithms with those of plugins.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use log::{LevelFilter, Log, Metadata, Record};
use parking_lot::RwLock;
use rootmesh_algorithms::Catalogue;

use crate::arguments::{Text, UserData, give_text, rootmesh_destructor, to_json};
use crate::status::{Failure, ROOTMESH_BAD_PLUGIN, c_string, guard, guard_value, rootmesh_status};

/// The version of the library, such as "1.2.3". It lasts for good.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Log level: something went wrong that no caller hears of.
pub const ROOTMESH_LOG_ERROR: i32 = 1;
/// Log level: something that you probably want to know, such as a failed job that nobody waits for.
pub const ROOTMESH_LOG_WARN: i32 = 2;
/// Log level: retries and the like.
pub const ROOTMESH_LOG_INFO: i32 = 3;
/// Log level: each change among the nodes.
pub const ROOTMESH_LOG_DEBUG: i32 = 4;
/// Log level: everything.
pub const ROOTMESH_LOG_TRACE: i32 = 5;

/// Takes one line of the log, which lasts until it returns. It runs on any thread, on several at once, and perhaps
/// under a mesh's locks, so it must not call Rootmesh.
pub type rootmesh_log_fn = Option<extern "C" fn(level: i32, message: *const c_char, user_data: *mut c_void)>;

type Sink = Arc<dyn Fn(&Record<'_>) + Send + Sync>;

struct Logger(RwLock<Option<Sink>>);

static LOGGER: Logger = Logger(RwLock::new(None));

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record<'_>) {
        let sink = self.0.read().clone();
        sink.inspect(|sink| sink(record));
    }

    fn flush(&self) {}
}

/// Sends the log of the library and its plugins, up to `level`, to `callback` in place of any earlier one. NULL turns
/// the log off, as it is at first: the library never prints.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_set_log(
    level: i32,
    callback: rootmesh_log_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let data = UserData::new(user_data, destructor);
    guard(|| {
        let filter = match (callback, level) {
            (None, _) => LevelFilter::Off,
            (_, ROOTMESH_LOG_ERROR) => LevelFilter::Error,
            (_, ROOTMESH_LOG_WARN) => LevelFilter::Warn,
            (_, ROOTMESH_LOG_INFO) => LevelFilter::Info,
            (_, ROOTMESH_LOG_DEBUG) => LevelFilter::Debug,
            (_, ROOTMESH_LOG_TRACE) => LevelFilter::Trace,
            _ => return Err(Failure::invalid(format_args!("{level} is no log level; use a ROOTMESH_LOG_ constant"))),
        };
        let sink = callback.map(|callback| -> Sink {
            Arc::new(move |line| {
                callback(line.level() as i32, c_string(&line.args().to_string()).as_ptr(), data.pointer())
            })
        });
        // It fails only if this has been done before: the library has a `log` of its own.
        let _ = log::set_logger(&LOGGER);
        // The earlier sink's destructor runs after the lock is released.
        let _earlier = std::mem::replace(&mut *LOGGER.0.write(), sink);
        log::set_max_level(filter);
        Ok(())
    })
}

/// It only grows, so the names that C holds stay valid.
struct Algorithms {
    catalogue: Catalogue,
    names: Vec<CString>,
    plugins: Vec<PathBuf>,
}

impl Algorithms {
    fn grow_to(&mut self, catalogue: Catalogue) {
        let added = catalogue.iter().skip(self.names.len());
        self.names.extend(added.map(|algorithm| c_string(&algorithm.declaration().name)));
        self.catalogue = catalogue;
    }
}

static ALGORITHMS: LazyLock<RwLock<Algorithms>> = LazyLock::new(|| {
    let mut algorithms = Algorithms { catalogue: Catalogue::built_in().clone(), names: vec![], plugins: vec![] };
    algorithms.grow_to(Catalogue::built_in().clone());
    RwLock::new(algorithms)
});

/// The built-in algorithms, and those of the plugins loaded so far.
pub(crate) fn catalogue() -> Catalogue {
    ALGORITHMS.read().catalogue.clone()
}

/// The name of the algorithm at `index`, counting from 0, or NULL past the last. It lasts for good.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_algorithm_name(index: usize) -> *const c_char {
    guard_value(|| Ok(ALGORITHMS.read().names.get(index).map(|name| name.as_ptr()).unwrap_or_default()))
}

/// What an algorithm declares, as a JSON object with `name`, `network`, `fifo`, `winner`, `bound`, `timers` and more.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_algorithm_json(name: Text, json: Option<&mut MaybeUninit<*mut c_char>>) -> rootmesh_status {
    give_text(json, "json", || to_json(&catalogue().get(name.get("name")?)?.declaration()))
}

/// Loads the plugin at `path` for the rest of the process. Its algorithms then work by name wherever the built-in ones
/// do. If it fails, none is added; loading a file again does nothing. A plugin is trusted code.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_load_plugin(path: Text) -> rootmesh_status {
    guard(|| {
        let path = Path::new(path.native("path")?);
        let loaded = rootmesh_plugins::load(path).map_err(|error| Failure::new(ROOTMESH_BAD_PLUGIN, error))?;
        let file = path.canonicalize().map_err(|cause| Failure::new(ROOTMESH_BAD_PLUGIN, cause))?;
        let mut algorithms = ALGORITHMS.write();
        if !algorithms.plugins.contains(&file) {
            let mut catalogue = algorithms.catalogue.clone();
            loaded.into_iter().try_for_each(|algorithm| catalogue.add(algorithm))?;
            algorithms.grow_to(catalogue);
            algorithms.plugins.push(file);
        }
        Ok(())
    })
}
