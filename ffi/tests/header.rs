//! Holds `include/rootmesh.h` to the source. `make header` rewrites it.

use std::path::Path;
use std::{env, fs};

/// Puts a comment of one line on one line, and the star of the renamed `Text` type beside its name.
fn tidy(header: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in header.lines() {
        lines.push(line.replace("char * ", "char *"));
        if let [.., open, text, close] = &lines[..]
            && (open.trim(), close.trim()) == ("/**", "*/")
        {
            let joined = format!("{open}{} */", &text.trim()[1..]);
            lines.splice(lines.len() - 3.., [joined]);
        }
    }
    lines.join("\n") + "\n"
}

#[test]
fn the_committed_header_is_the_generated_one() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    config.after_includes = Some(format!(
        "\n/** The version of this header. */\n#define ROOTMESH_VERSION \"{}\"\n#define ROOTMESH_VERSION_MAJOR {}\n\
         #define ROOTMESH_VERSION_MINOR {}\n#define ROOTMESH_VERSION_PATCH {}",
        env!("CARGO_PKG_VERSION"),
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ));
    let mut bytes = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut bytes);
    let generated = tidy(&String::from_utf8(bytes).unwrap());

    let header = folder.join("../include/rootmesh.h");
    if env::var_os("ROOTMESH_WRITE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read_to_string(header).unwrap() == generated, "include/rootmesh.h is stale; run `make header`");
}

#[test]
fn the_plugin_crate_has_the_current_plugin_header() {
    let read = |path: &str| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    let is_current = read("../plugins/include/rootmesh_plugin.h") == read("../include/rootmesh_plugin.h");
    assert!(is_current, "copy include/rootmesh_plugin.h to plugins/include");
}
