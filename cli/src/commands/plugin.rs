//! `rootmesh plugin new`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rootmesh_algorithms::Catalogue;
use rootmesh_plugins::sources;

use crate::exit::Exit;
use crate::typing::quoted;

/// A project's own files. Cargo would leave a folder with a real `Cargo.toml` out of this package, hence the endings.
const C_FILES: [(&str, &str); 2] =
    [(".gitignore", "/@PREFIX@@NAME@@SUFFIX@\n"), ("Makefile", include_str!("../../templates/c/Makefile.in"))];
const RUST_FILES: [(&str, &str); 5] = [
    (".gitignore", "/target\n"),
    ("Cargo.toml", include_str!("../../templates/rust/Cargo.toml.in")),
    ("vendor/rootmesh-core/Cargo.toml", include_str!("../../templates/rust/core.toml.in")),
    ("vendor/rootmesh-core/src/lib.rs", "pub mod election;\n#[doc(hidden)]\npub mod internal;\nmod panics;\n"),
    ("vendor/rootmesh-plugins/Cargo.toml", include_str!("../../templates/rust/plugins.toml.in")),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a plugin project with a working election, named after its folder
    New {
        /// The folder, which must be new or empty
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The language
        #[arg(long, default_value = "rust", ignore_case = true)]
        lang: Language,
        /// The election to begin from
        #[arg(long, default_value = "ring", ignore_case = true)]
        template: Template,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rust,
    C,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Template {
    /// A token on a one-way ring
    Ring,
    /// A vote by majority, with timers, chance, terms and stable state, which survives faults
    Timed,
}

impl Template {
    /// The algorithm's file, and its text.
    fn source(self, language: Language) -> (&'static str, &'static str) {
        match (language, self) {
            (Language::C, Template::Ring) => ("@NAME@.c", include_str!("../../templates/c/plugin.c")),
            (Language::C, Template::Timed) => ("@NAME@.c", include_str!("../../templates/c/timed.c")),
            (Language::Rust, Template::Ring) => ("src/lib.rs", include_str!("../../templates/rust/lib.rs")),
            (Language::Rust, Template::Timed) => ("src/lib.rs", include_str!("../../templates/rust/timed.rs")),
        }
    }

    /// The subcommands that try it out, each with its flags.
    fn trials(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Template::Ring => &[("check", "--topology ring:5 --every-order --every-initiator-set")],
            Template::Timed => &[
                ("check", "--topology complete:3 --crashes 1 --restarts 1 --timeouts 1"),
                ("elect", "--topology complete:5 --faults random --seed 1"),
            ],
        }
    }
}

pub fn run(Command::New { folder, lang, template }: &Command, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let name = algorithm_name(folder, catalogue)?;
    refuse_to_overwrite(folder)?;
    let library = name.replace('-', "_");
    let fill = |text: &str| {
        let text = text.replace("@PREFIX@", DLL_PREFIX).replace("@SUFFIX@", DLL_SUFFIX);
        text.replace("@NAME@", &name).replace("@LIBRARY@", &library).replace("@VERSION@", env!("CARGO_PKG_VERSION"))
    };
    let within = |file: &str| for_shell(&folder.join(fill(file)));
    let (templates, copies, build, built) = match lang {
        Language::C => (
            &C_FILES[..],
            vec![(PathBuf::from("rootmesh_plugin.h"), sources::HEADER.as_bytes())],
            format!("make -C {}", for_shell(folder)),
            within("@PREFIX@@NAME@@SUFFIX@"),
        ),
        Language::Rust => (
            &RUST_FILES[..],
            sources::rust().into_iter().map(|(path, bytes)| (Path::new("vendor").join(path), bytes)).collect(),
            format!("cargo build --release --manifest-path {}", within("Cargo.toml")),
            within("target/release/@PREFIX@@LIBRARY@@SUFFIX@"),
        ),
    };
    let mut templates = templates.iter().copied().chain([template.source(*lang)]);
    templates.try_for_each(|(path, text)| write(&folder.join(fill(path)), fill(text).as_bytes()))?;
    copies.iter().try_for_each(|(path, bytes)| write(&folder.join(path), bytes))?;

    let mut out = io::stdout();
    writeln!(out, "Wrote the algorithm {name} in {}. Build it and check it:\n  {build}", folder.display())?;
    for (subcommand, flags) in template.trials() {
        writeln!(out, "  rootmesh {subcommand} {name} --plugin {built} {flags}")?;
    }
    Ok(Exit::Success)
}

fn algorithm_name(folder: &Path, catalogue: &Catalogue) -> anyhow::Result<String> {
    let whole = if folder.file_name().is_some() { folder.to_owned() } else { folder.canonicalize()? };
    let name = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.len() <= 64 && name.chars().all(allowed),
        "the algorithm is named after its folder, and {name:?} will not do; \
         use up to 64 ASCII letters, digits, '-' and '_', and begin with a letter"
    );
    ensure!(catalogue.get(&name).is_err(), "the algorithm name {name:?} is already taken; give the folder another");
    Ok(name)
}

fn refuse_to_overwrite(folder: &Path) -> anyhow::Result<()> {
    match fs::read_dir(folder) {
        Ok(mut entries) => ensure!(entries.next().is_none(), "{} is not empty; pick a new folder", folder.display()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {}
        Err(cause) => return Err(cause).with_context(|| format!("cannot write in {}", folder.display())),
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn for_shell(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}
