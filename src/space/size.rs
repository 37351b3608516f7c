//! How many forests there are, as binomial coefficients in floating point.

/// How many forests of so many species have one population. It is exact below 2^53.
pub fn layer_size(species: usize, population: u64) -> f64 {
    let others = species as u64 - 1;
    let larger = others.max(population) as f64;
    let steps = 1..=others.min(population);
    steps.fold(1.0, |size, step| (size * (larger + step as f64) / step as f64).round())
}

/// How many forests have a population up to `max`. It is exact below 2^53.
pub fn forests_up_to(species: usize, max: u64) -> f64 {
    layer_size(species + 1, max)
}

/// The largest bound, up to `most`, that has no more than so many forests; or else 0.
pub fn bound_for(species: usize, forests: f64, most: u64) -> u64 {
    crate::settings::largest(most, |max| forests_up_to(species, max) <= forests)
}
