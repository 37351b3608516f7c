//! The plan for orbits: whether they pay, under which renamings, and the memory that they need.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::explore::orbits::{OrbitNumbering, Symmetry};
use crate::explore::stages::{self, Layout, Limits, Query, Stage};
use crate::explore::sweep::Sweep;
use crate::lanes::Width;
use crate::measures::Cycles;
use crate::paths::{Choice, FastPath, Plan, Prospect};
use crate::puzzle::{Rule, Trend};

/// An orbit costs several times what a forest of a sweep does, so it has to stand for so many.
const LEAST_SAVING: f64 = 20.0;
/// The orbits of a band are numbered in 32 bits.
const MOST_IN_BAND: f64 = i32::MAX as f64;

/// Why a job is not done by orbits, for the plan that does it.
pub type Declined = Choice;

pub struct OrbitPlan<'a> {
    pub sweep: &'a Sweep<'a>,
    /// The choice with its reason, and the vector instructions.
    pub summary: Plan,
    pub symmetry: Symmetry,
    /// The rules that apply to some forest within the bound.
    pub rules: Vec<&'a Rule>,
    pub layout: Layout<'a>,
    /// The first layer that is solved.
    pub first_layer: usize,
    pub bands_at_once: usize,
    /// How many orbits each layer has.
    sizes: Vec<f64>,
}

impl<'a> OrbitPlan<'a> {
    /// A set of species is one integer.
    pub const MOST_SPECIES: usize = 62;
    /// The moves and the steps of so many forests add up within 128 bits.
    pub const MOST_FORESTS: f64 = 1e30;

    /// The plan of a job that `allows` some species to be swapped. If orbits pay, `query` is asked
    /// what to find under those renamings, and may give a reason why it cannot be found so. What
    /// it makes beside the query is handed back.
    pub fn new<T>(
        sweep: &'a Sweep<'a>,
        allows: &dyn Fn(usize, usize) -> bool,
        query: impl FnOnce(&Symmetry) -> Result<(Query, T), String>,
    ) -> Result<(Self, T), Declined> {
        let paths = &sweep.settings.paths;
        let choose = |prospect| {
            let mut plan = paths.plan(format!("one forest of each orbit up to N = {}", sweep.max));
            if paths.choose(&mut plan, FastPath::Orbits, prospect) {
                Ok(plan)
            } else {
                Err(plan.choices.remove(0))
            }
        };
        let impossible = |reason| Choice { path: FastPath::Orbits, is_chosen: false, reason };
        let symmetry = symmetry(sweep, allows).map_err(impossible)?;
        let sizes = OrbitNumbering::layer_sizes(&symmetry, sweep.max);
        let orbits: f64 = sizes.iter().sum();
        let summary = choose(prospect(sweep, &symmetry, orbits))?;
        let (query, beside) = query(&symmetry).map_err(impossible)?;

        let Sweep { puzzle, max, .. } = *sweep;
        let limits = Limits {
            puzzle,
            max: max as i64,
            has_bound: true,
            // No way that counts passes an orbit twice.
            most_moves: if puzzle.trend() == Trend::Falls {
                max as i64
            } else {
                orbits.min(1e18) as i64
            },
            least_width: Width::Bits8,
            has_whole_sets: true,
            equal_drop: puzzle.equal_drop(),
            is_reference: false,
        };
        let rules = puzzle.rules().iter().filter(|rule| rule.animals_taken() <= max).collect();
        let layout = Layout::new(&query, limits);
        let first_layer = query.first_layer(puzzle) as usize;
        let mut plan =
            Self { sweep, summary, symmetry, rules, layout, first_layer, bands_at_once: 1, sizes };
        if let Some(reason) = plan.obstacle() {
            return Err(impossible(reason.into()));
        }
        if plan.trend() == Trend::Stays && plan.has_cycles() && first_layer < max as usize {
            // The backward BFS takes one thread, but no move joins these layers.
            let room = sweep.settings.memory_limit() as f64 / 2.0 / plan.bytes();
            plan.bands_at_once = rayon::current_num_threads().min(room as usize).max(1);
        }
        Ok((plan, beside))
    }

    fn obstacle(&self) -> Option<&'static str> {
        let Layout { circuit, outputs, stages, .. } = &self.layout;
        let arguments = stages.iter().flat_map(|stage| &stage.arguments);
        let gates = circuit.needed_for(&arguments.chain(outputs).copied().collect_vec());
        if gates.into_iter().any(|gate| circuit.bounds(gate).is_none()) {
            Some(
                "a number might overflow, and where it does can depend on the order of the species",
            )
        } else if self.nodes() > MOST_IN_BAND {
            Some("more than 2^31 of them would have to be solved together")
        } else {
            None
        }
    }

    /// Refuses a job whose counts might not fit.
    pub fn admit_forests(&self) -> Result<()> {
        if self.sweep.forests() <= Self::MOST_FORESTS {
            return Ok(());
        }
        let job = format!("a sweep up to N = {}", self.sweep.max);
        Err(Error::Input(format!("{job} is past the limit of 10^30 forests")))
    }

    /// How many orbits are solved.
    pub fn orbits(&self) -> f64 {
        self.sizes[self.first_layer..].iter().sum()
    }

    fn trend(&self) -> Trend {
        Trend::of(self.rules.iter().copied())
    }

    pub fn is_one_band(&self) -> bool {
        self.trend() == Trend::MayRise
    }

    /// Whether some measure has to be solved along moves that stay inside a band.
    pub fn has_cycles(&self) -> bool {
        self.trend() != Trend::Falls && !self.layout.stages.is_empty()
    }

    pub fn has_sets(&self) -> bool {
        self.layout.stages.iter().any(Stage::has_set)
    }

    /// Whether some measure is worked out from all of a forest's moves at once.
    pub fn needs_successors(&self) -> bool {
        self.layout.stages.iter().any(|stage| stage.recurrence().0.cycles == Cycles::Never)
    }

    pub fn rules_to_lower_bands(&self) -> impl Iterator<Item = &'a Rule> {
        let is_one_band = self.is_one_band();
        self.rules.iter().copied().filter(move |rule| rule.growth() < 0 && !is_one_band)
    }

    /// A rule that always leads past the bound is left out.
    pub fn rules_inside_bands(&self) -> impl Iterator<Item = &'a Rule> {
        let is_one_band = self.is_one_band();
        self.rules.iter().copied().filter(move |rule| {
            let given = rule.animals_taken().saturating_add_signed(rule.growth());
            (is_one_band || rule.growth() == 0) && given <= self.sweep.max
        })
    }

    /// How many finished bands are kept.
    pub fn deepest_drop(&self) -> usize {
        self.rules_to_lower_bands().map(|rule| -rule.growth() as usize).max().unwrap_or(0)
    }

    /// How many orbits the largest band has.
    fn band_size(&self) -> f64 {
        if self.is_one_band() { self.orbits() } else { self.sizes[self.sizes.len() - 1] }
    }

    /// For a set on cycles, an orbit has a node for each species.
    fn marks(&self) -> usize {
        if self.has_cycles() && self.has_sets() { self.sweep.puzzle.species().len() } else { 0 }
    }

    fn nodes(&self) -> f64 {
        self.band_size() * self.marks().max(1) as f64
    }

    /// The memory for the job.
    pub fn bytes(&self) -> f64 {
        let each = self.layout.bytes_per_forest() as f64;
        let below: f64 = self.sizes.iter().rev().skip(1).take(self.deepest_drop()).sum();
        let band = self.band_size() * each + self.solving_bytes();
        OrbitNumbering::BYTES as f64 + below * each + self.bands_at_once as f64 * band
    }

    /// The memory for solving the cycles of the largest band.
    fn solving_bytes(&self) -> f64 {
        if !self.has_cycles() {
            return 0.0;
        }
        let backwards = (self.rules_inside_bands().count() + 1) * (size_of::<u32>() + self.marks());
        let forwards =
            if self.needs_successors() { self.rules.len() * size_of::<u32>() } else { 0 };
        let marked = self.marks() * self.layout.bytes_per_forest();
        self.band_size() * (backwards + forwards + marked) as f64
            + stages::bfs_bytes(self.nodes(), self.nodes())
    }
}

/// The renamings that keep the rules and that the job `allows`; or why there are none to use.
fn symmetry(sweep: &Sweep, allows: &dyn Fn(usize, usize) -> bool) -> Result<Symmetry, String> {
    let Sweep { puzzle, max, ref settings } = *sweep;
    let species = puzzle.species().len();
    if settings.reference {
        return Err("the reference looks at every forest".into());
    }
    if species > OrbitPlan::MOST_SPECIES {
        return Err(format!("there are more than {} species", OrbitPlan::MOST_SPECIES));
    }
    if puzzle.interchangeable().len() == species {
        return Err("no two species are interchangeable in the rules".into());
    }
    let largest = OrbitNumbering::largest_bound(species);
    if max > largest {
        return Err(format!("with {species} species they are numbered only up to N = {largest}"));
    }
    let symmetry = Symmetry::new(puzzle, allows);
    if symmetry.blocks.len() == species {
        return Err("the claims or the class tell the interchangeable species apart".into());
    }
    Ok(symmetry)
}

fn prospect(sweep: &Sweep, symmetry: &Symmetry, orbits: f64) -> Prospect {
    let names = |block: &Vec<usize>| sweep.puzzle.joined(block.iter().copied());
    let blocks = symmetry.proper_blocks().map(names).join(" and within ");
    let saving = sweep.forests() / orbits;
    let reason = format!("under renaming within {blocks}, an orbit averages {saving:.1} forests");
    if saving >= LEAST_SAVING {
        Prospect::Gains(reason)
    } else {
        Prospect::Idle(format!("{reason}, and it takes {LEAST_SAVING} to pay"))
    }
}
