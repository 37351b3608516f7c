//! What `solve` has found, as text and as JSON.

use std::collections::BTreeSet;
use std::fmt::Display;

use itertools::Itertools;
use magic_forest::{
    Amount, Approach, CheckedFormulas, Claim, Explored, Fate, Forest, Incomplete, Measure, Odds,
    Puzzle, Result, Solution, Strategy, Trap, Value, with_commas,
};
use num_traits::Zero;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, json};

use super::odds::{self, Chance};
use crate::cli::{Status, output};

const WEIGHTS: &str = "a rule's weight is its rate times the number of ways to pick its animals";

/// An answer in both of its forms, as it is put together.
pub struct Answer<'p> {
    puzzle: &'p Puzzle,
    /// Nothing unless JSON is wanted.
    object: Option<Map<String, serde_json::Value>>,
    lines: Vec<(&'static str, String)>,
    /// These two may be long, so they are spelled out only as they are written.
    strategy: Option<Strategy>,
    odds: Option<Odds<Chance>>,
    incomplete: Option<Incomplete>,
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

impl<'p> Answer<'p> {
    pub fn new(puzzle: &'p Puzzle, start: &Forest, is_json: bool) -> Result<Self> {
        let mut answer = Self {
            puzzle,
            object: is_json.then(Map::new),
            lines: Vec::new(),
            strategy: None,
            odds: None,
            incomplete: None,
        };
        answer.put("start", || json!(start));
        answer.say("start", answer.animals(start));
        answer.both("class", &puzzle.class(start)?);
        answer.put("complete", || json!(true));
        Ok(answer)
    }

    pub fn write(mut self, out: &mut output::Output) -> Result<Status> {
        let is_complete = self.incomplete.is_none();
        self.put("complete", || json!(is_complete));
        if self.object.is_some() {
            out.json(&self)?;
        } else {
            self.write_text(out)?;
        }
        out.finish()?;
        Ok(self.incomplete.map_or(Status::Done, |why| Status::incomplete_if(true, why)))
    }

    fn write_text(&self, out: &mut output::Output) -> Result<()> {
        self.lines.iter().try_for_each(|(name, text)| out.field(name, text))?;
        let Some(odds) = &self.odds else { return Ok(()) };
        for (forest, chance) in &odds.outcomes {
            out.field("odds", format_args!("{chance:<12} {}", self.animals(forest)))?;
        }
        out.field("odds", format_args!("{:<12} never settles", odds.never))?;
        let Some(survivors) = &odds.expected_survivors else { return Ok(()) };
        let given =
            if odds.never.value.size().is_zero() { "" } else { ", given that play settles" };
        out.field("expected", format_args!("{survivors} survivors{given}"))
    }

    /// Does a further part of the job, unless one was cut short before, and notes if this one is.
    pub fn attempt<T>(
        &mut self,
        part: impl FnOnce() -> Result<Result<T, Incomplete>>,
    ) -> Result<Option<T>> {
        if self.incomplete.is_some() {
            return Ok(None);
        }
        Ok(part()?.map_err(|why| self.incomplete = Some(why)).ok())
    }

    /// As [`Self::attempt`], for a question to the moves, if they could be kept.
    pub fn ask<T>(
        &mut self,
        explored: Option<&Explored>,
        question: impl FnOnce(&Explored) -> Result<Result<T, Incomplete>>,
    ) -> Result<Option<T>> {
        explored.map_or(Ok(None), |explored| self.attempt(|| question(explored)))
    }

    pub fn put(&mut self, key: &str, value: impl FnOnce() -> serde_json::Value) {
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

    pub fn solution(&mut self, solution: &Solution) {
        self.incomplete = solution.incomplete.clone();
        let totals = solution.exact_totals.clone();
        let found = solution.fate.measures();
        for (key, count) in
            [("forests", &totals.forests), ("moves", &totals.moves), ("stable", &totals.stable)]
        {
            // Whole numbers past 2^53 are written as strings, so these are no exception.
            self.put(key, || {
                u64::try_from(count).map_or(json!(count.to_string()), |small| json!(small))
            });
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
        self.way(solution.strategy.clone());
        self.put("outcome", || json!(solution.outcome));
        if let Some(outcome) = &solution.outcome {
            self.say("outcome", self.animals(outcome));
        }
    }

    /// A trap gets a line only where the fate is `settles`, since the other fates say as much.
    pub fn trap(&mut self, trap: Trap, fate: &Fate) {
        let can_be_trapped = (trap != Trap::Unknown).then_some(trap != Trap::Absent);
        self.put("can_be_trapped", || json!(can_be_trapped));
        if fate.measures().is_none() {
            return;
        }
        match trap {
            Trap::Absent => {}
            Trap::Reached(forest, way) => {
                let way = way.describe(self.puzzle);
                self.put("trap", || json!(forest));
                self.say(
                    "trap",
                    format_args!(
                        "it need not settle: the play {way} leads into a trap at {forest}"
                    ),
                );
            }
            Trap::Present => {
                self.put("trap", || json!(null));
                self.say("trap", "it need not settle: some play leads into a trap");
            }
            Trap::Unknown => {
                self.say(
                    "trap",
                    "unknown: at this size, only --show 'ends_in(stable)' looks for one",
                );
            }
        }
    }

    pub fn show(&mut self, text: &str, value: &Amount) {
        if let Some(object) = &mut self.object {
            object.entry("shown").or_insert(json!({}))[text] = json!(value);
        }
        self.say("shown", format_args!("{text} = {value}"));
    }

    pub fn approach_on(&mut self, explored: Option<&Explored>, goal: &Claim) -> Result<()> {
        let found = self.ask(explored, |explored| explored.until(goal))?;
        let why = self.incomplete.clone();
        if let Some(found) = why.map(Err).or(found.map(Ok)) {
            self.approach(found.into(), goal);
        }
        Ok(())
    }

    pub fn shortest_ways(&mut self, explored: Option<&Explored>, goal: &Claim) -> Result<()> {
        let ways = self.ask(explored, |explored| explored.shortest_ways(goal))?;
        self.count("strategies", ways.map(|ways| ways.to_string()));
        Ok(())
    }

    pub fn chance(&mut self, explored: Option<&Explored>, goal: &Claim, exact: bool) -> Result<()> {
        let (chance, fraction) = if exact {
            let fraction = self.ask(explored, |explored| explored.exact_chance(goal))?;
            (fraction.as_ref().map(|fraction| Amount::Real(fraction.into())), fraction)
        } else {
            (self.ask(explored, |explored| explored.chance(goal))?, None)
        };
        let chance = chance.unwrap_or(Amount::Unknown);
        self.both("weights", WEIGHTS);
        self.put("chance", || json!(chance));
        let fraction = fraction.map(|fraction| fraction.to_string());
        if exact {
            self.put("chance_exact", || json!(fraction));
        }
        self.say("chance", fraction.unwrap_or_else(|| chance.to_string()));
        Ok(())
    }

    pub fn approach(&mut self, approach: Approach, goal: &Claim) {
        self.say("until", goal.condition());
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

    pub fn formulas(&mut self, formulas: &CheckedFormulas, start: &Forest) -> Result<()> {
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

    pub fn counts(&mut self, explored: Option<&Explored>) -> Result<()> {
        let counts = self.ask(explored, |explored| explored.count())?;
        let (strategies, plays) =
            counts.map(|counts| (counts.strategies.to_string(), counts.plays.to_string())).unzip();
        self.count("strategies", strategies);
        self.count("plays", plays);
        Ok(())
    }

    fn count(&mut self, key: &'static str, count: Option<String>) {
        self.put(key, || json!(count));
        match count.as_deref() {
            Some("infinite") => self.say(key, "infinitely many"),
            count => self.say(key, count.map_or("unknown".into(), with_commas)),
        }
    }

    pub fn odds(&mut self, explored: Option<&Explored>, exact: bool) -> Result<()> {
        let Some(odds) = self.ask(explored, |explored| odds::find(explored, exact))? else {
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
