//! The plan for odds on cycles: which methods are tried on a block of forests, and for how long.
//!
//! Elimination costs about the cube of the block's width, and iteration about its length times its
//! moves. So flat blocks are eliminated, and those of three or more dimensions are iterated on.

use bytesize::ByteSize;

use crate::paths::Prospect::{Gains, Idle};
use crate::paths::{FastPath, Paths, Plan};

/// What tells how hard a block is to eliminate, and to iterate on.
#[derive(Clone, Copy)]
pub struct Shape {
    pub states: usize,
    pub moves: usize,
    /// The most states that it takes to cut a connected part in two.
    pub width: usize,
    /// The most levels in a breadth-first search of a part.
    pub length: usize,
}

impl Shape {
    /// About the bound on the relative error of an elimination in wide floats.
    fn error_of_elimination(self) -> f64 {
        (self.states * self.width.min(32)) as f64 * 32.0 * f64::EPSILON
    }

    /// About how many sweeps take as long as the eliminations would.
    fn sweeps_for_elimination(self) -> f64 {
        /// Rough nanoseconds for the cube of the width, and for a move in a sweep.
        const CUBE_COST: f64 = 0.4;
        const MOVE_COST: f64 = 2.0;
        CUBE_COST * (self.width as f64).powi(3) / (MOVE_COST * self.moves.max(1) as f64)
    }
}

/// A way to solve a block in `f64`.
pub enum Method {
    SparseLu,
    Iteration(IterationPlan),
}

/// When an iteration gives up: after so many sweeps in all, or so many that did not halve its residual.
pub struct IterationPlan {
    pub most_sweeps: usize,
    pub patience: usize,
}

/// How one block is solved.
pub struct CyclePlan {
    /// These are tried in turn. Elimination in wide floats follows, if none gives enough.
    pub methods: Vec<Method>,
    /// Whether that elimination has twice the digits, where they fit in memory.
    pub doubles_digits: bool,
    shape: Shape,
}

impl CyclePlan {
    /// A certificate of more relative error than this is no answer.
    pub const MOST_ERROR: f64 = 1e-6;
    /// This leaves nine digits.
    const GOOD_ERROR: f64 = 1e-10;

    /// Whether `known` values with this error will do, or elimination in wide floats should be tried.
    pub fn is_content(&self, known: usize, error: f64) -> bool {
        /// Each round must settle one state in so many, which bounds the work of all of them.
        const LEAST_SHARE: usize = 8;
        const SMALL_ERROR: f64 = 2e-11;
        /// Beyond this width, that elimination would take minutes for a few more digits.
        const MOST_WIDTH: usize = 512;
        let most = if self.shape.width > MOST_WIDTH { Self::MOST_ERROR } else { Self::GOOD_ERROR };
        let enough = self.shape.error_of_elimination().clamp(SMALL_ERROR, most);
        LEAST_SHARE * known >= self.shape.states && error <= enough
    }
}

/// Plans the blocks of one system. They may be very many, so it announces only the first and the large.
pub struct CyclePlanner<'a> {
    paths: &'a Paths,
    has_announced: bool,
}

impl<'a> CyclePlanner<'a> {
    const LEAST_ANNOUNCED: usize = 10_000;
    /// A block of fewer states is as quickly eliminated in wide floats.
    const LEAST_STATES: usize = 32;
    /// An iteration takes about so many sweeps for each level of a block.
    const SWEEPS_PER_LEVEL: usize = 2;
    /// A factor of up to so many bytes is kept whole. Of a larger one, subtrees of so many states are not.
    const KEPT_BYTES: u64 = 64 << 20;
    const DROPPED_STATES: usize = 1 << 16;

    pub fn new(paths: &'a Paths) -> Self {
        Self { paths, has_announced: false }
    }

    pub fn plan(&mut self, shape: Shape, room: u64) -> CyclePlan {
        let Shape { states, width, length, .. } = shape;
        let doubles_digits = shape.error_of_elimination() > CyclePlan::GOOD_ERROR;
        let floats =
            if doubles_digits { "wide floats with twice the digits" } else { "wide floats" };
        let mut plan = self.paths.plan(format!(
            "odds on cycles through {states} forests, {width} wide and {length} long, \
             by elimination in {floats} if no quicker answer is proved"
        ));
        let is_small = states < Self::LEAST_STATES;
        // The largest fronts have about twice the width, and one is made while others wait.
        let may_fit = (5 * width * width * size_of::<f64>()) as u64 <= room;
        let break_even = shape.sweeps_for_elimination() as usize;
        let iterates_first = !may_fit || break_even > Self::SWEEPS_PER_LEVEL * length;
        let prospect = match (is_small, may_fit) {
            (true, _) => Idle("the forests are few".into()),
            (_, false) => Idle("it would not fit in memory".into()),
            _ if iterates_first => Gains("it follows if iteration is slow".into()),
            _ => Gains("the forests are narrow for their length".into()),
        };
        let tries_lu = self.paths.choose(&mut plan, FastPath::SparseLu, prospect);
        let prospect = match (is_small, iterates_first) {
            (true, _) => Idle("the forests are few".into()),
            (_, true) => Gains("the forests are wide for their length".into()),
            (_, false) => Gains("it follows if the LU does not fit in memory".into()),
        };
        let iterates = self.paths.choose(&mut plan, FastPath::Iteration, prospect);
        self.announce(&plan, states >= Self::LEAST_ANNOUNCED);

        let patience = 2000 + 20 * length;
        let iteration = |most_sweeps| Method::Iteration(IterationPlan { most_sweeps, patience });
        let mut methods = Vec::new();
        if iterates && iterates_first && tries_lu {
            methods.push(iteration(break_even));
        }
        methods.extend(tries_lu.then_some(Method::SparseLu));
        methods.extend(iterates.then(|| iteration(usize::MAX)));
        CyclePlan { methods, doubles_digits, shape }
    }

    /// The most states in a subtree whose factors an elimination drops, and makes again.
    pub fn dropped(&mut self, factor_bytes: usize, states: usize, room: u64) -> usize {
        let size = ByteSize(factor_bytes as u64);
        let mut plan = self.paths.plan(format!("an elimination, with a factor of {size}"));
        let kept = ByteSize(Self::KEPT_BYTES.min(room / 2));
        let prospect = if size > kept {
            Gains(format!("that is more than {kept}"))
        } else {
            Idle(format!("that is at most {kept}"))
        };
        let drops = self.paths.choose(&mut plan, FastPath::DropFactors, prospect);
        self.announce(&plan, drops || states >= Self::LEAST_ANNOUNCED);
        if drops { Self::DROPPED_STATES.min(states.div_ceil(16)) } else { 0 }
    }

    fn announce(&mut self, plan: &Plan, is_notable: bool) {
        if is_notable || !self.has_announced {
            self.paths.announce(plan);
        }
        self.has_announced = true;
    }
}
