use std::sync::Arc;

use rootmesh_core::election::Algorithm;
use rootmesh_plugins::{LoadError, load};
use rootmesh_tests::plugins::{compile_plugin, in_repository, rust_plugin};

pub fn exported(name: &str) -> Arc<dyn Algorithm> {
    load(rust_plugin("exported")).unwrap().into_iter().find(|algorithm| algorithm.declaration().name == name).unwrap()
}

pub fn yo_yo() -> Arc<dyn Algorithm> {
    load(rust_plugin("yo_yo")).unwrap().remove(0)
}

pub fn valleys() -> Arc<dyn Algorithm> {
    from_c("plugins/examples/valleys/valleys.c", "include", &[]).unwrap()
}

pub fn frozen() -> Arc<dyn Algorithm> {
    from_c("tests/tests/plugins/c/frozen-v1/every_entry.c", "tests/tests/plugins/c/frozen-v1", &[]).unwrap()
}

pub fn quiet(flags: &[&str]) -> Arc<dyn Algorithm> {
    from_c("tests/tests/plugins/c/quiet.c", "include", flags).unwrap()
}

/// `faulty.c`, with one macro defined.
pub fn faulty(definition: &str) -> Result<Arc<dyn Algorithm>, LoadError> {
    faulty_with(&[definition])
}

pub fn faulty_with(definitions: &[&str]) -> Result<Arc<dyn Algorithm>, LoadError> {
    let flags = Vec::from_iter(definitions.iter().flat_map(|definition| ["-D", definition]));
    from_c("tests/tests/plugins/c/faulty.c", "include", &flags)
}

pub fn nameless() -> Arc<dyn Algorithm> {
    from_c("tests/tests/plugins/c/nameless.c", "include", &[]).unwrap()
}

/// The algorithm of a new timed C project, without the lines that hold any of `dropped`.
pub fn timed_template(dropped: &[&str]) -> Arc<dyn Algorithm> {
    let text = std::fs::read_to_string(in_repository("cli/templates/c/timed.c")).unwrap().replace("@NAME@", "vote");
    let kept = text.split_inclusive('\n').filter(|line| !dropped.iter().any(|words| line.contains(words)));
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&source, String::from_iter(kept)).unwrap();
    from_c(source.path().to_str().unwrap(), "include", &[]).unwrap()
}

fn from_c(source: &str, include: &str, flags: &[&str]) -> Result<Arc<dyn Algorithm>, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libplugin.so");
    compile_plugin(source, include, flags, &library);
    Ok(load(library)?.remove(0))
}
