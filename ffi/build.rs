//! Gives the shared library the name that programs look for, and keeps it loaded after `dlclose`.

use std::env;
use std::path::PathBuf;

const SONAME: &str = "librootmesh.so.1";
const INSTALL_NAME: &str = "librootmesh.1.dylib";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");
            // Each unload would leak the library's statics, and pull the code from under any abandoned thread.
            println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
            link("librootmesh.so", SONAME);
        }
        // This system never unloads a library that has thread-local variables.
        Ok("macos") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/{INSTALL_NAME}");
            link("librootmesh.dylib", INSTALL_NAME);
        }
        _ => {}
    }
}

/// Lets a program run against the target folder, with nothing installed. The build does not depend on it.
fn link(library: &str, name: &str) {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;

    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    if let Some(profile) = out.ancestors().find(|folder| folder.ends_with("build")).and_then(|build| build.parent()) {
        let _ = symlink(library, profile.join(name));
    }
}
