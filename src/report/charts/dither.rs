//! Paints cells that hold several colours as specks of those colours, by error diffusion.
//!
//! Each speck earns the colours of its cell their shares of it, and goes to the one among them
//! that is owed most. So a colour stays in the cells that have it, and covers its share of them.

use itertools::Itertools;

/// A colour's place in the legend.
pub type Colour = usize;

/// The colour of each speck, row by row. `cell` fills in how many forests of each colour are in
/// the cell under a row and column; a speck with none stays blank.
pub fn specks(
    rows: usize,
    columns: usize,
    colours: usize,
    cell: impl Fn(usize, usize, &mut [u64]),
) -> Vec<Option<Colour>> {
    let mut specks = vec![None; rows * columns];
    let mut owed = vec![0.0_f64; colours];
    let mut first_met = vec![None; colours];
    let mut forests = vec![0; colours];
    for (row, column) in (0..rows).cartesian_product(0..columns) {
        forests.fill(0);
        cell(row, column, &mut forests);
        let all: u64 = forests.iter().sum();
        let present = (0..colours).filter(|&colour| forests[colour] > 0);
        for colour in present.clone() {
            owed[colour] += forests[colour] as f64 / all as f64;
            first_met[colour].get_or_insert((row, column));
        }
        if let Some(chosen) = present.max_by(|&a, &b| owed[a].total_cmp(&owed[b])) {
            owed[chosen] -= 1.0;
            specks[row * columns + column] = Some(chosen);
        }
    }
    show_rare_colours(&mut specks, columns, &first_met);
    specks
}

/// A colour too rare to have earned a speck takes the nearest one that another colour can spare.
fn show_rare_colours(
    specks: &mut [Option<Colour>],
    columns: usize,
    first_met: &[Option<(usize, usize)>],
) {
    let mut painted = vec![0_usize; first_met.len()];
    specks.iter().flatten().for_each(|&colour| painted[colour] += 1);
    for (rare, &place) in first_met.iter().enumerate() {
        let Some((row, column)) = place.filter(|_| painted[rare] == 0) else { continue };
        let spare = specks.iter().positions(|speck| speck.is_some_and(|other| painted[other] > 1));
        let distance = |at: &usize| row.abs_diff(at / columns) + column.abs_diff(at % columns);
        if let Some(other) = spare.min_by_key(distance).and_then(|at| specks[at].replace(rare)) {
            painted[other] -= 1;
            painted[rare] = 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_keep_their_cells_and_their_shares() {
        let cell = |_, column, forests: &mut [u64]| {
            forests.copy_from_slice(if column < 50 { &[1, 4, 0] } else { &[0, 1, 1] });
        };
        let specks = specks(10, 100, 3, cell);
        for (at, speck) in specks.iter().enumerate() {
            assert_ne!(*speck, Some(if at % 100 < 50 { 2 } else { 0 }));
        }
        let painted = specks.into_iter().flatten().counts();
        for (colour, share) in [100, 650, 250].into_iter().enumerate() {
            assert!(painted[&colour].abs_diff(share) <= 1, "{painted:?}");
        }
    }

    #[test]
    fn single_forests_in_one_crowded_cell_are_all_shown() {
        let cell = |row, column, forests: &mut [u64]| {
            let rare = u64::from((row, column) == (9, 9));
            forests.copy_from_slice(&[1000, rare, rare]);
        };
        let specks = specks(10, 10, 3, cell);
        assert_eq!([specks[99], specks[89]], [Some(1), Some(2)]);
        assert_eq!(specks.iter().filter(|speck| **speck == Some(0)).count(), 98);
    }
}
