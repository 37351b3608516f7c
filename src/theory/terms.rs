//! What a formula is written in: the counts of the species, or the counts in ascending order.

use super::fit;
use super::forms::Forms;
use super::renamings::{Fold, Renamings};
use super::writer::FormulaWriter;
use crate::expr::Expression;
use crate::puzzle::Puzzle;
use crate::space;

pub struct Terms {
    pub is_ranked: bool,
    pub forms: Forms,
    pub renamings: Renamings,
    pub writer: FormulaWriter,
}

impl Terms {
    pub fn named(puzzle: &Puzzle, target: &Expression, fold: Fold) -> Self {
        Self {
            is_ranked: false,
            forms: Forms::new(puzzle, target),
            renamings: Renamings::new(fold, puzzle.species().len()),
            writer: named_writer(puzzle, fold),
        }
    }

    pub fn ranked(puzzle: &Puzzle, target: &Expression) -> Self {
        let species = puzzle.species().len();
        let name = |rank| match species - rank {
            from_top if from_top <= rank + 1 => format!("largest({from_top})"),
            _ => format!("smallest({})", rank + 1),
        };
        let names = (0..species).map(name).collect();
        Self {
            is_ranked: true,
            forms: Forms::ranked(puzzle, target),
            renamings: Renamings::new(Fold::None, species),
            writer: FormulaWriter { names, prefers_population: true, fold: Fold::None },
        }
    }

    /// Changes what the cases run over.
    pub fn fold(&mut self, puzzle: &Puzzle, fold: Fold) {
        self.renamings = Renamings::new(fold, puzzle.species().len());
        self.writer = named_writer(puzzle, fold);
    }

    /// The memory for fitting to so many forests, of populations up to `max`.
    pub fn bytes(&self, forests: f64, max: u64) -> f64 {
        let species = self.writer.names.len();
        // A forest that some renaming leaves alone comes more than once.
        let most = 2.0 * space::forests_up_to(species, max);
        fit::bytes(&self.forms, species, most.min(forests * self.renamings.len() as f64))
    }
}

fn named_writer(puzzle: &Puzzle, fold: Fold) -> FormulaWriter {
    let species = puzzle.species().len();
    let letters = |all: &'static str| all.chars().map(String::from).take(species);
    let names = match fold {
        Fold::None => (0..species).map(|at| puzzle.spelling(at)).collect(),
        // A variable would hide a species of its name, and mislead the reader.
        _ if letters("abcdefgh").any(|name| puzzle.species().contains(&name)) => {
            letters("pqrstuvw").collect()
        }
        _ => letters("abcdefgh").collect(),
    };
    FormulaWriter { names, prefers_population: fold == Fold::Species, fold }
}
