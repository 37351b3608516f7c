//! All that a set of forests can reach, by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A rule belongs to the highest level that it touches. A node is saturated once the rules of its
//! level and of those below add nothing to it. Each node is saturated as it is made, so the small
//! sets at the bottom are closed long before the large ones are built from them.
//!
//! A closure may be kept within a bound, which is another set (Zhao and Ciardo, 2009).

use foldhash::HashMap;
use itertools::Itertools;

use super::edge::{EMPTY, END, Edge, Node};
use super::meter::{Halt, Meter, Metered};
use super::nodes::{Fan, Level, remember, union};
use super::order::Order;
use crate::explore::plan::diagram::cost;
use crate::puzzle::Rule;

/// What a rule does at one level, and from there down.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Effect {
    pub need: u64,
    change: i64,
    /// The number of its effect in the next level.
    pub rest: usize,
}

/// The number of the effect that needs nothing and changes nothing, in each level.
pub const NOTHING: usize = 0;
/// The bound that leaves out no forest.
const ANY: Node = Node::MAX;
/// Stands in a cache for a result that has not been worked out.
const UNKNOWN: Node = Node::MAX;

/// The rules as one level sees them.
#[derive(Default)]
pub struct LevelRules<E> {
    /// Of the rules that belong to this level.
    pub own: Vec<Effect>,
    /// Of the rules from above. Those that do the same from here down share one.
    pub passing: Vec<Effect>,
    /// For each of those, the saturated result at each node.
    results: Vec<Vec<E>>,
    bounded_results: HashMap<(Node, u32, Node), E>,
    /// What a move adds to the depth: 0 where only the set is wanted.
    steps: u32,
    /// For each edge of the node being saturated, the first turn in which no rule need look at it.
    settled_at: Vec<usize>,
}

/// The effects of some rules, level by level. Without `has_depths` all forests lie at depth 0.
pub fn relation<E: Edge>(
    meter: &mut Meter,
    rules: &[Rule],
    order: &Order,
    has_depths: bool,
) -> Metered<Vec<LevelRules<E>>> {
    const BYTES_PER_EFFECT: usize = 160;
    let level_rules = |_| LevelRules {
        passing: vec![Effect::default()],
        steps: has_depths.into(),
        ..LevelRules::default()
    };
    let mut levels = (0..order.len()).map(level_rules).collect_vec();
    meter.hold(order.len() * (size_of::<Level<E>>() + size_of::<LevelRules<E>>()))?;
    meter.spend(order.len() * cost::LEVEL)?;
    let mut numbers = HashMap::default();
    for rule in rules {
        let span = order.span(rule);
        meter.spend(span.clone().count() * cost::EFFECT)?;
        let effect_at = |level, rest| {
            let species = order.species(level);
            Effect { need: rule.taken(species), change: rule.change(species), rest }
        };
        let known = numbers.len();
        let mut rest = NOTHING;
        for level in (span.start() + 1..=*span.end()).rev() {
            let effect = effect_at(level, rest);
            let passing = &mut levels[level].passing;
            rest = *numbers.entry((level, effect)).or_insert_with(|| {
                passing.push(effect);
                passing.len() - 1
            });
        }
        levels[*span.start()].own.push(effect_at(*span.start(), rest));
        meter.hold((numbers.len() - known + 1) * BYTES_PER_EFFECT)?;
    }
    for level in &mut levels {
        // Sets are filled before they are carried to higher counts, and those before they are
        // carried down. Fewer nodes are then made only to be outgrown.
        level.own.sort_by_key(|effect| (effect.change != 0, -effect.change));
        level.results.resize(level.passing.len(), Vec::new());
    }
    Ok(levels)
}

/// The closure of one forest, whose counts are given level by level. `on_level` is shown the
/// closure under the rules of each level and those below.
pub fn from_forest<E: Edge>(
    levels: &mut [Level<E>],
    rules: &mut [LevelRules<E>],
    meter: &mut Meter,
    counts: &[u64],
    mut on_level: impl FnMut(usize, E),
) -> Metered<E> {
    let mut set = E::to(END);
    for top in (0..levels.len()).rev() {
        let mut edges = levels[top].draft();
        edges.push(set);
        let draft = Draft { first: as_count(counts[top] as i64)?, edges };
        set = saturate(&mut levels[top..], &mut rules[top..], meter, draft, ANY)?;
        on_level(top, set);
    }
    Ok(set)
}

/// The closure of a set by moves that stay within `bound`. Neither has depths.
pub fn within<E: Edge>(
    levels: &mut [Level<E>],
    rules: &mut [LevelRules<E>],
    meter: &mut Meter,
    set: E,
    bound: E,
) -> Metered<E> {
    fire(levels, rules, meter, set, NOTHING, bound.node())
}

/// A count, if it and the one after it fit in 32 bits.
#[inline(always)]
fn as_count(count: i64) -> Metered<u32> {
    u32::try_from(count).ok().filter(|&count| count < u32::MAX).ok_or(Halt::TooLarge)
}

/// The part of a bound that has one count.
#[inline(always)]
fn bound_at<E: Edge>(bounds: Option<Fan<E>>, count: u32) -> Node {
    bounds.map_or(ANY, |fan| fan.at(count).node())
}

/// The closure of what an effect makes of a set. With no bound, the set is saturated.
#[inline(always)]
fn fire<E: Edge>(
    levels: &mut [Level<E>],
    rules: &mut [LevelRules<E>],
    meter: &mut Meter,
    set: E,
    effect: usize,
    bound: Node,
) -> Metered<E> {
    if set.is_empty() || bound == EMPTY {
        return Ok(E::to(EMPTY));
    }
    if effect == NOTHING && (bound == ANY || bound == set.node()) {
        return Ok(set);
    }
    let known = if bound == ANY {
        rules[0].results[effect].get(set.node() as usize)
    } else {
        meter.note(cost::LOOKUP);
        rules[0].bounded_results.get(&(set.node(), effect as u32, bound))
    };
    match known {
        Some(&known) if known.node() != UNKNOWN => known.deeper(set.steps()),
        _ => fire_node(levels, rules, meter, set.node(), effect, bound)?.deeper(set.steps()),
    }
}

fn fire_node<E: Edge>(
    levels: &mut [Level<E>],
    rules: &mut [LevelRules<E>],
    meter: &mut Meter,
    node: Node,
    effect: usize,
    bound: Node,
) -> Metered<E> {
    let (level, below) = levels.split_first_mut().expect("no effect is left at the end");
    let Effect { need, change, rest } = rules[0].passing[effect];
    let mut draft = Draft { first: 0, edges: level.draft() };
    let fan = level.fan(node);
    let bounds = (bound != ANY).then(|| level.fan(bound));
    meter.spend(cost::NODE + cost::EDGE * fan.edges.len())?;
    let least = need.max(fan.first.into());
    if least < fan.end().into() {
        draft.first = as_count(least as i64 + change)?;
        let end = as_count(i64::from(fan.end()) + change)?;
        let edges = &fan.edges[(least as u32 - fan.first) as usize..];
        for (count, &edge) in (draft.first..end).zip(edges) {
            let bound = bound_at(bounds, count);
            draft.edges.push(fire(below, &mut rules[1..], meter, edge, rest, bound)?);
        }
    }
    let result = saturate(levels, rules, meter, draft, bound)?;
    if bound == ANY {
        let results = &mut rules[0].results[effect];
        let before = results.capacity();
        results.resize(results.len().max(node as usize + 1), E::to(UNKNOWN));
        results[node as usize] = result;
        meter.hold((results.capacity() - before) * size_of::<E>())?;
    } else {
        remember(&mut rules[0].bounded_results, meter, (node, effect as u32, bound), result)?;
    }
    Ok(result)
}

/// The edges of a node that is being saturated, for the counts from `first` on.
struct Draft<E> {
    first: u32,
    edges: Vec<E>,
}

impl<E: Edge> Draft<E> {
    fn end(&self) -> u32 {
        self.first + self.edges.len() as u32
    }

    /// Makes room for a count, here and in a list that runs beside the edges.
    #[cold]
    fn widen(&mut self, meter: &mut Meter, count: u32, beside: &mut Vec<usize>) -> Metered<()> {
        // Room at the front is doubled, so that a falling count moves the edges seldom.
        let doubled = self.first.saturating_sub(self.edges.len() as u32);
        let first = if count < self.first { count.min(doubled) } else { self.first };
        let len = (self.end().max(count + 1) - first) as usize;
        if len > beside.capacity() {
            let added = len.max(2 * beside.capacity()) - beside.capacity();
            meter.hold(added * (size_of::<E>() + size_of::<usize>()))?;
        }
        self.edges.resize(len, E::to(EMPTY));
        beside.resize(len, 0);
        self.edges.rotate_right((self.first - first) as usize);
        beside.rotate_right((self.first - first) as usize);
        self.first = first;
        Ok(())
    }
}

/// Fires the level's own rules on a draft, whose edges are saturated, until they add nothing.
///
/// The rules take turns. Each runs along the counts in the direction in which it moves them, so
/// that one turn carries a set as far as that rule can.
fn saturate<E: Edge>(
    levels: &mut [Level<E>],
    rules: &mut [LevelRules<E>],
    meter: &mut Meter,
    mut draft: Draft<E>,
    bound: Node,
) -> Metered<E> {
    let (level, below) = levels.split_first_mut().expect("a draft has a level");
    let (LevelRules { own, steps, settled_at, .. }, rules_below) =
        rules.split_first_mut().expect("each level has its rules");
    let bounds = (bound != ANY).then(|| level.fan(bound));
    let mut last_turn = if draft.edges.is_empty() { 0 } else { own.len() };
    settled_at.clear();
    settled_at.resize(draft.edges.len(), last_turn);
    for (turn, &Effect { need, change, rest }) in own.iter().cycle().enumerate() {
        if turn >= last_turn {
            break;
        }
        meter.spend(cost::EDGE * (1 + draft.edges.len()))?;
        let direction = if change < 0 { -1 } else { 1 };
        let mut next = if change < 0 { draft.end() - 1 } else { draft.first };
        while (draft.first..draft.end()).contains(&next) {
            let count = next;
            next = next.wrapping_add_signed(direction);
            let from = (count - draft.first) as usize;
            if settled_at[from] <= turn || u64::from(count) < need {
                continue;
            }
            let target = as_count(i64::from(count) + change)?;
            let so_far = Fan { first: draft.first, edges: &draft.edges }.at(target);
            let bound = bound_at(bounds, target);
            if so_far.node() == bound {
                continue;
            }
            let moved = fire(below, rules_below, meter, draft.edges[from], rest, bound)?;
            let joined = union(below, meter, so_far, moved.deeper(*steps)?)?;
            if joined == so_far {
                continue;
            }
            meter.spend(cost::EDGE)?;
            if !(draft.first..draft.end()).contains(&target) {
                draft.widen(meter, target, settled_at)?;
            }
            // This rule comes to the target later in this turn, unless that is where it is now.
            last_turn = last_turn.max(turn + own.len() + usize::from(change == 0));
            settled_at[(target - draft.first) as usize] = last_turn;
            draft.edges[(target - draft.first) as usize] = joined;
        }
    }
    level.make(meter, draft.first, draft.edges)
}
