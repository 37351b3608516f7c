//! Solves a block in little memory: symmetric Gauss–Seidel, sped up by BiCGSTAB (van der Vorst, 1992).
//!
//! Values may differ by hundreds of orders of magnitude, and each is wanted to its own last digit.
//! Plain sweeps never subtract, and soon find the size of each. BiCGSTAB then solves for the
//! factor by which each is off, so that it counts all states alike.
//!
//! Nothing here vouches for an answer. That is left to the certificate.

use itertools::izip;

use super::arithmetic::Arithmetic;
use super::block::{Block, Rows};
use super::certificate::residual;
use super::real::ROUNDING;
use super::stop::{Stop, take_memory};
use crate::explore::plan::cycles::IterationPlan;
use crate::paths::FastPath;
use crate::settings::Settings;

/// The residual to be reached, as a share of the terms of its equation.
pub const NOISE: f64 = 8.0 * ROUNDING;
/// The sizes of the values count as known once no residual is a larger share than this.
const ROUGH: f64 = 0.05;
const PLAIN_SWEEPS: usize = 12;
/// One run of BiCGSTAB makes at most so many steps, and seeks to gain at most this factor.
const MOST_STEPS: usize = 400;
const MOST_GAIN: f64 = 1e-9;
/// It aims so far below the goal, since it sees the mean residual and the goal is for the worst.
const MARGIN: f64 = 0.02;
/// The vectors that are in use at one time.
const VECTORS: usize = 11;

/// Solves for `given`, of which it may miss the share `slack`. Gives nothing if it is too slow.
pub fn iterate(
    block: &Block<f64>,
    given: &[f64],
    slack: f64,
    plan: &IterationPlan,
    room: u64,
    settings: &Settings,
) -> Result<Option<Vec<f64>>, Stop> {
    let terms = block.terms();
    take_memory(((VECTORS * block.len() + terms.weights.len()) * size_of::<f64>()) as u64, room)?;
    settings.paths.note_taken(FastPath::Iteration);
    let mut values = vec![0.0; block.len()];
    let mut scaled = Scaled { terms, shares: Vec::new(), settings, sweeps: 0 };
    let mut least_excess = f64::INFINITY;
    let mut last_gain = 0;
    let mut plain_sweeps = PLAIN_SWEEPS;
    while scaled.sweeps < plan.most_sweeps.min(last_gain + plan.patience) {
        for _ in 0..plain_sweeps {
            settings.progress.check()?;
            let value = |state: usize, sum: f64| (given[state] + sum) / block.totals[state];
            sweep(terms, &terms.weights, &mut values, value);
            scaled.sweeps += 1;
        }
        // Each residual as a share of its equation, and the most by which one is too large.
        let mut misses = Vec::with_capacity(values.len());
        let mut excess = 0.0_f64;
        for (state, &given, &total, &value) in izip!(0.., given, &block.totals, &values) {
            let residual = residual(block, state, given, &values).size;
            if !residual.is_finite() {
                return Ok(None);
            }
            excess = excess.max(residual.abs() / (slack * given + NOISE * total * value));
            misses.push(residual / (total * value));
        }
        if excess <= 1.0 {
            return Ok(Some(values));
        }
        let has_gained = excess < least_excess / 2.0;
        if has_gained {
            least_excess = excess;
            last_gain = scaled.sweeps;
        }
        let is_rough = misses.iter().any(|miss| miss.abs() > ROUGH);
        if is_rough || (plain_sweeps == 0 && !has_gained) {
            plain_sweeps = PLAIN_SWEEPS;
            continue;
        }
        scaled.scale(&block.totals, &values);
        let changes = scaled.solve(&misses, (MARGIN / excess).max(MOST_GAIN))?;
        // A value stays above zero, whatever the correction.
        izip!(&mut values, changes).for_each(|(value, change)| *value += *value * change.max(-0.9));
        plain_sweeps = 0;
    }
    Ok(None)
}

/// Renews each value from the weighted sum of its terms: in ascending order, then in descending.
#[inline(always)]
fn sweep(
    terms: &Rows<f64>,
    weights: &[f64],
    values: &mut [f64],
    value: impl Fn(usize, f64) -> f64,
) {
    let len = values.len();
    let mut renew = |state: usize| {
        let span = terms.firsts[state] as usize..terms.firsts[state + 1] as usize;
        let row = terms.others[span.clone()].iter().zip(&weights[span]);
        let sum = row.map(|(&other, weight)| weight * values[other as usize]).sum();
        values[state] = value(state, sum);
    };
    (0..len).for_each(&mut renew);
    (0..len).rev().for_each(&mut renew);
}

/// The system z = c + S z for the relative changes z to some values. S holds each term's share
/// of its equation.
struct Scaled<'a> {
    terms: &'a Rows<f64>,
    shares: Vec<f64>,
    settings: &'a Settings,
    sweeps: usize,
}

impl Scaled<'_> {
    fn scale(&mut self, totals: &[f64], values: &[f64]) {
        self.shares.clear();
        for (state, total, value) in izip!(0.., totals, values) {
            let whole = total * value;
            self.shares.extend(self.terms.row(state).map(|(other, w)| w * values[other] / whole));
        }
    }

    /// The left side of the system, with a sweep as its preconditioner: `z` less a sweep of it.
    fn apply(&mut self, z: &[f64], result: &mut [f64]) {
        result.copy_from_slice(z);
        sweep(self.terms, &self.shares, result, |_, sum| sum);
        izip!(result, z).for_each(|(result, z)| *result = z - *result);
        self.sweeps += 1;
    }

    /// The best z that BiCGSTAB meets while it seeks to cut the residual by the factor `gain`.
    fn solve(&mut self, constants: &[f64], gain: f64) -> Result<Vec<f64>, Stop> {
        let zeros = || vec![0.0; constants.len()];
        let mut residual = zeros();
        sweep(self.terms, &self.shares, &mut residual, |state, sum| constants[state] + sum);
        let shadow = residual.clone();
        let mut direction = residual.clone();
        let [mut z, mut best, mut image, mut second_image] = [(); 4].map(|()| zeros());
        let mut rho = f64::dot(&shadow, &residual);
        let mut least_norm = f64::INFINITY;
        let enough = rho * gain * gain;
        for _ in 0..MOST_STEPS {
            self.settings.progress.check()?;
            self.apply(&direction, &mut image);
            let alpha = rho / f64::dot(&shadow, &image);
            f64::add_multiple(&mut z, &alpha, &direction);
            f64::add_multiple(&mut residual, &-alpha, &image);
            self.apply(&residual, &mut second_image);
            let scale = f64::dot(&second_image, &second_image).max(f64::MIN_POSITIVE);
            let omega = f64::dot(&second_image, &residual) / scale;
            f64::add_multiple(&mut z, &omega, &residual);
            f64::add_multiple(&mut residual, &-omega, &second_image);
            let norm = f64::dot(&residual, &residual);
            if norm < least_norm {
                least_norm = norm;
                best.copy_from_slice(&z);
            }
            if norm <= enough || !norm.is_finite() {
                break;
            }
            let next_rho = f64::dot(&shadow, &residual);
            let beta = (next_rho / rho) * (alpha / omega);
            rho = next_rho;
            for (direction, residual, image) in izip!(&mut direction, &residual, &image) {
                *direction = residual + beta * (*direction - omega * image);
            }
        }
        Ok(best)
    }
}
