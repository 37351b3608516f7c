//! The command `classes`, which lists the invariants and the stable forests.

use itertools::Itertools;
use magic_forest::{Invariant, Result};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use serde_json::{Value, json};

use super::{Context, Status};

/// Derive every linear invariant of the rules, and list the stable forests as families
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest classes
  magic-forest classes --puzzle ring --species 7 --json")]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let out = &mut context.out;
        let invariants = puzzle.invariants();
        let stable = puzzle.stable_families();
        let families = stable.families.iter().map(ToString::to_string).collect_vec();
        if self.json {
            let describe = |invariant: &Invariant| {
                json!({
                    "coefficients": invariant.coefficients().iter().map(number).collect_vec(),
                    "modulus": number(invariant.modulus()),
                    "expression": invariant.expression(&puzzle),
                })
            };
            out.json(&json!({
                "species": puzzle.species(),
                "group": puzzle.class_group(),
                "invariants": invariants.iter().map(describe).collect_vec(),
                "declared": puzzle.class_labels(),
                "stable_families": families,
                "complete": stable.complete,
            }))?;
        } else {
            out.field("species", puzzle.species().join(", "))?;
            out.field("group", puzzle.class_group())?;
            for invariant in invariants {
                let kind = if invariant.modulus().is_zero() { "conserved" } else { "modular" };
                out.field(kind, invariant.expression(&puzzle))?;
            }
            if let Some(labels) = puzzle.class_labels() {
                out.field("declared", labels.join(", "))?;
            }
            let families =
                if families.is_empty() && stable.complete { vec!["none".into()] } else { families };
            families.iter().try_for_each(|family| out.field("stable", family))?;
        }
        out.finish()?;
        let why =
            "there are too many families of stable forests to list; the invariants are all there";
        Ok(Status::incomplete_if(!stable.complete, why))
    }
}

/// A [`Value`] holds no number beyond 64 bits, so those become decimal strings here already.
fn number(value: &BigInt) -> Value {
    value.to_i64().map_or_else(|| value.to_string().into(), Value::from)
}
