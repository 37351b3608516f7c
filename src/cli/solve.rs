mod odds;

use std::collections::BTreeSet;
use std::fmt::Display;

use itertools::Itertools;
use magic_forest::{
    Approach, Fate, Forest, Formulas, Incomplete, Measure, Odds, Puzzle, Result, Search, Strategy,
    Value, with_commas,
};
use num_traits::Zero;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, json};

use super::{Context, Status, output};
use odds::Chance;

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
    /// Answer from the puzzle's formulas, once they hold on the smallest forests
    #[arg(long, conflicts_with_all = ["count", "odds", "until"])]
    formula: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// An answer in both of its forms, as it is put together.
struct Answer<'p> {
    puzzle: &'p Puzzle,
    /// Nothing unless JSON is wanted.
    object: Option<Map<String, serde_json::Value>>,
    lines: Vec<(&'static str, String)>,
    /// These two may be long, so they are spelled out only as they are written.
    strategy: Option<Strategy>,
    odds: Option<Odds<Chance>>,
    incomplete: Option<Incomplete>,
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
            strategy: None,
            odds: None,
            incomplete: None,
        };
        let class = puzzle.class(&start)?;
        answer.put("start", || json!(start));
        answer.say("start", answer.animals(&start));
        answer.both("class", &class);
        answer.put("complete", || json!(true));
        if self.formula {
            answer.formulas(&Formulas::new(&puzzle, &context.settings)?, &start)?;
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
        let is_complete = answer.incomplete.is_none();
        answer.put("complete", || json!(is_complete));
        if self.json {
            context.out.json(&answer)?;
        } else {
            answer.write_text(&mut context.out)?;
        }
        context.out.finish()?;
        Ok(answer.incomplete.map_or(Status::Done, |why| Status::incomplete_if(true, why)))
    }
}

impl Serialize for Answer<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in self.object.iter().flatten() {
            match (key.as_str(), &self.strategy, &self.odds) {
                ("strategy", Some(way), _) => {
                    map.serialize_entry(key, &List(|| way.names(self.puzzle)))?;
                }
                ("outcomes", _, Some(odds)) => {
                    map.serialize_entry(key, &List(|| odds.outcomes.iter().map(odds::outcome)))?;
                }
                _ => map.serialize_entry(key, value)?,
            }
        }
        map.end()
    }
}

/// A JSON list whose items are made as they are written.
struct List<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl Answer<'_> {
    fn write_text(&self, out: &mut output::Output) -> Result<()> {
        self.lines.iter().try_for_each(|(name, text)| out.field(name, text))?;
        let Some(odds) = &self.odds else { return Ok(()) };
        for (forest, chance) in &odds.outcomes {
            out.field("odds", format_args!("{chance:<12} {}", self.animals(forest)))?;
        }
        out.field("odds", format_args!("{:<12} never settles", odds.never))?;
        let Some(survivors) = &odds.expected_survivors else { return Ok(()) };
        let given = if odds.never.size.is_zero() { "" } else { ", given that play settles" };
        out.field("expected", format_args!("{survivors} survivors{given}"))
    }

    /// Does a further part of the job, unless one was cut short before, and notes if this one is.
    fn attempt<T>(
        &mut self,
        part: impl FnOnce() -> Result<Result<T, Incomplete>>,
    ) -> Result<Option<T>> {
        if self.incomplete.is_some() {
            return Ok(None);
        }
        Ok(part()?.map_err(|why| self.incomplete = Some(why)).ok())
    }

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

    fn way(&mut self, strategy: Option<Strategy>) {
        self.put("strategy", || json!(null));
        if let Some(way) = &strategy {
            self.say("strategy", way.describe(self.puzzle));
        }
        self.strategy = strategy;
    }

    fn solution(&mut self, search: &Search) -> Result<()> {
        let solution = search.solve()?;
        self.incomplete = solution.incomplete;
        let (totals, found) = (solution.totals, solution.fate.measures());
        for (key, count) in
            [("forests", totals.forests), ("moves", totals.moves), ("stable", totals.stable)]
        {
            self.put(key, || json!(count));
        }
        let at_least = if solution.fate == Fate::Unknown { "at least " } else { "" };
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
        self.way(solution.strategy);
        self.put("outcome", || json!(solution.outcome));
        if let Some(outcome) = &solution.outcome {
            self.say("outcome", self.animals(outcome));
        }
        Ok(())
    }

    fn approach(&mut self, approach: Approach, condition: &str) {
        self.both("until", condition);
        let (reached, text, end) = match approach {
            Approach::Reached(forest, way) => {
                (Some(true), self.animals(&forest), Some((forest, way)))
            }
            Approach::Unreachable => {
                (Some(false), "no: it holds at no forest that can be reached".into(), None)
            }
            Approach::Incomplete(why) => {
                self.incomplete = Some(why);
                (None, "unknown".into(), None)
            }
        };
        let (forest, way) = end.unzip();
        self.put("reached", || json!(reached));
        self.say("reached", text);
        self.put("forest", || json!(forest));
        self.put("steps", || json!(way.as_ref().map(Strategy::steps)));
        if let Some(way) = &way {
            self.say("steps", way.steps());
        }
        self.way(way);
    }

    fn formulas(&mut self, formulas: &Formulas, start: &Forest) -> Result<()> {
        let values = formulas.at(start)?;
        self.put("searched", || json!(false));
        self.put("method", || json!("formula"));
        self.say(
            "method",
            "formula: this forest was not searched, so this is as true as the claims",
        );
        self.put("checked", || json!(formulas.checked()));
        self.put("checked_max", || json!(formulas.checked_max()));
        let checked = output::counted(formulas.checked(), "forests");
        self.say("checked", format_args!("on {checked} up to N = {}", formulas.checked_max()));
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
        let counts = self.attempt(|| search.count())?;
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
        let Some(odds) = self.attempt(|| odds::find(search, exact))? else {
            self.put("outcomes", || json!(null));
            self.say("odds", "unknown");
            return Ok(());
        };
        self.both("weights", WEIGHTS);
        if let Some(object) = &mut self.object {
            object.insert("outcomes".into(), json!(null));
            odds.never.put(object, "never_settles", "never_settles_exact");
            let keys = ["expected_survivors", "expected_survivors_exact"];
            match &odds.expected_survivors {
                Some(mean) => mean.put(object, keys[0], keys[1]),
                None => {
                    let wanted = if exact { &keys[..] } else { &keys[..1] };
                    object.extend(wanted.iter().map(|&key| (key.into(), json!(null))));
                }
            }
        }
        self.odds = Some(odds);
        Ok(())
    }
}
