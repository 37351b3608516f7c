//! Sets of forests as edge-valued decision diagrams (Ciardo and Siminiceanu, 2002).
//!
//! A diagram has a level for each species, and a node has an edge for each count. A forest is in
//! the set if its path comes to the end, and its depth is the sum of the steps on that path. The
//! least steps on a node's edges are 0, and equal nodes are shared, so equal sets have one node.
//!
//! An operation is given the levels from its own downwards, and passes the rest to its recursion.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use hashbrown::HashTable;
use itertools::Itertools;

use super::edge::{EMPTY, END, Edge, Node};
use super::meter::{Halt, Meter, Metered};
use crate::explore::plan::diagram::cost;

/// The edges of a node, for the counts from `first` on.
#[derive(Clone, Copy)]
pub struct Fan<'l, E> {
    pub first: u32,
    pub edges: &'l [E],
}

impl<E: Edge> Fan<'_, E> {
    #[inline(always)]
    pub fn at(self, count: u32) -> E {
        self.edges.get(count.wrapping_sub(self.first) as usize).copied().unwrap_or(E::to(EMPTY))
    }

    /// One more than the last count.
    pub fn end(self) -> u32 {
        self.first + self.edges.len() as u32
    }

    /// The edges that are not empty, with their counts.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = (u32, E)> {
        (self.first..self.end())
            .zip(self.edges.iter().copied())
            .filter(|(_, edge)| !edge.is_empty())
    }
}

#[derive(Clone, Copy, Default)]
struct Head {
    first: u32,
    /// Where its edges lie among those of the level.
    start: u32,
    end: u32,
    hash: u32,
}

/// The nodes of one species.
pub struct Level<E> {
    heads: Vec<Head>,
    edges: Vec<E>,
    unique: HashTable<Node>,
    unions: HashMap<(Node, E), Node>,
    /// Room for the edges of the next node.
    spare: Vec<E>,
    /// The memory that the meter has been told of.
    held: usize,
}

impl<E> Default for Level<E> {
    fn default() -> Self {
        Self {
            heads: vec![Head::default()],
            edges: Vec::new(),
            unique: HashTable::new(),
            unions: HashMap::default(),
            spare: Vec::new(),
            held: 0,
        }
    }
}

impl<E: Edge> Level<E> {
    /// So many levels, with no nodes yet.
    pub fn none(levels: usize) -> Vec<Self> {
        (0..levels).map(|_| Self::default()).collect()
    }

    /// The edges of each node but the empty one, in the order of their numbers.
    pub fn fans(&self) -> impl Iterator<Item = Fan<'_, E>> {
        (1..self.len() as Node).map(|node| self.fan(node))
    }

    /// The counts that some node has.
    pub fn counts(&self) -> Range<u32> {
        let first = self.fans().map(|fan| fan.first).min().unwrap_or(0);
        first..self.fans().map(Fan::end).max().unwrap_or(0)
    }

    /// One more than the largest number of a node.
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline(always)]
    pub fn fan(&self, node: Node) -> Fan<'_, E> {
        let Head { first, start, end, .. } = self.heads[node as usize];
        Fan { first, edges: &self.edges[start as usize..end as usize] }
    }

    /// An empty list for a node's edges. [`Self::make`] takes it back.
    pub fn draft(&mut self) -> Vec<E> {
        let mut draft = std::mem::take(&mut self.spare);
        draft.clear();
        draft
    }

    /// The set that has these edges for the counts from `first` on.
    pub fn make(&mut self, meter: &mut Meter, first: u32, mut draft: Vec<E>) -> Metered<E> {
        let mut made = E::to(EMPTY);
        if let Some(skipped) = draft.iter().position(|edge| !edge.is_empty()) {
            let last = draft.iter().rposition(|edge| !edge.is_empty()).unwrap_or(skipped);
            let edges = &mut draft[skipped..=last];
            let steps = normalise(edges);
            made = E::new(self.share(meter, first + skipped as u32, edges)?, steps);
        }
        self.spare = draft;
        Ok(made)
    }

    /// The node with these edges, which is added if it is new.
    fn share(&mut self, meter: &mut Meter, first: u32, edges: &[E]) -> Metered<Node> {
        meter.note(cost::NODE + cost::EDGE * edges.len());
        let hash = hash_of(first, edges);
        let is_same = |&node: &Node| {
            let fan = self.fan(node);
            self.heads[node as usize].hash == hash && fan.first == first && fan.edges == edges
        };
        if let Some(&known) = self.unique.find(widened(hash), is_same) {
            return Ok(known);
        }
        let node = self.heads.len() as Node;
        let start = self.edges.len() as u32;
        let end = start.checked_add(edges.len() as u32).ok_or(Halt::TooLarge)?;
        self.edges.extend_from_slice(edges);
        self.heads.push(Head { first, start, end, hash });
        let heads = &self.heads;
        self.unique.insert_unique(widened(hash), node, |&node| widened(heads[node as usize].hash));
        self.report_memory(meter)?;
        Ok(node)
    }

    fn report_memory(&mut self, meter: &mut Meter) -> Metered<()> {
        let bytes = self.heads.capacity() * size_of::<Head>()
            + self.edges.capacity() * size_of::<E>()
            + table_bytes::<Node>(self.unique.capacity());
        meter.hold(bytes - std::mem::replace(&mut self.held, bytes))
    }
}

/// The memory of a hash table with room for so many entries.
fn table_bytes<T>(capacity: usize) -> usize {
    (capacity + capacity / 7) * (size_of::<T>() + 1)
}

/// Adds to a cache, and tells the meter if that grows.
pub fn remember<K: Hash + Eq, V>(
    cache: &mut HashMap<K, V>,
    meter: &mut Meter,
    key: K,
    value: V,
) -> Metered<()> {
    let before = cache.capacity();
    cache.insert(key, value);
    meter.hold(table_bytes::<(K, V)>(cache.capacity() - before))
}

fn hash_of<E: Edge>(first: u32, edges: &[E]) -> u32 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    // The products do not wait for each other.
    let mix = |edge: &E| ODD.wrapping_mul((*edge).into());
    let all = edges
        .iter()
        .fold(u64::from(first), |all, edge| all.rotate_left(23).wrapping_add(mix(edge)));
    ((all ^ all >> 32).wrapping_mul(ODD) >> 32) as u32
}

/// The table reads both ends of a 64-bit hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Takes the least steps off all edges, and gives them.
fn normalise<E: Edge>(edges: &mut [E]) -> u32 {
    let steps = |edge: &E| if edge.is_empty() { u32::MAX } else { edge.steps() };
    let least = edges.iter().map(steps).min().unwrap_or(0);
    if least > 0 {
        // An empty edge has no steps, and keeps none.
        edges
            .iter_mut()
            .for_each(|edge| *edge = E::new(edge.node(), edge.steps().saturating_sub(least)));
    }
    least
}

/// The forests of either set, each at the lesser of its depths.
#[inline(always)]
pub fn union<E: Edge>(levels: &mut [Level<E>], meter: &mut Meter, a: E, b: E) -> Metered<E> {
    if a.is_empty() || b.is_empty() {
        return Ok(if a.is_empty() { b } else { a });
    }
    let (near, far) = if (a.steps(), a.node()) <= (b.steps(), b.node()) { (a, b) } else { (b, a) };
    if near.node() == far.node() {
        return Ok(near);
    }
    let far = E::new(far.node(), far.steps() - near.steps());
    meter.note(cost::LOOKUP);
    let node = match levels[0].unions.get(&(near.node(), far)) {
        Some(&known) => known,
        None => new_union(levels, meter, near.node(), far)?,
    };
    Ok(E::new(node, near.steps()))
}

fn new_union<E: Edge>(
    levels: &mut [Level<E>],
    meter: &mut Meter,
    near: Node,
    far: E,
) -> Metered<Node> {
    let (level, below) = levels.split_first_mut().expect("the end has one node");
    let mut draft = level.draft();
    let nears = level.fan(near);
    let fars = level.fan(far.node());
    let first = nears.first.min(fars.first);
    let len = (nears.end().max(fars.end()) - first) as usize;
    meter.spend(cost::NODE + cost::EDGE * len)?;
    draft.resize(len, E::to(EMPTY));
    draft[(nears.first - first) as usize..][..nears.edges.len()].copy_from_slice(nears.edges);
    for (own, other) in draft[(fars.first - first) as usize..].iter_mut().zip(fars.edges) {
        *own = union(below, meter, *own, other.deeper(far.steps())?)?;
    }
    // One set often holds the other, and then no node need be looked up.
    let node = if draft == nears.edges || draft == fars.edges {
        let node = if draft == nears.edges { near } else { far.node() };
        level.spare = draft;
        node
    } else {
        level.make(meter, first, draft)?.node()
    };
    remember(&mut level.unions, meter, (near, far), node)?;
    Ok(node)
}

/// Makes a set again in other levels. It loses its depths if their edges are plain.
pub fn copy<A: Edge, B: Edge>(
    from: &[Level<A>],
    into: &mut [Level<B>],
    meter: &mut Meter,
    set: A,
) -> Metered<B> {
    // The nodes that the set uses, level by level, in ascending order.
    let mut used = vec![vec![set.node()]];
    for (level, below) in from.iter().tuple_windows() {
        let mut is_used = vec![false; below.len()];
        meter.spend(below.len())?;
        for edge in used[used.len() - 1].iter().flat_map(|&node| level.fan(node).edges) {
            is_used[edge.node() as usize] = true;
        }
        used.push(is_used.iter().positions(|&is_used| is_used).map(|node| node as Node).collect());
    }
    let mut copies_below = vec![EMPTY, END];
    for (level, own, used) in itertools::izip!(from, into, used).rev() {
        let mut copies = vec![EMPTY; level.len()];
        for node in used {
            let fan = level.fan(node);
            meter.spend(cost::EDGE * fan.edges.len())?;
            let mut draft = own.draft();
            let copy = |edge: &A| B::new(copies_below[edge.node() as usize], edge.steps());
            draft.extend(fan.edges.iter().map(copy));
            copies[node as usize] = own.make(meter, fan.first, draft)?.node();
        }
        copies_below = copies;
    }
    Ok(B::new(copies_below[set.node() as usize], set.steps()))
}

/// A set alone in new levels. The caller is to drop all else that has been made since the meter
/// `held` so much.
pub fn compact<E: Edge>(
    levels: &[Level<E>],
    meter: &mut Meter,
    set: E,
    held: u64,
) -> Metered<(Vec<Level<E>>, E)> {
    let before = meter.bytes();
    let mut own = Level::none(levels.len());
    let set = copy(levels, &mut own, meter, set)?;
    meter.release_to(held + meter.bytes() - before);
    Ok((own, set))
}
