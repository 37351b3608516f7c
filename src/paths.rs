//! The paths that a job can take, and the controls that force them and show which were taken.
//!
//! No path changes an answer. The choice among them is made in `explore/plan`, before the work.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result, unknown};
use crate::lanes::Vectors;

macro_rules! paths {
    ($($(#[$doc:meta])* $path:ident = $name:literal,)*) => {
        /// A way of doing a job, or a part of one, that is quicker on some inputs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum FastPath {
            $($(#[$doc])* $path,)*
        }

        impl FastPath {
            /// Every path.
            pub const ALL: &[Self] = &[$(Self::$path),*];

            /// The name in `--explain` and `--force`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$path => $name,)*
                }
            }
        }
    };
}

paths! {
    /// A check or a census solves one forest of each orbit, where species are interchangeable.
    Orbits = "orbits",
    /// A sweep's rows hold more than two counts.
    LongRows = "long-rows",
    /// A sweep works in lanes of 8 or 16 bits for as long as its numbers fit.
    NarrowLanes = "narrow-lanes",
    /// A sweep works `steps` out from `best`, since all moves drop the population alike.
    StepsFromBest = "steps-from-best",
    /// A sweep solves cycles by rounds of the vector kernel, ahead of a backward BFS.
    Rounds = "rounds",
    /// A sweep solves several layers at once, since no move joins them.
    LayersSideBySide = "layers-side-by-side",
    /// A tally counts values that rise evenly as one arithmetic progression.
    Progressions = "progressions",
    /// A sweep works odds out in vectors of `f64`, for as long as none can underflow.
    VectorOdds = "vector-odds",
    /// The small forests of a list are read from one sweep.
    SweepForList = "sweep-for-list",

    /// A search drops the species that never change and the rules that never apply.
    Reduction = "reduction",
    /// A search keeps each level as runs of neighbouring forests.
    Runs = "runs",
    /// A search keeps a depth for each forest, and lowers whole lines of them.
    Lines = "lines",
    /// A search by lines drops finished layers, and makes them again for the way back.
    Checkpoints = "checkpoints",
    /// A search holds sets of forests as decision diagrams.
    Diagram = "diagram",
    /// A queue keeps a byte for each possible forest, in place of a hash map.
    Grid = "grid",
    /// A queue looks up only one order of two moves that commute.
    SleepSets = "sleep-sets",
    /// The search for counts and odds looks a forest up in its own level alone.
    ForgetLevels = "forget-levels",
    /// Rounded odds on cycles come from a sparse LU in `f64`, with a proof of their error.
    SparseLu = "sparse-lu",
    /// Rounded odds on cycles come from Gauss–Seidel and BiCGSTAB, with a proof of their error.
    Iteration = "iteration",
    /// An elimination drops the factors of its small parts, and makes them again for the way back.
    DropFactors = "drop-factors",
}

impl FromStr for FastPath {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let names = Self::ALL.iter().map(|path| path.name());
        let path = Self::ALL.iter().find(|path| path.name() == name);
        path.copied().ok_or_else(|| Error::Input(unknown("path", name, names)))
    }
}

/// Whether a job takes a path, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The path.
    pub path: FastPath,
    /// Whether the job is to take it.
    pub is_chosen: bool,
    /// Why, for a person.
    pub reason: String,
}

/// How a job is going to be done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The job and its method, for a person.
    pub job: String,
    /// The vector instructions that it uses.
    pub vectors: Vectors,
    /// Each path that was considered.
    pub choices: Vec<Choice>,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "plan: {}\n  {:<20} {}", self.job, "vectors", self.vectors)?;
        self.choices.iter().try_for_each(|Choice { path, is_chosen, reason }| {
            write!(f, "\n  {:<20} {}: {reason}", path.name(), if *is_chosen { "yes" } else { "no" })
        })
    }
}

/// What the plan knows of a path for one job. Each case has its reason.
pub(crate) enum Prospect {
    /// The path cannot do this job.
    Impossible(String),
    /// It can, but is not expected to gain.
    Idle(String),
    /// It is expected to gain.
    Gains(String),
}

type Listener = dyn Fn(&Plan) + Send + Sync;

/// Forces paths on or off, and tells of plans. Clones share the record of the paths taken.
///
/// ```
/// use magic_forest::{FastPath, Paths, Puzzle, Search, Settings};
///
/// let puzzle = Puzzle::load("classic")?;
/// let paths = Paths::default().force(FastPath::Runs, false);
/// let settings = Settings { paths, ..Settings::default() };
/// Search::new(&puzzle, &puzzle.forest([17, 55, 6])?).with(&settings).solve()?;
/// assert!(!settings.paths.was_taken(FastPath::Runs));
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Paths {
    forced: BTreeMap<FastPath, bool>,
    vectors: Option<Vectors>,
    listener: Option<Arc<Listener>>,
    /// A bit for each path whose code has run.
    taken: Arc<AtomicU64>,
}

impl Paths {
    /// Turns a path off; or on, wherever it can do the job.
    #[must_use]
    pub fn force(mut self, path: FastPath, is_on: bool) -> Self {
        self.forced.insert(path, is_on);
        self
    }

    /// Uses these vector instructions, and not the widest.
    #[must_use]
    pub fn force_vectors(self, vectors: Vectors) -> Self {
        Self { vectors: Some(vectors), ..self }
    }

    /// Shows `listener` each plan before its work begins. One job may have many.
    #[must_use]
    pub fn explain(self, listener: impl Fn(&Plan) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Whether the code of a path has run, in any job with these settings.
    pub fn was_taken(&self, path: FastPath) -> bool {
        self.taken.load(Relaxed) & (1 << path as u32) != 0
    }

    /// A path's own code calls this, so that a test can tell that it ran.
    pub(crate) fn note_taken(&self, path: FastPath) {
        if !self.was_taken(path) {
            self.taken.fetch_or(1 << path as u32, Relaxed);
        }
    }

    pub(crate) fn is_forced(&self, path: FastPath) -> bool {
        self.forced.contains_key(&path)
    }

    pub(crate) fn vectors(&self) -> Vectors {
        self.vectors.unwrap_or_else(Vectors::widest)
    }

    /// A plan with no choices yet.
    pub(crate) fn plan(&self, job: String) -> Plan {
        Plan { job, vectors: self.vectors(), choices: Vec::new() }
    }

    /// Decides on a path, and writes that into `plan`.
    pub(crate) fn choose(&self, plan: &mut Plan, path: FastPath, prospect: Prospect) -> bool {
        let (is_chosen, reason) = match (prospect, self.forced.get(&path)) {
            (Prospect::Impossible(reason), _) | (Prospect::Idle(reason), None) => (false, reason),
            (Prospect::Gains(reason), None) => (true, reason),
            (_, Some(&is_on)) => (is_on, "it was forced".to_owned()),
        };
        plan.choices.push(Choice { path, is_chosen, reason });
        is_chosen
    }

    /// Tells of a plan whose work is about to begin.
    pub(crate) fn announce(&self, plan: &Plan) {
        if let Some(listener) = &self.listener {
            listener(plan);
        }
    }
}

impl fmt::Debug for Paths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut paths = f.debug_struct("Paths");
        paths.field("forced", &self.forced).field("vectors", &self.vectors).finish_non_exhaustive()
    }
}
