mod answer;
mod odds;

use itertools::Itertools;
use magic_forest::{
    Amount, Claim, Expression, Fate, Forest, Formulas, Measure, Part, Puzzle, Quantity, Result,
    Search, Solution, Value,
};
use serde_json::json;

use super::{Context, Status};
use answer::Answer;

/// Where the search was cut short, a sweep may take as long as keeping so many forests would.
const FORESTS_IF_CUT_SHORT: u64 = 10_000_000;

/// Search everything that one forest can reach, and give a strategy
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest solve 17 55 6
  magic-forest solve 17 55 6 --count --odds
  magic-forest solve 17 55 6 --until 'goats == wolves'
  magic-forest solve 17 55 6 --show grundy --show 'chance(stable and lions > 0)'
  magic-forest solve 1000000000000000000 55 6 --formula
  magic-forest solve --puzzle net.pnml")]
pub struct Arguments {
    /// Such as 17 55 6, 17,55,6 or goats=17 lions=6 [default: a net's initial marking]
    #[arg(value_name = "FOREST", allow_negative_numbers = true)]
    counts: Vec<String>,
    /// Count the strategies and the plays, exactly; with --until, the shortest ways
    #[arg(long)]
    count: bool,
    /// Give the chance of each outcome in random play; with --until, of getting there
    #[arg(long)]
    odds: bool,
    /// Give the odds as exact fractions
    #[arg(long, requires = "odds")]
    exact: bool,
    /// Find a shortest way to a forest where a condition holds
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    until: Option<String>,
    /// Give the value of an expression at the start, such as 'most(lions)' or 'duration'; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    show: Vec<String>,
    /// Answer from the puzzle's formulas, once they hold on the smallest forests
    #[arg(long, conflicts_with_all = ["count", "odds", "until", "show"])]
    formula: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let start = super::start(&puzzle, &self.counts)?;
        let mut answer = Answer::new(&puzzle, &start, self.json)?;
        if self.formula {
            answer.formulas(&Formulas::new(&puzzle).with(&context.settings).check()?, &start)?;
        } else {
            let search = Search::new(&puzzle, &start).with(&context.settings);
            self.search(&puzzle, &start, &search, &mut answer)?;
        }
        answer.write(&mut context.out)
    }

    /// The moves are kept once, for all the options that need them.
    fn search(
        &self,
        puzzle: &Puzzle,
        start: &Forest,
        search: &Search,
        answer: &mut Answer,
    ) -> Result<()> {
        let goal = self.until.as_ref().map(|text| puzzle.claim(text)).transpose()?;
        let shown: Vec<Quantity> =
            self.show.iter().unique().map(|text| puzzle.quantity(text)).try_collect()?;
        if let Some(text) = &self.until {
            answer.put("until", || json!(text));
        }
        let solution = goal.is_none().then(|| search.solve()).transpose()?;
        let needs_moves = self.odds || self.count;
        let without_moves = |quantity: &Quantity| {
            let Ok(expression) = puzzle.expression(&quantity.to_string()) else { return Ok(None) };
            at_hand(&expression, start, solution.as_ref(), (!needs_moves).then_some(search))
        };
        let known: Vec<_> = shown.iter().map(without_moves).try_collect()?;
        if let Some(solution) = &solution {
            answer.solution(solution);
        }
        let part = match (self.odds, self.count) {
            (true, _) => Some(Part::Odds),
            (_, true) => Some(Part::Counts),
            _ => known.contains(&None).then_some(Part::Search),
        };
        // A way to a condition on counts alone may be found though the rest is endless.
        let is_plain = |goal: &&Claim| part.is_none() || goal.condition().measures().is_empty();
        let plain_goal = goal.as_ref().filter(is_plain);
        if let Some(goal) = plain_goal {
            answer.approach(search.until(goal)?, goal);
        }
        let keep_moves = |part| match &goal {
            Some(goal) if !known.contains(&None) => search.keep_moves_until(goal, part),
            _ => search.keep_moves(part),
        };
        let explored = part.map(|part| answer.attempt(|| keep_moves(part)));
        let explored = explored.transpose()?.flatten();
        let explored = explored.as_ref();
        if let Some(goal) = goal.as_ref().filter(|_| plain_goal.is_none()) {
            answer.approach_on(explored, goal)?;
        }
        if let Some(solution) = &solution {
            answer.trap(search.trap(solution, explored)?, &solution.fate);
        }
        match &goal {
            Some(goal) if self.count => answer.shortest_ways(explored, goal)?,
            None if self.count => answer.counts(explored)?,
            _ => {}
        }
        match &goal {
            Some(goal) if self.odds => answer.chance(explored, goal, self.exact)?,
            None if self.odds => answer.odds(explored, self.exact)?,
            _ => {}
        }
        for ((text, quantity), known) in self.show.iter().unique().zip(&shown).zip(known) {
            let value = match known {
                Some(value) => Some(Amount::Whole(value)),
                None => answer.ask(explored, |explored| explored.value(quantity))?,
            };
            answer.show(text, &value.unwrap_or(Amount::Unknown));
        }
        Ok(())
    }
}

/// The value of an expression, if the counts and the solution give it, or else a sweep by `search`.
fn at_hand(
    expression: &Expression,
    start: &Forest,
    solution: Option<&Solution>,
    search: Option<&Search>,
) -> Result<Option<Value>> {
    let fate = solution.map_or(&Fate::Unknown, |solution| &solution.fate);
    let is_known = |measure: &Measure| *fate != Fate::Unknown && Measure::OF_FATE.contains(measure);
    if expression.measures().iter().all(is_known) {
        return expression.evaluate(start, fate).map(Some);
    }
    let Some((search, solution)) = search.zip(solution) else { return Ok(None) };
    let least = if *fate == Fate::Unknown { FORESTS_IF_CUT_SHORT } else { 0 };
    search.value_by_sweep(expression, solution.totals.forests.max(least))
}
