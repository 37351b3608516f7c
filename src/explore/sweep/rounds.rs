//! Solves the moves inside a band by running the vector kernel in place: Gauss–Seidel iteration.
//!
//! Rounds go through the rows forwards and backwards in turn, and a row takes in what has changed
//! in the rows before it. Moves commute wherever animals are plenty, so a shortest play seldom has
//! to turn round often, and a few rounds do. Where they do not, the backward BFS takes over.

use std::ops::Range;

use super::band_graph::BandGraph;
use crate::error::Result;
use crate::explore::stages::{Solver, Task};
use crate::lanes::MAX_LANES;
use crate::measures::Cycles;
use crate::settings::Progress;
use crate::space::{Link, hull};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forwards,
    Backwards,
}

impl Direction {
    /// The round in which the row `from` comes after the row `to`, and so takes in its changes.
    fn for_move(from: usize, to: usize) -> Self {
        if to < from { Self::Forwards } else { Self::Backwards }
    }
}

struct Rounds<'a, 'g> {
    graph: &'a BandGraph<'g>,
    solver: &'a mut dyn Solver,
    cycles: Cycles,
    /// For each row and direction, columns among which are all that have a change to take in.
    stale: Vec<[Range<usize>; 2]>,
    /// For each direction, whether any row has such columns.
    has_stale: [bool; 2],
    /// How many more vectors may be taken.
    budget: usize,
    links: Vec<Link<'g>>,
}

/// Says whether all values are now final. If not, the backward BFS can go on from them.
pub fn solve(
    graph: &BandGraph,
    solver: &mut dyn Solver,
    cycles: Cycles,
    budget: usize,
    progress: &Progress,
) -> Result<bool> {
    let stale = graph.rows().iter().map(|row| [row.columns.clone(), row.columns.clone()]).collect();
    let mut rounds =
        Rounds { graph, solver, cycles, stale, has_stale: [true; 2], budget, links: Vec::new() };
    for (number, direction) in
        [Direction::Forwards, Direction::Backwards].iter().cycle().enumerate()
    {
        if !rounds.has_stale[*direction as usize] || rounds.budget == 0 {
            break;
        }
        rounds.round(*direction, number == 0);
        progress.check()?;
    }
    Ok(rounds.budget > 0)
}

impl<'g> Rounds<'_, 'g> {
    fn round(&mut self, direction: Direction, is_first: bool) {
        let rows = self.graph.rows().len();
        // Looking at a row costs about an eighth of a vector.
        self.budget = self.budget.saturating_sub(rows / 8);
        for turn in 0..rows {
            let row = if direction == Direction::Forwards { turn } else { rows - 1 - turn };
            let stale = std::mem::take(&mut self.stale[row][direction as usize]);
            if stale.is_empty() || self.budget == 0 {
                continue;
            }
            let changed = self.take_other_rows(row, direction, stale.clone());
            // In the first round, all that a row holds is news to the moves that stay in it.
            let news = if is_first { stale } else { changed.clone() };
            let changed = hull(&changed, &self.take_own_row(row, news));
            // In the first round, every row that could hear of a change is stale as a whole.
            if !is_first {
                self.mark_stale(row, changed);
            }
        }
        self.has_stale[direction as usize] = false;
    }

    /// Takes in the moves to the rows that came earlier in this round. Gives what changed.
    fn take_other_rows(
        &mut self,
        row: usize,
        direction: Direction,
        stale: Range<usize>,
    ) -> Range<usize> {
        let is_behind = |link: &&Link| {
            link.row as usize != row && Direction::for_move(row, link.row as usize) == direction
        };
        self.links.clear();
        self.links.extend(self.graph.moves.inside(row).iter().filter(is_behind).cloned());
        self.relax(row, stale, 1)
    }

    /// Takes in the moves that stay in a row, until nothing changes. Gives what changed.
    fn take_own_row(&mut self, row: usize, mut news: Range<usize>) -> Range<usize> {
        let own = self.graph.moves.inside(row).iter().filter(|link| link.row as usize == row);
        let mut changed = 0..0;
        while !news.is_empty() && self.budget > 0 {
            let mut more = 0..0;
            for link in own.clone() {
                more = hull(&more, &self.take_repeatedly(row, link, hull(&news, &more)));
            }
            changed = hull(&changed, &more);
            news = more;
        }
        changed
    }

    /// Spreads `news` along a row by one move of a link, then two at once, then four…
    /// That is a prefix scan by doubling (Hillis and Steele, 1986). Gives what changed.
    fn take_repeatedly(&mut self, row: usize, link: &Link<'g>, news: Range<usize>) -> Range<usize> {
        let start = self.graph.rows()[row].start;
        let mut changed = 0..0;
        let mut link = link.clone();
        let mut moves = 1;
        loop {
            let news = hull(&news, &changed);
            let stale = link.origins(start + news.start..start + news.end);
            self.links.clear();
            self.links.push(link.clone());
            let more = self.relax(row, stale, moves);
            changed = hull(&changed, &more);
            // Only a shift can be doubled, and only a fixed point may skip the forests between.
            if more.is_empty() || link.table.is_some() || self.cycles == Cycles::Never {
                return changed;
            }
            link = link.doubled(start);
            moves *= 2;
        }
    }

    /// Runs the kernel on some columns of a row, with links that each stand for so many moves.
    fn relax(&mut self, row: usize, columns: Range<usize>, moves: usize) -> Range<usize> {
        let links = match self.cycles {
            Cycles::FixedPoint if self.links.is_empty() => return 0..0,
            Cycles::FixedPoint => &self.links,
            // Such a value cannot be added to, and is worked out anew from all its moves.
            Cycles::Never => self.graph.moves.within_bound(row),
        };
        if columns.is_empty() {
            return 0..0;
        }
        self.budget = self.budget.saturating_sub(columns.len() / MAX_LANES + 2);
        let span = &self.graph.rows()[row];
        self.solver.relax(Task { start: span.start, columns, links, moves }, span.columns.end)
    }

    /// Notes for each other row which of its columns have a move to those that `changed`.
    fn mark_stale(&mut self, row: usize, changed: Range<usize>) {
        if changed.is_empty() {
            return;
        }
        let places = self.graph.rows()[row].with(changed).places();
        for (from, link) in self.graph.links_into(row).filter(|&(from, _)| from != row) {
            let direction = Direction::for_move(from, row) as usize;
            let stale = &mut self.stale[from][direction];
            *stale = hull(stale, &link.origins(places.clone()));
            self.has_stale[direction] = true;
        }
    }
}
