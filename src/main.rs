//! The `magic-forest` command.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
