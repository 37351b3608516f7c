//! The `magic-forest` command.

mod cli;

fn main() -> std::process::ExitCode {
    let status = cli::run();
    cli::signals::die_if_caught();
    status.into()
}
