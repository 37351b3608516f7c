use std::collections::BTreeSet;
use std::fmt::Display;

use itertools::Itertools;
use magic_forest::{
    Approach, Fate, Forest, Measure, Puzzle, Result, Search, Strategy, Value, by_formula,
    with_commas,
};
use num_rational::BigRational;
use num_traits::ToPrimitive;
use serde_json::{Map, json};

use super::{Context, Status, output};

const WEIGHTS: &str = "a rule's weight is its rate times the number of ways to pick its animals";

/// Search everything that one forest can reach, and give a strategy
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest solve 17 55 6
  magic-forest solve 17 55 6 --count --odds
  magic-forest solve 17 55 6 --until 'goats == wolves'
  magic-forest solve 1000000000000000000 55 6 --formula
  magic-forest solve --puzzle net.pnml")]
pub struct Arguments {
    /// Such as 17 55 6, 17,55,6 or goats=17 lions=6 [default: a net's initial marking]
    #[arg(value_name = "FOREST", allow_negative_numbers = true)]
    counts: Vec<String>,
    /// Count the strategies and the plays, exactly
    #[arg(long)]
    count: bool,
    /// Give the chance of each outcome in random play
    #[arg(long)]
    odds: bool,
    /// Give the odds as exact fractions
    #[arg(long, requires = "odds")]
    exact: bool,
    /// Find a shortest way to a forest where a condition holds
    #[arg(long, value_name = "EXPR", conflicts_with_all = ["count", "odds"], allow_hyphen_values = true)]
    until: Option<String>,
    /// Answer from the puzzle's formulas, with no search
    #[arg(long, conflicts_with_all = ["count", "odds", "until"])]
    formula: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// An answer in both of its forms, as it is put together.
struct Answer<'p> {
    puzzle: &'p Puzzle,
    /// Nothing unless JSON is wanted, since a strategy's moves may be very many.
    object: Option<Map<String, serde_json::Value>>,
    lines: Vec<(&'static str, String)>,
    is_complete: bool,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let start = super::start(&puzzle, &self.counts)?;
        let search = Search::new(&puzzle, &start).with(&context.settings);
        let mut answer = Answer {
            puzzle: &puzzle,
            object: self.json.then(Map::new),
            lines: Vec::new(),
            is_complete: true,
        };
        let class = puzzle.class(&start)?;
        answer.put("start", || json!(start));
        answer.say("start", answer.animals(&start));
        answer.both("class", &class);
        answer.put("complete", || json!(true));
        if self.formula {
            answer.formulas(&start)?;
        } else if let Some(condition) = &self.until {
            answer.approach(search.until(&puzzle.claim(condition)?)?, condition);
        } else {
            answer.solution(&search)?;
        }
        if self.count {
            answer.counts(&search)?;
        }
        if self.odds {
            answer.odds(&search, self.exact)?;
        }
        let is_complete = answer.is_complete;
        answer.put("complete", || json!(is_complete));
        match &answer.object {
            Some(object) => context.out.json(object)?,
            None => {
                answer.lines.iter().try_for_each(|(name, text)| context.out.field(name, text))?
            }
        }
        context.out.finish()?;
        Ok(Status::incomplete_if(
            !is_complete,
            "the forests that can be reached are endless, or too many for the memory limit",
        ))
    }
}

impl Answer<'_> {
    fn put(&mut self, key: &str, value: impl FnOnce() -> serde_json::Value) {
        if let Some(object) = &mut self.object {
            object.insert(key.into(), value());
        }
    }

    fn say(&mut self, name: &'static str, text: impl Display) {
        self.lines.push((name, text.to_string()));
    }

    fn both(&mut self, key: &'static str, text: &str) {
        self.put(key, || json!(text));
        self.say(key, text);
    }

    /// `(0,0,23): 23 lions`
    fn animals(&self, forest: &Forest) -> String {
        let named = forest
            .alive()
            .map(|species| format!("{} {}", forest[species], self.puzzle.species()[species]));
        let named = named.pad_using(1, |_| "nobody".into()).join(", ");
        if forest.len() > 12 { named } else { format!("{forest}: {named}") }
    }

    fn way(&mut self, strategy: Option<&Strategy>) {
        let puzzle = self.puzzle;
        self.put("strategy", || json!(strategy.map(|way| way.names(puzzle).collect_vec())));
        if let Some(way) = strategy {
            self.say("strategy", way.describe(puzzle));
        }
    }

    fn solution(&mut self, search: &Search) -> Result<()> {
        let solution = search.solve()?;
        self.is_complete = solution.fate != Fate::Unknown;
        let (totals, found) = (solution.totals, solution.fate.measures());
        for (key, count) in
            [("forests", totals.forests), ("moves", totals.moves), ("stable", totals.stable)]
        {
            self.put(key, || json!(count));
        }
        let at_least = if self.is_complete { "" } else { "at least " };
        self.say("reachable", format_args!("{at_least}{}", output::totals(totals)));
        self.both("fate", solution.fate.name());
        let numbers =
            found.map_or([None; 3], |found| [found.best, found.worst, found.steps].map(Some));
        for (measure, number) in Measure::NUMERIC.into_iter().zip(numbers) {
            self.put(measure.name(), || json!(number));
            if let Some(number) = number {
                self.say(measure.name(), number);
            }
        }
        let sets = [
            (Measure::Winners, found.map(|f| &f.winners)),
            (Measure::CanSurvive, found.map(|f| &f.can_survive)),
        ];
        for (measure, set) in sets {
            let names = set
                .unwrap_or(&BTreeSet::new())
                .iter()
                .map(|&s| self.puzzle.species()[s].clone())
                .collect_vec();
            self.put(measure.name(), || json!(names));
            if set.is_some() {
                self.say(
                    measure.name(),
                    if names.is_empty() { "nobody".into() } else { names.join(", ") },
                );
            }
        }
        self.way(solution.strategy.as_ref());
        self.put("outcome", || json!(solution.outcome));
        if let Some(outcome) = &solution.outcome {
            self.say("outcome", self.animals(outcome));
        }
        Ok(())
    }

    fn approach(&mut self, approach: Approach, condition: &str) {
        self.is_complete = approach != Approach::Unknown;
        self.both("until", condition);
        let (reached, text, end) = match approach {
            Approach::Reached(forest, way) => {
                (Some(true), self.animals(&forest), Some((forest, way)))
            }
            Approach::Unreachable => {
                (Some(false), "no: it holds at no forest that can be reached".into(), None)
            }
            Approach::Unknown => (None, "unknown".into(), None),
        };
        let (forest, way) = end.unzip();
        self.put("reached", || json!(reached));
        self.say("reached", text);
        self.put("forest", || json!(forest));
        self.put("steps", || json!(way.as_ref().map(Strategy::steps)));
        if let Some(way) = &way {
            self.say("steps", way.steps());
        }
        self.way(way.as_ref());
    }

    fn formulas(&mut self, start: &Forest) -> Result<()> {
        let values = by_formula(self.puzzle, start)?;
        self.put("searched", || json!(false));
        self.put("method", || json!("formula"));
        self.say("method", "formula: nothing was searched, so this is as true as the claims");
        self.both(
            "fate",
            if values.iter().any(|each| each.value == Value::Never) { "never" } else { "settles" },
        );
        for each in &values {
            self.put(each.measure.name(), || {
                json!(Some(each.value).filter(|value| *value != Value::Never))
            });
            self.say(
                each.measure.name(),
                format_args!(
                    "{}, by {}: {}",
                    each.value,
                    each.claim.name(),
                    each.claim.condition()
                ),
            );
        }
        self.put("claims", || json!(values.iter().map(|each| each.claim.name()).collect_vec()));
        Ok(())
    }

    fn counts(&mut self, search: &Search) -> Result<()> {
        let counts = if self.is_complete { search.count()? } else { None };
        self.is_complete = counts.is_some();
        let (strategies, plays) =
            counts.map(|counts| (counts.strategies.to_string(), counts.plays.to_string())).unzip();
        for (key, count) in [("strategies", strategies), ("plays", plays)] {
            self.put(key, || json!(count));
            match count.as_deref() {
                Some("infinite") => self.say(key, "infinitely many"),
                count => self.say(key, count.map_or("unknown".into(), with_commas)),
            }
        }
        Ok(())
    }

    fn odds(&mut self, search: &Search, exact: bool) -> Result<()> {
        let odds = match (self.is_complete, exact) {
            (false, _) => None,
            (true, true) => search.odds()?.map(|odds| {
                odds.map(|chance: BigRational| Chance {
                    number: chance.to_f64().unwrap_or(0.0),
                    fraction: Some(chance.to_string()),
                })
            }),
            (true, false) => {
                search.odds()?.map(|odds| odds.map(|number| Chance { number, fraction: None }))
            }
        };
        self.is_complete = odds.is_some();
        let Some(odds) = odds else {
            self.put("outcomes", || json!(null));
            return Ok(());
        };
        self.both("weights", WEIGHTS);
        let mut outcomes = Vec::new();
        for (forest, chance) in &odds.outcomes {
            let mut outcome = json!({ "forest": forest, "probability": chance.number });
            if let Some(fraction) = &chance.fraction {
                outcome["exact"] = json!(fraction);
            }
            outcomes.push(outcome);
            self.say("odds", format_args!("{chance:<12} {}", self.animals(forest)));
        }
        self.put("outcomes", || json!(outcomes));
        for (key, chance) in [
            ("never_settles", Some(&odds.never)),
            ("expected_survivors", odds.expected_survivors.as_ref()),
        ] {
            self.put(key, || json!(chance.map(|chance| chance.number)));
            if exact {
                self.put(&format!("{key}_exact"), || {
                    json!(chance.and_then(|chance| chance.fraction.as_ref()))
                });
            }
        }
        self.say("odds", format_args!("{:<12} never settles", odds.never));
        if let Some(survivors) = &odds.expected_survivors {
            let given = if odds.never.number > 0.0 { ", given that play settles" } else { "" };
            self.say("expected", format_args!("{survivors} survivors{given}"));
        }
        Ok(())
    }
}

struct Chance {
    number: f64,
    fraction: Option<String>,
}

impl Display for Chance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.fraction, self.number) {
            (Some(fraction), _) => f.pad(fraction),
            (None, 0.0) => f.pad("0"),
            (None, number @ ..1e-4) => f.pad(&format!("{number:.5e}")),
            (None, number) => f.pad(&format!("{number:.8}")),
        }
    }
}
