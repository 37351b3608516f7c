//! The command `graph`, which prints a reachability graph.

use magic_forest::{GraphFormat, Result, Search, Settings, Sweep};

use super::{Context, Status, parse_count};

/// The memory limit unless more is asked for, since no tool draws a graph that takes more.
const DEFAULT_MEMORY: u64 = 2 << 30;

/// Print the reachability graph of one forest, or of every forest up to N
#[derive(clap::Args)]
#[command(after_help = "\
Stable forests are marked, and so is a strategy from the start.

Examples:
  magic-forest graph 3 2 1 | dot -Tsvg > graph.svg
  magic-forest graph --max 6 --format graphml > forests.graphml
  magic-forest graph --max 4 --puzzle chameleons --components")]
pub struct Arguments {
    /// Such as 17 55 6, 17,55,6 or goats=17 lions=6 [default: a net's initial marking]
    #[arg(value_name = "FOREST", allow_negative_numbers = true)]
    counts: Vec<String>,
    /// Every forest up to this population
    #[arg(long, value_name = "N", conflicts_with = "counts", value_parser = parse_count)]
    max: Option<u64>,
    /// The file format
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Dot)]
    format: Format,
    /// Give the strongly connected components, and say which are traps
    #[arg(long)]
    components: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Graphml,
    Csv,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let memory =
            context.common.memory.unwrap_or(context.settings.memory_limit().min(DEFAULT_MEMORY));
        let settings = Settings { memory: Some(memory), ..context.settings.clone() };
        let graph = match self.max {
            Some(max) => Sweep::new(&puzzle, max).with(&settings).graph()?,
            None => Search::new(&puzzle, &super::start(&puzzle, &self.counts)?)
                .with(&settings)
                .graph()?,
        };
        let format = match self.format {
            Format::Dot => GraphFormat::Dot,
            Format::Graphml => GraphFormat::GraphMl,
            Format::Csv => GraphFormat::Csv,
        };
        graph.write(format, self.components, &mut context.out)?;
        context.out.finish()?;
        Ok(graph.incomplete().map_or(Status::Done, |why| {
            Status::incomplete_if(
                true,
                format_args!("{why}. Forests with a move left out are open"),
            )
        }))
    }
}
