//! What a survey finds out about one puzzle.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::census::Census;
use crate::claims::Verdict;
use crate::error::Result;
use crate::explore::Sweep;
use crate::puzzle::Parameter;
use crate::theory::Guess;

/// How many stable families a cell lists.
const MOST_FAMILIES: usize = 40;

/// One line of `survey.csv`, and the stored form of a result. A failed puzzle has only its name,
/// its file, what was set and its `error`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SurveyRow {
    /// The puzzle's name.
    pub puzzle: String,
    /// The file as it was given, if the puzzle came from one.
    pub file: String,
    /// The number of species.
    pub species: Option<usize>,
    /// The values that the survey has set, which have a column each. They are not stored.
    #[serde(skip)]
    pub parameters: Vec<Parameter>,
    /// The rules, joined by `; `.
    pub rules: String,
    /// The group of the invariants' values, such as `Z2 × Z2`.
    pub class_group: String,
    /// The families of stable forests, ending in `…` if there are more.
    pub stable_families: String,
    /// The forests up to the bound.
    #[serde(with = "count")]
    pub forests: Option<u128>,
    /// The moves from them.
    #[serde(with = "count")]
    pub moves: Option<u128>,
    /// The stable forests among them.
    #[serde(with = "count")]
    pub stable: Option<u128>,
    /// The share that settles.
    pub settles_share: Option<f64>,
    /// The share that never does.
    pub never_share: Option<f64>,
    /// The share whose fate is unknown.
    pub unknown_share: Option<f64>,
    /// The mean of `steps` over the forests that settle.
    pub steps_mean: Option<f64>,
    /// The largest `steps`.
    pub steps_max: Option<u64>,
    /// The mean of `best` over the forests that settle.
    pub best_mean: Option<f64>,
    /// The largest `best`.
    pub best_max: Option<u64>,
    /// The worst of the claims' verdicts.
    pub verdict: Option<Verdict>,
    /// Each claim with its verdict, joined by `; `.
    pub claims: String,
    /// The guessed formula, on one line.
    pub formula: String,
    /// `proved`, `checked` or `none`, if a formula was sought.
    pub formula_verdict: String,
    /// Why there is no result.
    pub error: String,
}

/// A count is stored as a number, or past 64 bits as a decimal string.
mod count {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Number(u64),
        Digits(String),
    }

    pub fn serialize<S: Serializer>(count: &Option<u128>, out: S) -> Result<S::Ok, S::Error> {
        let digits = |count: u128| Stored::Digits(count.to_string());
        count.map(|count| count.try_into().map_or(digits(count), Stored::Number)).serialize(out)
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(stored: D) -> Result<Option<u128>, D::Error> {
        match Option::deserialize(stored)? {
            None => Ok(None),
            Some(Stored::Number(count)) => Ok(Some(count.into())),
            Some(Stored::Digits(digits)) => digits.parse().map(Some).map_err(Error::custom),
        }
    }
}

impl SurveyRow {
    pub(super) fn new(sweep: &Sweep) -> Result<Self> {
        let puzzle = sweep.puzzle;
        let Census { totals, checks, tally, .. } = Census::take(sweep, &[], &mut |_, _, _| ())?;
        let all = tally.overall();
        let stable = puzzle.stable_families();
        let is_cut = !stable.complete || stable.families.len() > MOST_FAMILIES;
        let families = stable.families.iter().take(MOST_FAMILIES).map(ToString::to_string);
        let share = |forests: u128| Some(forests as f64 / totals.forests as f64);
        let settles = all.settles > 0;
        let mean = |sum: u128| settles.then(|| sum as f64 / all.settles as f64);
        Ok(Self {
            species: Some(puzzle.species().len()),
            rules: puzzle.rules().iter().map(|rule| puzzle.equation(rule)).join("; "),
            class_group: puzzle.class_group(),
            stable_families: families.chain(is_cut.then(|| "…".into())).join(" "),
            forests: Some(totals.forests),
            moves: Some(totals.moves),
            stable: Some(totals.stable),
            settles_share: share(all.settles),
            never_share: share(all.never),
            unknown_share: share(all.unknown),
            steps_mean: mean(all.steps.sum),
            steps_max: settles.then_some(all.steps.max),
            best_mean: mean(all.best.sum),
            best_max: settles.then_some(all.best.max),
            verdict: checks.iter().map(|check| check.verdict).max(),
            claims: checks
                .iter()
                .map(|check| format!("{}: {}", check.name, check.verdict))
                .join("; "),
            ..Self::default()
        })
    }

    pub(super) fn with_guess(self, guess: &Guess) -> Self {
        let lines = guess.formula.iter().flat_map(|formula| formula.lines()).map(str::trim);
        let formula = lines.format(" ").to_string().replace("( ", "(").replace(" )", ")");
        Self { formula, formula_verdict: guess.verdict.to_string(), ..self }
    }

    /// Whether it has the values that every finished sweep gives.
    pub(super) fn is_result(&self) -> bool {
        let counts = [self.forests, self.moves, self.stable];
        let shares = [self.settles_share, self.never_share, self.unknown_share];
        let means = [self.steps_mean, self.best_mean];
        let maxima = [self.steps_max, self.best_max];
        let has_measures = !means.contains(&None) && !maxima.contains(&None);
        self.species.is_some()
            && self.verdict.is_some()
            && !counts.contains(&None)
            && !shares.contains(&None)
            && (has_measures || self.settles_share == Some(0.0))
    }

    /// Each column's name and text.
    pub(super) fn cells(&self) -> Vec<(String, String)> {
        let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(self) else {
            return Vec::new();
        };
        let text = |value| match value {
            serde_json::Value::Null => String::new(),
            serde_json::Value::String(text) => text,
            number => number.to_string(),
        };
        let set = self.parameters.iter().map(|Parameter { name, value }| {
            let name =
                if fields.contains_key(name) { format!("param {name}") } else { name.clone() };
            (name, value.to_string())
        });
        let mut set = set.collect_vec();
        let mut cells = Vec::new();
        for (name, value) in fields {
            if name == "rules" {
                cells.append(&mut set);
            }
            cells.push((name, text(value)));
        }
        cells
    }
}
