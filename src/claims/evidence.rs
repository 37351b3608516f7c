//! Why a claim is false at one forest: the value of each side, and a play that bears it out.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::explore::{Approach, Part, Search, Strategy};
use crate::expr::{Claim, Ending, Input, Oracle, Value};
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
    /// Where a play ends that bears out a nested measure of theirs.
    ending: Option<Ending>,
}

impl Failing {
    pub fn new(claim: &Claim, forest: &Forest, oracle: &Oracle) -> Result<Self> {
        let sides = claim.sides(forest, oracle)?;
        let inputs = sides.iter().flat_map(|(side, _)| side.inputs()).collect();
        let mut endings = sides.iter().map(|(side, _)| Ending::of(side, oracle));
        let ending = endings.find_map(Result::transpose).transpose()?;
        let sides =
            sides.into_iter().map(|(side, value)| Side { expression: side.to_string(), value });
        // A side that is a constant tells nothing.
        let sides = sides.filter(|side| side.expression != side.value.to_string());
        Ok(Self { sides: sides.collect(), inputs, ending })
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
    let settings = Settings { memory: Some(SEARCH_MEMORY), ..settings.part() };
    let search = Search::new(puzzle, forest).with(&settings);
    let has_fate = claim.condition().measures().iter().any(|each| Measure::OF_FATE.contains(each));
    let told = if let Some(ending) = &failing.ending {
        evidence.tell_ending(puzzle, &search, ending)
    } else if failing.inputs.contains(&Input::Number(Measure::Longest)) {
        evidence.tell_longest(puzzle, &search)
    } else if has_fate {
        evidence.tell_fate(puzzle, &search, &failing.inputs)
    } else {
        return Ok(evidence);
    };
    match told {
        Ok(()) | Err(Error::TooLarge { .. }) => {}
        Err(error) => return Err(error),
    }
    evidence.story.get_or_insert("a play from it takes a search of its own: use `solve`".into());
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

/// Each of these leaves the story out if its search does not fit in memory.
impl Evidence {
    fn tell_fate(&mut self, puzzle: &Puzzle, search: &Search, inputs: &[Input]) -> Result<()> {
        let solution = search.solve()?;
        if solution.fate == Fate::Never {
            self.story = Some("no play from it ends".into());
        }
        let Some(found) = solution.fate.measures() else { return Ok(()) };
        let mut ends = inputs.iter().filter_map(|&input| telling_end(puzzle, input, found));
        let play = match ends.find_map(|end| puzzle.claim(&end).ok()) {
            Some(end) => reached(search.until(&end)?),
            None => solution.outcome.zip(solution.strategy),
        };
        self.show(puzzle, play, false);
        Ok(())
    }

    fn tell_longest(&mut self, puzzle: &Puzzle, search: &Search) -> Result<()> {
        let Ok(explored) = search.keep_moves(Part::Search)? else { return Ok(()) };
        match explored.longest_play()? {
            Some(None) => self.story = Some("moves from it can go on for ever".into()),
            play => self.show(puzzle, play.flatten(), false),
        }
        Ok(())
    }

    /// A condition about what can be reached, such as that of `ends_in`, is best seen in a trap.
    fn tell_ending(&mut self, puzzle: &Puzzle, search: &Search, ending: &Ending) -> Result<()> {
        let Some(innermost) = &ending.innermost else {
            let mut condition = ending.condition.clone();
            if ending.is_outcome {
                condition = puzzle.expression("stable")?.and(&condition);
            }
            self.show(puzzle, reached(search.approach(&condition)?), false);
            return Ok(());
        };
        let Ok(explored) = search.keep_moves(Part::Search)? else { return Ok(()) };
        let Some(is_end) = explored.holds(&ending.condition)? else { return Ok(()) };
        let is_telling = explored.holds(innermost)?.unwrap_or_else(|| is_end.clone());
        let in_trap = explored.final_among(&is_end).and_then(|is_final| {
            let telling = explored.nearest(|forest| is_final[forest] && is_telling[forest]);
            telling.or_else(|| explored.nearest(|forest| is_final[forest]))
        });
        let is_final = in_trap.is_some();
        self.show(puzzle, in_trap.or_else(|| explored.nearest(|forest| is_end[forest])), is_final);
        Ok(())
    }

    /// `is_final` says that the play ends at a stable forest or in a trap.
    fn show(&mut self, puzzle: &Puzzle, play: Option<(Forest, Strategy)>, is_final: bool) {
        let Some((outcome, way)) = play else { return };
        let (at_once, at_last) = match (puzzle.is_stable(&outcome), is_final) {
            (true, _) => ("it is stable", "ends at"),
            (false, true) => ("it lies in a trap", "leads into a trap at"),
            (false, false) => ("no move is needed to show it", "leads to"),
        };
        self.story = Some(match way.steps() {
            0 => at_once.into(),
            _ => format!("the play {} {at_last} {outcome}", way.describe(puzzle)),
        });
        self.play = Some(way.names(puzzle).map(str::to_owned).collect());
        self.outcome = Some(outcome);
    }
}

fn reached(approach: Approach) -> Option<(Forest, Strategy)> {
    match approach {
        Approach::Reached(end, way) => Some((end, way)),
        Approach::Unreachable | Approach::Incomplete(_) => None,
    }
}
