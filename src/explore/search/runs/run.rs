//! A set of keys as a sorted list of intervals, whose union is a merge.

/// The keys from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub start: u64,
    pub end: u64,
}

/// Whether a sorted list of runs has a key.
pub fn contains(runs: &[Run], key: u64) -> bool {
    let first_past = runs.partition_point(|run| run.end <= key);
    runs.get(first_past).is_some_and(|run| run.start <= key)
}

/// Appends the union of two sorted lists to `out`, joining runs that touch.
pub fn unite(mut a: &[Run], mut b: &[Run], out: &mut Vec<Run>) {
    out.reserve(a.len() + b.len());
    while let (Some(first), Some(second)) = (a.first(), b.first()) {
        let mut run = if first.start <= second.start { *first } else { *second };
        loop {
            if let Some((next, rest)) = a.split_first().filter(|(next, _)| next.start <= run.end) {
                run.end = run.end.max(next.end);
                a = rest;
            } else if let Some((next, rest)) =
                b.split_first().filter(|(next, _)| next.start <= run.end)
            {
                run.end = run.end.max(next.end);
                b = rest;
            } else {
                break;
            }
        }
        out.push(run);
    }
    out.extend_from_slice(a);
    out.extend_from_slice(b);
}
