//! What a mesh is started from.

use std::ffi::{c_char, c_void};
use std::path::PathBuf;
use std::sync::Arc;

use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::election::Algorithm;
use rootmesh_core::{Builder, Mesh, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::handler::rootmesh_handler;
use super::job::rootmesh_job_fn;
use super::schedule::rootmesh_schedule;
use super::store::StoreConfig;
use super::term::{rootmesh_leader_fn, rootmesh_term};
use crate::arguments::{Text, UserData, change, free, need, rootmesh_destructor};
use crate::library::catalogue;
use crate::status::{Answer, Failure, c_string, rootmesh_status};

type Step = Box<dyn Fn(Builder) -> Builder + Send + Sync>;

/// The settings, handlers and tasks of a mesh. It can start any number of meshes, which share its user data: that is
/// destroyed once the config and all of them are freed.
pub struct rootmesh_config {
    settings: Settings,
    algorithm: Option<Arc<dyn Algorithm>>,
    store: StoreConfig,
    trace: Option<PathBuf>,
    steps: Vec<Step>,
}

impl Default for rootmesh_config {
    fn default() -> rootmesh_config {
        let (settings, store, trace, steps) = Default::default();
        rootmesh_config { settings, algorithm: Some(Arc::new(ChangRoberts)), store, trace, steps }
    }
}

impl rootmesh_config {
    pub(super) fn start(&self) -> Answer<Mesh> {
        Ok(self.store.add_to(self.builder())?.start()?)
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn member(&self) -> Answer<Builder> {
        match self.store.path {
            Some(_) => Err(Failure::invalid("a cluster is its members' store; set this config's store to NULL")),
            None => Ok(self.builder()),
        }
    }

    fn builder(&self) -> Builder {
        let mut builder = self.trace.iter().fold(Mesh::builder().settings(self.settings.clone()), Builder::trace);
        if let Some(algorithm) = self.algorithm.clone() {
            builder = builder.elect_with(algorithm);
        }
        self.steps.iter().fold(builder, |builder, step| step(builder))
    }

    fn attach(&mut self, name: &Text, handler: rootmesh_handler) -> Answer {
        let name = name.get("name")?.to_owned();
        handler.check()?;
        self.steps.push(Box::new(move |builder| builder.add_handler(&name, handler.build())));
        Ok(())
    }
}

/// Goes through serde, so that each setting of the Rust API is here too. Only durations are written as strings there.
pub(crate) fn set<S: Serialize + DeserializeOwned>(settings: &mut S, name: &str, value: u64) -> Answer {
    let mut all = json!(settings);
    let known: Vec<String> = all.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
    let unknown = || Failure::invalid(format!("there is no setting named {name:?}; pick one of {}", known.join(", ")));
    let setting = all.get_mut(name).ok_or_else(unknown)?;
    *setting = match setting {
        Value::String(_) => json!(format!("{}s {}ms", value / 1000, value % 1000)),
        Value::Bool(_) => json!(value != 0),
        _ => json!(value),
    };
    let refuse = |cause| Failure::invalid(format!("bad setting `{name}`: {cause}"));
    *settings = serde_json::from_value(all).map_err(refuse)?;
    Ok(())
}

/// A config with every default: a worker for each core, and a leader elected by "chang-roberts".
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_new() -> Box<rootmesh_config> {
    Box::default()
}

/// Frees a config. The meshes that it started go on.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_free(config: Option<Box<rootmesh_config>>) {
    free(config);
}

/// Jobs that run at once, in all. The mesh picks a shape for it.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_workers(config: Option<&mut rootmesh_config>, count: usize) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, "workers", count as u64))
}

/// Nodes to start with, roots included. Set either this or the workers in all.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_nodes(config: Option<&mut rootmesh_config>, count: usize) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, "nodes", count as u64))
}

/// Worker threads of each node.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_workers_per_node(
    config: Option<&mut rootmesh_config>,
    count: usize,
) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, "workers_per_node", count as u64))
}

/// Roots to keep. Default: 2, or 1 in a mesh of two nodes.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_min_roots(config: Option<&mut rootmesh_config>, count: usize) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, "min_roots", count as u64))
}

/// Leaves that saturate a root. Default: 8, or more if the workers need it.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_max_children(
    config: Option<&mut rootmesh_config>,
    count: usize,
) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, "max_children", count as u64))
}

/// Sets any setting by its name. rootmesh_mesh_start checks the values. Besides the five above, with their defaults:
///
///     work_stealing     1           Whether an idle leaf takes pending jobs from a busy one.
///     max_jobs          65,536      Unfinished jobs that fill the mesh.
///     max_bytes         1 GiB       Bytes of unfinished jobs' payloads that fill the mesh.
///     max_payload       64 MiB      Bytes in one payload, or in a named handler's result.
///     stack_size        8 MiB       Bytes of stack for each worker and leader task.
///     resend_after      50 ms       How long after a death the jobs that no root has reassigned are sent again.
///     abandon_after     250 ms      How long a job may ignore its cancellation before its worker is replaced.
///     max_abandoned     64          Workers that may be abandoned at once.
///     max_restarts      100         Crashes of a node within restart_window before it is given up.
///     restart_window    1,000 ms
///     election_timeout  5,000 ms    How long an election may take.
///     shutdown_timeout  no limit    How long rootmesh_mesh_free lets jobs finish.
///     keep_keys         300,000 ms  How long after its outcome a job's key still gives that job.
///     max_key_bytes     256 MiB     Bytes of finished jobs' keys and outcomes. Past it, results go and keys stay.
///     keep_failed       7 days      How long a failed job is kept, with its payload.
///     max_failed_bytes  64 MiB      Bytes of failed jobs to keep.
///     max_trace_bytes   64 MiB      Bytes of the trace. Past it, its older half goes.
///     measure_latency   0           Whether to time jobs from the start, and not from the first metrics.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set(config: Option<&mut rootmesh_config>, name: Text, value: u64) -> rootmesh_status {
    change(config, "config", |config| set(&mut config.settings, name.get("name")?, value))
}

/// Keeps named jobs in the SQLite file at `path`, so that they survive the process. NULL keeps them in memory, which is
/// the default; jobs from rootmesh_mesh_submit_fn always stay there.
///
/// rootmesh_mesh_start opens the file, or creates it with mode 0600. A submit then returns once its job is on disk.
/// Processes of one machine can share the file: each runs the jobs that it has handlers for, and one of them leads.
/// Do not open the file yourself while a mesh has it, since closing it would drop SQLite's locks.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_store(config: Option<&mut rootmesh_config>, path: Text) -> rootmesh_status {
    change(config, "config", |config| {
        config.store.path = if path.is_null() { None } else { Some(path.native("path")?.into()) };
        Ok(())
    })
}

/// Sets an option of the store by its name. With their defaults:
///
///     durability         ROOTMESH_DURABILITY_POWER_CUT
///     keep_results       7 days  How long a job that has succeeded can be collected, within max_key_bytes.
///     max_wal_bytes      1 GiB   Jobs are refused while another connection's read keeps the log larger than this.
///     adopt              0       Whether to add the store's tables to a database that is no store yet.
///     trust_file_system  0       Whether to use a file system that looks remote.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_store_option(
    config: Option<&mut rootmesh_config>,
    name: Text,
    value: u64,
) -> rootmesh_status {
    change(config, "config", |config| config.store.set(name.get("name")?, value))
}

/// Writes each job's way, and the nodes' joins, deaths and elections, to the file at `path`, for Perfetto to show. NULL
/// writes none, which is the default. Each start replaces the file, so give each mesh its own.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_trace(config: Option<&mut rootmesh_config>, path: Text) -> rootmesh_status {
    change(config, "config", |config| {
        config.trace = if path.is_null() { None } else { Some(path.native("path")?.into()) };
        Ok(())
    })
}

/// The algorithm that the roots elect their leader with, or NULL for a mesh with no leader.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_set_algorithm(config: Option<&mut rootmesh_config>, name: Text) -> rootmesh_status {
    change(config, "config", |config| {
        config.algorithm = if name.is_null() { None } else { Some(catalogue().get(name.get("name")?)?) };
        Ok(())
    })
}

/// Adds `function` as the handler called `name`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_add_handler(
    config: Option<&mut rootmesh_config>,
    name: Text,
    function: rootmesh_job_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let data = UserData::new(user_data, destructor);
    change(config, "config", |config| config.attach(&name, rootmesh_handler::function(function, data)?))
}

/// Adds a copy of any kind of handler under `name`. It fails if the handler's program cannot be found.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_attach_handler(
    config: Option<&mut rootmesh_config>,
    name: Text,
    handler: Option<&rootmesh_handler>,
) -> rootmesh_status {
    change(config, "config", |config| config.attach(&name, need(handler, "handler")?.clone()))
}

/// Has the leader submit a job to the handler called `handler` for each slot of `schedule`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_add_schedule(
    config: Option<&mut rootmesh_config>,
    handler: Text,
    schedule: Option<&rootmesh_schedule>,
) -> rootmesh_status {
    change(config, "config", |config| {
        let (handler, schedule) = (handler.get("handler")?.to_owned(), need(schedule, "schedule")?.0.clone());
        config.steps.push(Box::new(move |builder| builder.schedule(&handler, schedule.clone())));
        Ok(())
    })
}

/// Adds a function that is started for each term of leadership.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_add_leader_task(
    config: Option<&mut rootmesh_config>,
    task: rootmesh_leader_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let data = Arc::new(UserData::new(user_data, destructor));
    change(config, "config", |config| {
        let task = need(task, "task")?;
        config.steps.push(Box::new(move |builder| {
            let data = Arc::clone(&data);
            builder.leader_task(move |term| task(&rootmesh_term(term), data.pointer()))
        }));
        Ok(())
    })
}

/// Hears of a failed job that nobody waits for. It runs on the thread that ends the job or frees its ticket, and should
/// be quick. The strings last until it returns.
pub type rootmesh_failure_fn = Option<
    extern "C" fn(
        job: u64,
        handler: *const c_char,
        status: rootmesh_status,
        message: *const c_char,
        user_data: *mut c_void,
    ),
>;

/// Sets the function that hears of failed jobs whose tickets were freed unread. Without it, they are logged.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_config_on_failure(
    config: Option<&mut rootmesh_config>,
    hook: rootmesh_failure_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let data = Arc::new(UserData::new(user_data, destructor));
    change(config, "config", |config| {
        let hook = need(hook, "hook")?;
        config.steps.push(Box::new(move |builder| {
            let data = Arc::clone(&data);
            builder.on_failure(move |job, handler, error| {
                let Failure { status, message } = error.into();
                hook(job.0, c_string(handler).as_ptr(), status, c_string(&message).as_ptr(), data.pointer());
            })
        }));
        Ok(())
    })
}
