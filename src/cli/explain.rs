//! The options that show a job's plan and force its paths.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use magic_forest::{FastPath, Paths, Plan, Vectors};

use super::messages::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct PathOptions {
    /// Print to standard error which paths the job takes, and why
    #[arg(long, global = true)]
    explain: bool,
    /// Turn a path that --explain names on or off, such as runs=off; no answer changes
    #[arg(long, global = true, value_name = "PATH=on|off", value_parser = parse_switch, hide_short_help = true)]
    force: Vec<(FastPath, bool)>,
    /// The vector instructions, such as avx2 [default: the widest]
    #[arg(long, global = true, value_name = "SET", hide_short_help = true)]
    vectors: Option<Vectors>,
}

impl PathOptions {
    pub fn paths(&self) -> Paths {
        let mut paths = Paths::default();
        for &(path, is_on) in &self.force {
            paths = paths.force(path, is_on);
        }
        if let Some(vectors) = self.vectors {
            paths = paths.force_vectors(vectors);
        }
        if self.explain { paths.explain(printer()) } else { paths }
    }
}

/// A list or a survey makes thousands of plans, so only the first with each set of choices is shown.
fn printer() -> impl Fn(&Plan) {
    let shown = Mutex::new(HashSet::new());
    move |plan| {
        let choices: Vec<_> = plan.choices.iter().map(|each| (each.path, each.is_chosen)).collect();
        if shown.lock().unwrap_or_else(PoisonError::into_inner).insert(choices) {
            note(format_args!("{plan}"));
        }
    }
}

fn parse_switch(text: &str) -> Result<(FastPath, bool), String> {
    let (name, is_on) = match text.split_once('=') {
        Some((name, "on")) => (name, true),
        Some((name, "off")) => (name, false),
        _ => return Err("expected a path and =on or =off, such as runs=off".into()),
    };
    Ok((name.parse().map_err(|error: magic_forest::Error| error.to_string())?, is_on))
}
