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
    elections = "../../docs/elections.md",
    checker = "../../docs/checker.md",
    plugins = "../../docs/plugins.md",
}

#[cfg(feature = "cluster")]
manual! {
    cluster = "../../docs/cluster.md",
}
