//! Why a claim is false at one forest: the value of each side, and a play that bears it out.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::explore::{Approach, Search, Strategy};
use crate::expr::{Claim, Input, Oracle, Value};
use crate::forest::Forest;
use crate::measures::{Fate, Measure, Measures};
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// Why a claim is false at its counterexample.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Evidence {
    /// The sides of the part of the claim that fails.
    pub sides: Vec<Side>,
    /// The rule of each move of a play that shows the measures, or of the move that changes the class.
    pub play: Option<Vec<String>>,
    /// Where that leads.
    pub outcome: Option<Forest>,
    #[serde(skip)]
    pub(crate) story: Option<String>,
}

/// An expression, and what it comes to at a counterexample.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// As it is written in the claim.
    pub expression: String,
    /// Its value.
    pub value: Value,
}

pub fn against_class(puzzle: &Puzzle, forest: &Forest) -> Result<Evidence> {
    let before = puzzle.class(forest)?;
    for rule in puzzle.rules() {
        let Some(outcome) = rule.apply(forest) else { continue };
        let (name, after) = (rule.name(), puzzle.class(&outcome)?);
        if after != before {
            return Ok(Evidence {
                sides: Vec::new(),
                story: Some(format!("it is in {before}, and {name} leads to {outcome} in {after}")),
                play: Some(vec![name.to_owned()]),
                outcome: Some(outcome),
            });
        }
    }
    Ok(Evidence::default())
}

/// The memory for the search for a play. It is the same for every job, so that the evidence is too.
const SEARCH_MEMORY: u64 = 8 << 20;

/// The part of a claim that fails at a forest, as the sweep saw it there.
#[derive(Clone, Default)]
pub struct Failing {
    pub sides: Vec<Side>,
    /// What the sides read.
    inputs: Vec<Input>,
}

impl Failing {
    pub fn new(claim: &Claim, forest: &Forest, oracle: &Oracle) -> Result<Self> {
        let sides = claim.sides(forest, oracle)?;
        let inputs = sides.iter().flat_map(|(side, _)| side.inputs()).collect();
        let sides =
            sides.into_iter().map(|(side, value)| Side { expression: side.to_string(), value });
        // A side that is a constant tells nothing.
        let sides = sides.filter(|side| side.expression != side.value.to_string());
        Ok(Self { sides: sides.collect(), inputs })
    }
}

pub fn against_claim(
    puzzle: &Puzzle,
    claim: &Claim,
    forest: &Forest,
    failing: &Failing,
    settings: &Settings,
) -> Result<Evidence> {
    let mut evidence = Evidence { sides: failing.sides.clone(), ..Evidence::default() };
    if !claim.condition().measures().iter().any(|measure| Measure::OF_FATE.contains(measure)) {
        return Ok(evidence);
    }
    evidence.story = Some("a play from it takes a search of its own: use `solve`".into());
    let settings = Settings { memory: Some(SEARCH_MEMORY), ..settings.part() };
    let search = Search::new(puzzle, forest).with(&settings);
    let solution = match search.solve() {
        Err(Error::TooLarge { .. }) => return Ok(evidence),
        solution => solution?,
    };
    if solution.fate == Fate::Never {
        evidence.story = Some("no play from it ends".into());
    }
    let Some(found) = solution.fate.measures() else { return Ok(evidence) };
    let mut ends = failing.inputs.iter().filter_map(|&input| telling_end(puzzle, input, found));
    let play = match ends.find_map(|end| puzzle.claim(&end).ok()) {
        Some(end) => match search.until(&end)? {
            Approach::Reached(outcome, way) => Some((outcome, way)),
            Approach::Unreachable | Approach::Incomplete(_) => None,
        },
        None => solution.outcome.zip(solution.strategy),
    };
    if let Some((outcome, way)) = play {
        evidence.show(puzzle, outcome, &way);
    }
    Ok(evidence)
}

/// The condition on an outcome that shows an input's value, where a strategy would not.
fn telling_end(puzzle: &Puzzle, input: Input, found: &Measures) -> Option<String> {
    match input {
        Input::Number(Measure::Worst) => Some(format!("stable and N == {}", found.worst)),
        Input::Member(Measure::CanSurvive, species) if found.can_survive.contains(&species) => {
            Some(format!("stable and {} > 0", puzzle.spelling(species)))
        }
        Input::Member(Measure::Winners, species) if found.winners.contains(&species) => {
            Some(format!("stable and {} > 0 and N == {}", puzzle.spelling(species), found.best))
        }
        _ => None,
    }
}

impl Evidence {
    fn show(&mut self, puzzle: &Puzzle, outcome: Forest, way: &Strategy) {
        self.story = Some(match way.steps() {
            0 => "it is stable".into(),
            _ => format!("the play {} ends at {outcome}", way.describe(puzzle)),
        });
        self.play = Some(way.names(puzzle).map(str::to_owned).collect());
        self.outcome = Some(outcome);
    }
}
