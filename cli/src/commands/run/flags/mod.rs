//! The command line of `run`. Flags that xargs or GNU parallel have keep their spelling.

mod halt;
mod lacking;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;

pub use self::halt::Halt;
pub use self::lacking::explain;
use crate::mesh_options::MeshOptions;

#[derive(clap::Args)]
#[command(args_override_self = true)]
#[command(after_help = "Placeholders:
  {}   the item         {.}   without its extension   {#}  the job's number   {1}     a column
  {/}  its file name    {/.}  both                    {%}  its slot           {name}  a column, with --header
  {//} its folder

Examples:
  find . -name '*.log' -print0 | rootmesh run -0 gzip
  rootmesh run -j4 --timeout 30s convert {} small/{/.}.jpg ::: *.png
  rootmesh run -a urls.txt --retries 3 --joblog log --resume curl -fsSO
  rootmesh run --shell 'sort {} | uniq > {.}.out' ::: *.txt")]
pub struct Arguments {
    /// The command, and after each ::: a list of items, or after :::: files of them. With no placeholder, the item is
    /// appended
    #[arg(trailing_var_arg = true, required = true, value_name = "COMMAND")]
    pub words: Vec<OsString>,
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    pub command: CommandFlags,
    #[command(flatten)]
    pub control: ControlFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub mesh: MeshOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Items end in NUL, as from find -print0
    #[arg(short = '0', long, conflicts_with = "delimiter")]
    pub null: bool,
    /// Items end in this text, which may have escapes such as \t
    #[arg(short, long, value_name = "TEXT", value_parser = values::delimiter, allow_hyphen_values = true)]
    pub delimiter: Option<Box<[u8]>>,
    /// Read items from this file; several give every combination
    #[arg(short, long, alias = "argfile", value_name = "FILE")]
    pub arg_file: Vec<PathBuf>,
    /// Pair the items of several lists in order; a shorter list starts again
    #[arg(long, alias = "xapply")]
    pub link: bool,
    /// The word that begins a list
    #[arg(long, alias = "argsep", value_name = "TEXT", default_value = ":::")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub arg_sep: String,
    /// Split each item into the columns {1}, {2} and so on, at this regular expression
    #[arg(short = 'C', long, alias = "col-sep", value_name = "REGEX", allow_hyphen_values = true)]
    pub colsep: Option<String>,
    /// Items are rows of CSV, whose columns may be quoted. --colsep gives another character than the comma
    #[arg(long)]
    pub csv: bool,
    /// With the value `:`, the first item names the columns, for {name}
    #[arg(long, value_name = ":", value_parser = values::header)]
    pub header: Option<()>,
    #[arg(short = 'r', long, hide = true)]
    no_run_if_empty: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Command")]
pub struct CommandFlags {
    /// Give each command up to N items; with 0, run it once for each item, without the item
    #[arg(short = 'n', long, value_name = "N", short_aliases = ['N', 'L'])]
    #[arg(aliases = ["maxargs", "max-replace-args", "max-lines"])]
    pub max_args: Option<usize>,
    /// Give each command as many items as fit. A word with a placeholder is repeated for each
    #[arg(short = 'X')]
    pub fill: bool,
    /// As -X, but the text around a placeholder is not repeated
    #[arg(short = 'm', conflicts_with = "fill")]
    pub fill_plainly: bool,
    /// This text is the only placeholder, and the item is not appended
    #[arg(short = 'I', value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    pub placeholder: Option<String>,
    #[arg(short = 'i', long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "{}")]
    #[arg(value_parser = NonEmptyStringValueParser::new(), conflicts_with = "placeholder")]
    pub replace: Option<String>,
    /// The command is a script for $SHELL, or on Windows for cmd.exe, in which each item is quoted
    #[arg(long)]
    pub shell: bool,
    /// Keep the command running as a worker process, and send it each item in a frame
    #[arg(long, conflicts_with_all = ["shell", "max_args", "fill", "fill_plainly", "placeholder", "replace", "chaos"])]
    pub worker: bool,
    #[arg(short, long, hide = true, conflicts_with = "shell")]
    quote: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Control")]
pub struct ControlFlags {
    /// Commands that run at once: a number, a share of the cores such as 50%, or +N or -N beside them [default: 100%]
    #[arg(short, long, visible_short_alias = 'P', alias = "max-procs", value_name = "N", value_parser = values::jobs)]
    #[arg(allow_negative_numbers = true, conflicts_with_all = ["workers", "nodes"])]
    pub jobs: Option<usize>,
    /// How often to try a command that fails, in all; 0 is until it succeeds
    #[arg(long, value_name = "N")]
    pub retries: Option<u64>,
    /// How often to try a command that is killed by a signal [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), conflicts_with = "retries")]
    pub attempts: Option<u16>,
    /// End a command that has run for this long, such as 30s or 5m, and fail its line
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    pub timeout: Option<Duration>,
    /// The least time between two starts, such as 0.5 or 200ms
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    pub delay: Option<Duration>,
    /// Start nothing more after a failure. --halt=now also ends what runs; --halt=now,fail=3 and soon,success=1 count
    #[arg(long, alias = "halt-on-error", value_name = "WHEN")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "soon")]
    pub halt: Option<Halt>,
    /// Print the commands, and run none
    #[arg(long, alias = "dryrun")]
    pub dry_run: bool,
    /// Note each job that has ended in this file, in GNU parallel's columns; +FILE appends
    #[arg(long, alias = "jl", value_name = "FILE")]
    pub joblog: Option<PathBuf>,
    /// Skip the jobs that the log has
    #[arg(long, requires = "joblog")]
    pub resume: bool,
    /// Skip the jobs that succeeded, according to the log
    #[arg(long, alias = "resumefailed", requires = "joblog")]
    pub resume_failed: bool,
    /// Keep crashing nodes, the leader among them. A command may then run more than once for a line
    #[arg(long)]
    pub chaos: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Write outputs in input order. It is the default, except with --line-buffer
    #[arg(short, long, alias = "keeporder")]
    pub keep_order: bool,
    /// Write each job's output whole, as it ends
    #[arg(long, conflicts_with = "keep_order")]
    pub unordered: bool,
    /// Write each line as it comes
    #[arg(long, aliases = ["lb", "linebuffer", "line-buffered"])]
    pub line_buffer: bool,
    /// Begin each line of output with the item and a tab
    #[arg(long)]
    pub tag: bool,
    /// As --tag, with this text, which may have placeholders
    #[arg(long, alias = "tag-string", value_name = "TEXT")]
    pub tagstring: Option<OsString>,
    /// Write each job's output to DIR/1/ITEM/stdout and stderr, and not to ours
    #[arg(long, aliases = ["result", "res"], value_name = "DIR")]
    pub results: Option<PathBuf>,
    /// Print each command to standard error as it starts
    #[arg(short = 't')]
    pub show_commands: bool,
    /// Where output that must wait is kept [default: $TMPDIR, or /tmp]
    #[arg(long, alias = "tempdir", value_name = "DIR")]
    pub tmpdir: Option<PathBuf>,
    /// Write the run's figures to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// These ask GNU parallel for what `run` does unasked.
    #[arg(long, aliases = ["eta", "progress", "group", "will-cite", "no-notice"], hide = true)]
    bar: bool,
}

impl OutputFlags {
    pub fn is_ordered(&self) -> bool {
        self.keep_order || !(self.unordered || self.line_buffer)
    }
}
