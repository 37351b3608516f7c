//! Ranges of places.

use std::ops::Range;

/// Calls `visit` on each stretch of `whole` that none of `covers` covers.
#[inline(always)]
pub fn gaps(whole: Range<usize>, covers: &[Range<usize>], mut visit: impl FnMut(Range<usize>)) {
    let mut at = whole.start;
    while at < whole.end {
        let (start, mut next_cover) = (at, whole.end);
        for cover in covers {
            if cover.start <= at {
                at = at.max(cover.end);
            } else if !cover.is_empty() {
                next_cover = next_cover.min(cover.start);
            }
        }
        if at == start {
            visit(start..next_cover);
            at = next_cover;
        }
    }
}

/// The shortest stretch that has both of two.
#[inline(always)]
pub fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}
