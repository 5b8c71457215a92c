//! Finds and builds plugins for tests.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A file of this repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The shared library of a crate that this one depends on: `yo_yo` or `exported`.
pub fn rust_plugin(name: &str) -> PathBuf {
    std::env::current_exe()
        .expect("a test knows its own path")
        .with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

/// Compiles the C file `source` against the header in `include`, both in this repository, into `library`.
///
/// # Panics
/// At any warning.
pub fn compile_plugin(source: &str, include: &str, flags: &[&str], library: &Path) {
    let mut command = Command::new("cc");
    command.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-shared", "-fPIC", "-fvisibility=hidden"]);
    command.args(flags).arg("-I").arg(in_repository(include)).arg(in_repository(source)).arg("-o").arg(library);
    let output = command.output().expect("the tests need a C compiler named cc");
    assert!(output.status.success(), "{source}: {}", String::from_utf8_lossy(&output.stderr));
}
