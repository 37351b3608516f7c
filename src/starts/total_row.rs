//! Tells a spreadsheet's row of totals from a forest, by its label and by the sums above it.

/// Labels that mark a row as a summary, whatever its numbers are.
#[rustfmt::skip]
const SUMMARIES: &[&str] = &[
    "total", "totals", "subtotal", "subtotals", "sum", "sums", "average", "mean", "median", "σ", "∑",
    "summe", "gesamt", "gesamtergebnis", "insgesamt", "somme", "totaux", "totale", "totaal", "totalt",
    "suma", "summa", "soma", "somma", "razem", "celkem", "yhteensä", "итого", "всего", "合計", "合计",
];
/// Words that do so where the numbers are the sums too.
const HINTS: [&str; 5] = ["all", "overall", "combined", "together", "result"];

/// What the rows so far come to.
pub struct Sums {
    counts: Vec<u128>,
    rows: u64,
    are_all_labelled: bool,
}

impl Sums {
    pub fn new(species: usize) -> Self {
        Self { counts: vec![0; species], rows: 0, are_all_labelled: true }
    }

    /// Takes in a row, and says whether it is the total of those above it.
    ///
    /// The numbers alone do not show that: (1,1) may well follow (1,0) and (0,1).
    pub fn add(&mut self, label: Option<&str>, counts: &[u64]) -> bool {
        let is_sum = self.rows > 1
            && self.counts.iter().zip(counts).all(|(&sum, &count)| sum == u128::from(count));
        let is_hint = |word: &str| SUMMARIES.contains(&word) || HINTS.contains(&word);
        let is_total = is_sum
            && match label {
                Some(label) => words(&label.to_lowercase()).any(is_hint),
                None => self.are_all_labelled,
            };
        for (sum, &count) in self.counts.iter_mut().zip(counts) {
            *sum += u128::from(count);
        }
        self.rows += 1;
        self.are_all_labelled &= label.is_some();
        is_total
    }
}

/// Whether a label is one such as `Total`, `SUM:`, `Grand total` or `North total`.
pub fn is_summary(label: &str) -> bool {
    let label = label.to_lowercase();
    let mut words = words(&label);
    match (words.next(), words.next(), words.next()) {
        (Some(word), None, _) => SUMMARIES.contains(&word),
        (_, Some(word), None) => matches!(word, "total" | "totals" | "subtotal"),
        _ => false,
    }
}

fn words(label: &str) -> impl Iterator<Item = &str> {
    label.split(|c: char| c.is_whitespace() || ":()*".contains(c)).filter(|word| !word.is_empty())
}
