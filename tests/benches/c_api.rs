//! An empty job through the C API, beside GLib's `GThreadPool`. It needs GLib and the release build.

use std::path::Path;
use std::process::Command;

use rootmesh_tests::bench::Comparison;

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (libraries, program) = (scratch.join("../release"), scratch.join("c_api"));
    let glib = output_of(Command::new("pkg-config").args(["--cflags", "--libs", "glib-2.0"]));
    output_of(
        Command::new("cc")
            .current_dir(root)
            .args(["-O2", "-Iinclude", "tests/benches/c_api.c", "-o"])
            .args([&program, &libraries.join("librootmesh.so")])
            .args(glib.split_whitespace()),
    );
    let measure = |pool: &str, workers: &str| -> f64 {
        output_of(Command::new(&program).args([pool, workers]).env("LD_LIBRARY_PATH", &libraries)).parse().unwrap()
    };
    for workers in ["2", "8"] {
        for kind in ["handler", "function"] {
            Comparison::new(format!("an empty {kind} job from C, {workers} workers"), "ns/job")
                .with("rootmesh", || measure(kind, workers))
                .with("GThreadPool", || measure("glib", workers))
                .run(9);
        }
    }
}
