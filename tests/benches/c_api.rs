//! The C API beside GLib's `GThreadPool`, and the C++ wrapper beside a plain pool, OpenMP and Taskflow. It needs GLib, the release
//! build, and Taskflow's headers in the folder that `TASKFLOW` names.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use rootmesh_tests::bench::{Comparison, cores};

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn libraries() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("../release")
}

fn build<'a>(compiler: &str, source: &str, flags: impl IntoIterator<Item = &'a str>) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source).with_extension("");
    output_of(
        Command::new(compiler)
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["-O2", "-I../include", &format!("benches/{source}"), "-o"])
            .args([&program, &libraries().join("librootmesh.so")])
            .args(flags),
    );
    program
}

fn measure(program: &Path, arguments: &[&str]) -> f64 {
    output_of(Command::new(program).args(arguments).env("LD_LIBRARY_PATH", libraries())).parse().unwrap()
}

fn worker_counts() -> [String; 2] {
    [cores(), 4 * cores()].map(|workers| workers.to_string())
}

fn from_c() {
    let program = LazyCell::new(|| {
        let glib = output_of(Command::new("pkg-config").args(["--cflags", "--libs", "glib-2.0"]));
        build("cc", "c_api.c", glib.split_whitespace())
    });
    for workers in &worker_counts() {
        for kind in ["handler", "function"] {
            Comparison::new(format!("an empty {kind} job from C, {workers} workers"), "ns/job")
                .with("rootmesh", || measure(&program, &[kind, workers]))
                .with("GThreadPool", || measure(&program, &["glib", workers]))
                .run(9);
        }
    }
}

fn from_cpp() {
    let program = LazyCell::new(|| {
        let taskflow = std::env::var("TASKFLOW").expect("TASKFLOW names Taskflow's headers; use tests/benches/run.sh");
        build("c++", "cpp_api.cpp", ["-std=c++20", "-fopenmp", "-isystem", &taskflow])
    });
    for workers in &worker_counts() {
        Comparison::new(format!("a C++ job with its result, {workers} workers"), "ns/job")
            .with("rootmesh", || measure(&program, &["jobs", "rootmesh", workers]))
            .with("packaged_task on a pool", || measure(&program, &["jobs", "peer", workers]))
            .run(9);
    }
    let workers = cores().to_string();
    let cost = |work, pool| measure(&program, &[work, pool, &workers]);
    Comparison::new(format!("C++ parallel_for over 10 million items, {workers} workers"), "ps/item")
        .with("rootmesh", || cost("loop", "rootmesh") * 1000.0)
        .with("OpenMP", || cost("loop", "peer") * 1000.0)
        .run(9);
    for (shape, title) in [("layers", "in layers of 100"), ("chain", "in a chain")] {
        Comparison::new(format!("a C++ graph of 100,000 empty tasks {title}, {workers} workers"), "ns/task")
            .with("rootmesh", || cost(shape, "rootmesh"))
            .with("Taskflow", || cost(shape, "peer"))
            .run(9);
        Comparison::new(format!("100,000 empty C++ steps, each a job, {title}, {workers} workers"), "ns/task")
            .with("rootmesh", || cost(shape, "steps"))
            .with("Taskflow", || cost(shape, "peer"))
            .with("Taskflow, dependent_async", || cost(shape, "async"))
            .run(9);
    }
}

fn main() {
    from_c();
    from_cpp();
}
