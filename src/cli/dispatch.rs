//! Parses the command line, runs the command that it names, and turns the outcome into a status.

use std::io::{ErrorKind, Write};

use clap::{CommandFactory, Parser, Subcommand};
use magic_forest::{Error, Result};

use super::messages::note;
use super::options::Common;
use super::output::{self, Output};
use super::{Context, Status, limits, watch};
use super::{check, classes, graph, guess, prove, puzzles, report, solve, survey, table};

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

pub fn run() -> Status {
    let Cli { command, common } = Cli::parse();
    let settings = limits::apply(&common);
    let watch = watch::Watch::start(&settings.progress, common.quiet);
    let mut context = Context { common, settings, out: Output::new(watch) };
    let result =
        execute(command, &mut context).and_then(|status| context.out.finish().map(|()| status));
    // This takes the progress bar away before an error is printed.
    drop(context);
    match result {
        Ok(status) => status,
        // A reader such as `head` has all that it wants.
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Status::Done,
        Err(error) => {
            note(format_args!("error: {error}"));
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
