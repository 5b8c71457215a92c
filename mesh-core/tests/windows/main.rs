//! Commands and worker processes on Windows, which has no `sh` to script them with. So this program is its own child.
//! A worker's output must hold nothing but frames, which is why it does without the usual harness.

#[cfg(windows)]
mod claims;
#[cfg(windows)]
mod roles;

fn main() {
    #[cfg(windows)]
    match std::env::var(roles::VARIABLE) {
        Ok(role) => roles::play(&role).unwrap(),
        Err(_) => libtest_mimic::run(&libtest_mimic::Arguments::from_args(), claims::all()).exit(),
    }
}
