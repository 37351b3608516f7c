//! The command line: a file for each command, with arguments in and text out.

mod check;
mod classes;
mod explain;
mod graph;
mod guess;
mod limits;
mod output;
mod prove;
mod puzzles;
mod report;
pub mod signals;
mod solve;
mod survey;
mod table;
mod watch;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use magic_forest::{Error, Forest, Puzzle, Result, Settings};

use output::Output;

/// Explore every state of the magic forest puzzle and its generalisations, and test claims
/// against the search.
#[derive(Parser)]
#[command(
    name = "magic-forest",
    bin_name = "magic-forest",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  magic-forest solve 17 55 6
  magic-forest report --max 1000
  magic-forest check 'best >= worst' --max 200 --puzzle weighted

Exit status: 0 done, and every claim holds; 1 a claim fails; 2 bad input, an I/O error or a job \
too large; 3 incomplete; 130, 143 or 129 ended by Ctrl-C, SIGTERM or SIGHUP."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Arguments),
    Table(table::Arguments),
    Solve(solve::Arguments),
    Check(check::Arguments),
    Prove(prove::Arguments),
    Guess(guess::Arguments),
    Graph(graph::Arguments),
    Classes(classes::Arguments),
    Survey(survey::Arguments),
    Puzzles(puzzles::Arguments),
    /// Print a script that completes commands and options in a shell
    #[command(
        after_help = "Example:\n  magic-forest completions bash > ~/.local/share/bash-completion/completions/magic-forest"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// A built-in puzzle, a .rules file or a PNML net [default: classic]
    #[arg(short, long, global = true, value_name = "NAME|FILE")]
    puzzle: Option<PathBuf>,
    /// The number of species, for a puzzle that declares a range such as x1..x4
    #[arg(long, global = true, value_name = "K", value_parser = parse_amount)]
    species: Option<usize>,
    /// The most threads [default: the processors that the job has]
    #[arg(long, global = true, value_name = "T", value_parser = parse_threads)]
    threads: Option<u16>,
    /// The most memory, such as 512M or 8G [default: four fifths of what the job has]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
    /// Search by plain BFS over an explicit graph: slow, to double-check a result
    #[arg(long, global = true)]
    reference: bool,
    /// Show no progress
    #[arg(short, long, global = true)]
    quiet: bool,
    #[command(flatten)]
    paths: explain::PathOptions,
}

/// What every command is given beside its own arguments.
struct Context {
    common: Common,
    settings: Settings,
    out: Output,
}

impl Context {
    fn puzzle(&self) -> Result<Puzzle> {
        let name = self.common.puzzle.as_deref().unwrap_or("classic".as_ref());
        Puzzle::load_family(name, self.common.species)
    }
}

/// How a command ended. Of several, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done,
    Incomplete,
    ClaimFails,
    BadInput,
    Interrupted,
}

impl Status {
    fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::ClaimFails => 1,
            Self::BadInput => 2,
            Self::Incomplete => 3,
            Self::Interrupted => 130,
        }
    }

    /// Says on standard error why a result is incomplete, if it is.
    fn incomplete_if(is_incomplete: bool, why: impl std::fmt::Display) -> Self {
        if !is_incomplete {
            return Self::Done;
        }
        output::note(format_args!("incomplete: {why}"));
        Self::Incomplete
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.code().into()
    }
}

pub fn run() -> Status {
    let Cli { command, common } = Cli::parse();
    let settings = limits::apply(&common);
    let watch = watch::Watch::start(&settings.progress, common.quiet);
    let mut context = Context { common, settings, out: Output::new(watch) };
    let result =
        execute(command, &mut context).and_then(|status| context.out.finish().map(|()| status));
    drop(context);
    match result {
        Ok(status) => status,
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Status::Done,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            if matches!(error, Error::Interrupted) { Status::Interrupted } else { Status::BadInput }
        }
    }
}

fn execute(command: Command, context: &mut Context) -> Result<Status> {
    match command {
        Command::Report(arguments) => arguments.run(context),
        Command::Table(arguments) => arguments.run(context),
        Command::Solve(arguments) => arguments.run(context),
        Command::Check(arguments) => arguments.run(context),
        Command::Prove(arguments) => arguments.run(context),
        Command::Guess(arguments) => arguments.run(context),
        Command::Graph(arguments) => arguments.run(context),
        Command::Classes(arguments) => arguments.run(context),
        Command::Survey(arguments) => arguments.run(context),
        Command::Puzzles(arguments) => arguments.run(context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "magic-forest", &mut script);
            context.out.write_all(&script).map_err(Error::at(output::NAME))?;
            Ok(Status::Done)
        }
    }
}

fn parse_count(text: &str) -> Result<u64, String> {
    magic_forest::parse_count(text).map_err(|why| why.to_string())
}

/// As [`parse_count`], for how many there are of something held in memory.
fn parse_amount(text: &str) -> Result<usize, String> {
    parse_count(text)?.try_into().map_err(|_| format!("the limit is {}", usize::MAX))
}

fn parse_threads(text: &str) -> Result<u16, String> {
    match parse_count(text)? {
        threads @ 1..=1024 => Ok(threads as u16),
        _ => Err("expected a number from 1 to 1024".into()),
    }
}

fn parse_memory(text: &str) -> Result<u64, String> {
    match parse_count(text) {
        Ok(bytes @ 1..) => Ok(bytes),
        _ => limits::parse_size(text),
    }
}

/// The forest that these arguments spell; or, with none, a net's initial marking.
fn start(puzzle: &Puzzle, words: &[String]) -> Result<Forest> {
    match puzzle.start() {
        Some(marking) if words.is_empty() => Ok(marking.clone()),
        _ => puzzle.parse_forest(&words.join(" ")),
    }
}
