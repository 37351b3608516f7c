//! The exact numbers of forests and moves in a diagram, counted from the bottom level up.

use num_bigint::BigUint;
use num_traits::{CheckedAdd, One, Zero};

use super::edge::Edge;
use super::meter::{Meter, Metered};
use super::nodes::{Fan, Level};
use super::saturation::{Effect, LevelRules, NOTHING};
use crate::explore::plan::diagram::cost;

/// The forests of a set, and the moves from them.
#[derive(Default)]
pub struct Size {
    pub forests: BigUint,
    pub moves: BigUint,
}

/// Counts a set that is alone in its levels.
pub fn size<E: Edge>(
    levels: &[Level<E>],
    rules: &[LevelRules<E>],
    meter: &mut Meter,
    set: E,
) -> Metered<Size> {
    let held = meter.bytes();
    let size = match size_in::<E, u128>(levels, rules, meter, set)? {
        Some(size) => Some(size),
        None => size_in::<E, BigUint>(levels, rules, meter, set)?,
    };
    meter.release_to(held);
    Ok(size.expect("big numbers do not overflow"))
}

trait Number: Clone + Zero + One + CheckedAdd + Into<BigUint> {
    /// The memory for one that is no larger than this.
    fn bytes(&self) -> usize;
}

impl Number for u128 {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

impl Number for BigUint {
    fn bytes(&self) -> usize {
        2 * size_of::<Self>() + self.bits() as usize / 8
    }
}

/// A number for each node of a level.
type Column<N> = Vec<N>;

/// Gives nothing if `N` overflows.
fn size_in<E: Edge, N: Number>(
    levels: &[Level<E>],
    rules: &[LevelRules<E>],
    meter: &mut Meter,
    set: E,
) -> Metered<Option<Size>> {
    let held = meter.bytes();
    // For each effect, the forests that have what it needs. All have what `NOTHING` needs.
    let mut enabled: Vec<Column<N>> = vec![vec![N::zero(), N::one()]];
    // The moves of the rules that belong to this level or a lower one.
    let mut moves: Column<N> = vec![N::zero(); 2];
    for (level, rules) in levels.iter().zip(rules).rev() {
        let bytes_each = enabled[NOTHING].iter().map(N::bytes).max().unwrap_or(0);
        let numbers = enabled.len() * moves.len() + (rules.passing.len() + 1) * level.len();
        meter.release_to(held);
        meter.hold(numbers * bytes_each)?;
        let effects = 1 + rules.passing.len() + rules.own.len();
        let enabled_at = |fan, effect: &Effect| sum(fan, effect.need, &enabled[effect.rest]);
        let mut new_enabled = vec![vec![N::zero()]; rules.passing.len()];
        let mut new_moves = vec![N::zero()];
        for fan in level.fans() {
            meter.spend(cost::EDGE * fan.edges.len() * effects * bytes_each / size_of::<u128>())?;
            for (column, effect) in new_enabled.iter_mut().zip(&rules.passing) {
                let Some(forests) = enabled_at(fan, effect) else { return Ok(None) };
                column.push(forests);
            }
            let add = |all: Option<N>, effect| all?.checked_add(&enabled_at(fan, effect)?);
            let Some(all) = rules.own.iter().fold(sum(fan, 0, &moves), add) else {
                return Ok(None);
            };
            new_moves.push(all);
        }
        enabled = new_enabled;
        moves = new_moves;
    }
    let of_set = |column: &Column<N>| column[set.node() as usize].clone().into();
    Ok(Some(Size { forests: of_set(&enabled[NOTHING]), moves: of_set(&moves) }))
}

/// The sum of the numbers at the nodes that the counts from `least` on lead to.
fn sum<E: Edge, N: Number>(fan: Fan<E>, least: u64, numbers: &[N]) -> Option<N> {
    let mut edges = fan.edges.iter().skip(least.saturating_sub(fan.first.into()) as usize);
    edges.try_fold(N::zero(), |sum, edge| sum.checked_add(&numbers[edge.node() as usize]))
}
