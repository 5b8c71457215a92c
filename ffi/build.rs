//! Gives the shared library its SONAME, and keeps it loaded after `dlclose`.

use std::env;
use std::path::PathBuf;

const SONAME: &str = "librootmesh.so.1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");
        // Each unload would leak the library's statics, and pull the code from under any abandoned thread.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        link_the_soname();
    }
}

/// Lets a program run against the target folder, with nothing installed. The build does not depend on it.
fn link_the_soname() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    #[cfg(unix)]
    if let Some(profile) = out.ancestors().find(|folder| folder.ends_with("build")).and_then(|build| build.parent()) {
        let _ = std::os::unix::fs::symlink("librootmesh.so", profile.join(SONAME));
    }
}
