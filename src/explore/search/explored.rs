//! One start with every move kept, so that one search answers any number of questions.

use itertools::Itertools;
use num_bigint::BigUint;
use num_rational::BigRational;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::strategy::Strategy;
use crate::error::{Error, Result};
use crate::explore::chain::{self, Amount, Counts, Odds, Probability};
use crate::explore::network::Network;
use crate::explore::reached::Reached;
use crate::explore::{Incomplete, Part};
use crate::expr::{ChainMeasure, Claim, Expression, Leaf, Quantity, Value};
use crate::forest::Forest;
use crate::measures::Measure;

/// The answer to a question, or why it did not fit in memory beside the moves.
type Answer<T> = Result<Result<T, Incomplete>>;

/// Everything that one forest can reach, with every move.
/// [`Search::keep_moves`](crate::Search::keep_moves) makes one.
///
/// ```
/// use magic_forest::{Part, Puzzle, Search};
///
/// let puzzle = Puzzle::load("classic")?;
/// let search = Search::new(&puzzle, &puzzle.forest([17, 55, 6])?);
/// let explored = search.keep_moves(Part::Search)?.expect("it fits in memory");
/// let lions = explored.value(&puzzle.quantity("most(lions)")?)?.expect("it fits in memory");
/// assert_eq!(lions.to_string(), "23");
/// # Ok::<(), magic_forest::Error>(())
/// ```
pub struct Explored<'s> {
    pub(super) network: Network<'s>,
}

impl Explored<'_> {
    /// How many plays and strategies there are.
    ///
    /// # Errors
    /// The job was cancelled.
    pub fn count(&self) -> Answer<Counts> {
        Ok(self.fitted(Part::Counts, chain::count(&self.network)?))
    }

    /// The chance of each outcome in random play, as [`Search::odds`](crate::Search::odds) gives it.
    ///
    /// # Errors
    /// The job was cancelled; or `P` is `f64`, and some chance is too small for it.
    pub fn odds<P: Probability>(&self) -> Answer<Odds<P>> {
        Ok(self.fitted(Part::Odds, P::odds(&self.network)?))
    }

    /// What a quantity comes to at the start.
    ///
    /// # Errors
    /// It has no value, or the job was cancelled.
    pub fn value(&self, quantity: &Quantity) -> Answer<Amount> {
        let mut leaves = Vec::new();
        for leaf in quantity.leaves() {
            let (part, found) = match leaf {
                Leaf::Whole(expression) => {
                    let values = self.values(expression, &[0])?;
                    (Part::Search, values.map(|values| vec![Amount::Whole(values[0])]))
                }
                Leaf::Chain(measure) => {
                    (Part::Odds, chain::on_network(&self.network, measure, &[0])?)
                }
            };
            match self.fitted(part, found) {
                Ok(amounts) => leaves.extend(amounts),
                Err(why) => return Ok(Err(why)),
            }
        }
        let amount = quantity.combine(
            |leaf| Ok(leaves[leaf].clone()),
            |operation, a, b| Amount::apply(operation, a?, b?),
        );
        amount.map(Ok).map_err(|fault| Error::Evaluation {
            expression: quantity.to_string(),
            fault,
            forest: self.network.forest(0).to_string(),
        })
    }

    /// The smallest of the nearest forests where a condition holds, and a shortest way there.
    ///
    /// # Errors
    /// The condition has no value at some forest that can be reached, or the job was cancelled.
    pub fn until(&self, condition: &Claim) -> Answer<Option<(Forest, Strategy)>> {
        self.approach(condition.condition())
    }

    pub(super) fn approach(&self, condition: &Expression) -> Answer<Option<(Forest, Strategy)>> {
        let is_goal = self.holds(condition)?;
        Ok(self.fitted(Part::Search, is_goal.map(|is_goal| self.nearest(|forest| is_goal[forest]))))
    }

    /// How many shortest ways there are to the forests where a condition holds.
    ///
    /// # Errors
    /// As [`Self::until`].
    pub fn shortest_ways(&self, condition: &Claim) -> Answer<BigUint> {
        let is_goal = self.holds(condition.condition())?;
        let ways = is_goal.map(|is_goal| chain::shortest_ways(&self.network, &is_goal));
        Ok(self.fitted(Part::Counts, ways.transpose()?.flatten()))
    }

    /// The chance that random play meets a forest where a condition holds.
    ///
    /// # Errors
    /// As [`Self::until`].
    pub fn chance(&self, condition: &Claim) -> Answer<Amount> {
        let measure = ChainMeasure::Chance(condition.condition().clone());
        let chances = chain::on_network(&self.network, &measure, &[0])?;
        Ok(self.fitted(Part::Odds, chances.and_then(|mut chances| chances.pop())))
    }

    /// As [`Self::chance`], as an exact fraction.
    ///
    /// # Errors
    /// As [`Self::until`].
    pub fn exact_chance(&self, condition: &Claim) -> Answer<BigRational> {
        let is_goal = self.holds(condition.condition())?;
        let chance = is_goal.map(|is_goal| chain::exact_chance(&self.network, &is_goal));
        Ok(self.fitted(Part::Odds, chance.transpose()?.flatten()))
    }

    /// The nearest forest that lies in a trap, if there is one, and a shortest way there.
    ///
    /// # Errors
    /// The job was cancelled.
    pub fn trap(&self) -> Answer<Option<(Forest, Strategy)>> {
        let is_lost = self.holds(&self.network.puzzle.expression("not can_reach(stable)")?)?;
        let way = |is_lost: Vec<bool>| {
            let is_final = self.final_among(&is_lost)?;
            Some(self.nearest(|forest| is_final[forest]))
        };
        Ok(self.fitted(Part::Search, is_lost.and_then(way)))
    }

    /// Whether a condition holds at each forest; nothing if that does not fit in memory.
    pub(crate) fn holds(&self, condition: &Expression) -> Result<Option<Vec<bool>>> {
        let values = self.values(condition, &(0..self.network.len() as u32).collect_vec())?;
        Ok(values.map(|values| values.iter().map(|&value| value == Value::Truth(true)).collect()))
    }

    /// Which of some forests are stable or lie in a trap; nothing if that does not fit in memory.
    pub(crate) fn final_among(&self, is_wanted: &[bool]) -> Option<Vec<bool>> {
        const BYTES_PER_FOREST: usize = 80;
        const BYTES_PER_MOVE: usize = 32;
        let network = &self.network;
        let mut is_final = vec![false; network.len()];
        let wanted = (0..network.len()).filter(|&forest| is_wanted[forest]);
        let moves = wanted.flat_map(|from| network.targets(from).map(move |to| (from, to)));
        let count = moves.clone().count();
        if count > 0
            && (network.len() * BYTES_PER_FOREST + count * BYTES_PER_MOVE) as u64 > network.room()
        {
            return None;
        }
        let graph = DiGraph::<(), ()>::from_edges(moves.map(|(from, to)| (from as u32, to as u32)));
        for mut component in kosaraju_scc(&graph) {
            component.sort_unstable();
            let mut targets = component.iter().flat_map(|&node| graph.neighbors(node));
            if targets.all(|to| component.binary_search(&to).is_ok()) {
                component.iter().for_each(|node| is_final[node.index()] = is_wanted[node.index()]);
            }
        }
        for forest in (0..network.len()).filter(|&forest| network.is_stable(forest)) {
            is_final[forest] = is_wanted[forest];
        }
        Some(is_final)
    }

    /// The smallest of the nearest forests that are goals, with a shortest way there.
    pub(crate) fn nearest(&self, is_goal: impl Fn(usize) -> bool) -> Option<(Forest, Strategy)> {
        let network = &self.network;
        // Forests are numbered in BFS order, so each level is a range of numbers.
        let mut levels = Vec::new();
        let mut level = 0..1;
        let mut end = loop {
            let goals = level.clone().filter(|&forest| is_goal(forest));
            if let Some(goal) = goals.min_by_key(|&goal| network.forest(goal)) {
                break goal;
            }
            let last = level.clone().flat_map(|from| network.targets(from)).max()?;
            levels.push(level.clone());
            level = level.end..last + 1;
        };
        let forest = network.forest(end);
        let way = Strategy::from_last_to_first(levels.into_iter().rev().map(|mut level| {
            let step = level.find_map(|from| Some((from, self.rule_between(from, end)?)));
            let (from, rule) = step.expect("a move from the level before leads to each forest");
            end = from;
            rule
        }));
        Some((forest, way.regrouped(network.puzzle, &network.forest(0))))
    }

    /// A play with the most moves, unless moves can go on for ever; nothing if that does not fit.
    pub(crate) fn longest_play(&self) -> Result<Option<Option<(Forest, Strategy)>>> {
        let network = &self.network;
        let longest = Expression::of_measure(Measure::Longest);
        let all = (0..network.len() as u32).collect_vec();
        let Some(values) = self.values(&longest, &all)? else { return Ok(None) };
        let Value::Number(length) = values[0] else { return Ok(Some(None)) };
        let mut at = 0;
        let mut rules = Vec::new();
        for left in (0..length).rev().map(Value::Number) {
            let mut moves = network.targets(at).zip(network.rules(at));
            let (to, rule) = moves.find(|&(to, _)| values[to] == left).expect("a move attains it");
            rules.push(rule);
            at = to;
        }
        let play = Strategy::from_last_to_first(rules.into_iter().rev());
        Ok(Some(Some((network.forest(at), play))))
    }

    fn rule_between(&self, from: usize, to: usize) -> Option<usize> {
        let mut moves = self.network.targets(from).zip(self.network.rules(from));
        moves.find(|&(target, _)| target == to).map(|(_, rule)| rule)
    }

    fn values(&self, expression: &Expression, forests: &[u32]) -> Result<Option<Vec<Value>>> {
        let reached = Reached::new(&self.network, &[expression])?;
        reached.map(|reached| reached.values(expression, forests)).transpose()
    }

    fn fitted<T>(&self, part: Part, found: Option<T>) -> Result<T, Incomplete> {
        found.ok_or_else(|| self.network.too_large(part))
    }
}
