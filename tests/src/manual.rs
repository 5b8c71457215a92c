//! Runs the Rust examples of the README and the manual as doctests.

macro_rules! manual {
    ($($page:ident = $path:literal,)*) => {
        $(#[doc = include_str!($path)] mod $page {})*
    };
}

manual! {
    readme = "../../README.md",
    mesh = "../../docs/mesh.md",
    jobs = "../../docs/jobs.md",
    workflows = "../../docs/workflows.md",
    stores = "../../docs/stores.md",
    handlers = "../../docs/handlers.md",
    leadership = "../../docs/leadership.md",
    monitoring = "../../docs/monitoring.md",
    algorithms = "../../docs/algorithms.md",
    elections = "../../docs/elections.md",
    faults = "../../docs/faults.md",
    traces = "../../docs/traces.md",
    networks = "../../docs/networks.md",
    sweeps = "../../docs/sweeps.md",
    viewer = "../../docs/viewer.md",
    checker = "../../docs/checker.md",
    plugins = "../../docs/plugins.md",
}

#[cfg(feature = "cluster")]
manual! {
    cluster = "../../docs/cluster.md",
}
