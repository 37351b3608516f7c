//! Counts the work and the memory of decision diagrams, and stops them at a limit.

use crate::explore::plan::diagram::DiagramPlan;
use crate::explore::search::job::Job;

/// Why an operation on diagrams stopped. What it had finished stays in the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The job was cancelled, or has lost its race.
    Interrupted,
    /// The diagrams outgrow the memory, or a count or a depth outgrows 32 bits.
    TooLarge,
    /// The work that [`Meter::within`] allows is used up.
    OverBudget,
}

pub type Metered<T> = Result<T, Halt>;

/// Work is in rough nanoseconds, which depend on the job alone.
pub struct Meter<'j> {
    job: Job<'j>,
    work: u64,
    /// The work that the job has been told of.
    reported: u64,
    deadline: u64,
    bytes: u64,
    /// The memory limit, of which the other side of a race has half for as long as it runs.
    limit: u64,
    is_shared: bool,
}

impl<'j> Meter<'j> {
    pub fn new(job: Job<'j>, limit: u64) -> Self {
        let is_shared = job.pace.is_some();
        Self { job, work: 0, reported: 0, deadline: u64::MAX, bytes: 0, limit, is_shared }
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Counts work, and leaves the look at the limits to the next [`Self::spend`].
    #[inline(always)]
    pub fn note(&mut self, nanoseconds: usize) {
        self.work += nanoseconds as u64;
    }

    #[inline(always)]
    pub fn spend(&mut self, nanoseconds: usize) -> Metered<()> {
        self.note(nanoseconds);
        if self.work > self.deadline {
            return Err(Halt::OverBudget);
        }
        if self.work - self.reported > DiagramPlan::WORK_BETWEEN_REPORTS {
            return self.report();
        }
        Ok(())
    }

    #[cold]
    fn report(&mut self) -> Metered<()> {
        let unreported = self.work - self.reported;
        self.reported = self.work;
        self.job
            .spend(DiagramPlan::with_cache_misses(unreported, self.bytes))
            .map_err(|_| Halt::Interrupted)
    }

    /// The most that the diagrams may hold for now.
    #[inline(always)]
    fn allowed(&self) -> u64 {
        DiagramPlan::room(if self.is_shared { self.limit / 2 } else { self.limit })
    }

    /// The memory that is left for now.
    pub fn room(&self) -> u64 {
        self.allowed().saturating_sub(self.bytes)
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// Counts memory that is taken.
    #[inline(always)]
    pub fn hold(&mut self, bytes: usize) -> Metered<()> {
        self.bytes = self.bytes.saturating_add(bytes as u64);
        if self.bytes <= self.allowed() { Ok(()) } else { self.take_other_half() }
    }

    /// Waits for the other side of the race to give up its memory. Fails if that does not.
    #[cold]
    pub fn take_other_half(&mut self) -> Metered<()> {
        if !self.is_shared || !self.job.pace.is_some_and(|pace| pace.outlasts_other()) {
            return Err(Halt::TooLarge);
        }
        self.is_shared = false;
        self.hold(0)
    }

    /// Says that all memory has been given back that was taken since it held so many `bytes`.
    pub fn release_to(&mut self, bytes: u64) {
        self.bytes = bytes;
    }

    /// Runs `part`, unless it takes more work than `budget`.
    pub fn within<T>(
        &mut self,
        budget: u64,
        part: impl FnOnce(&mut Self) -> Metered<T>,
    ) -> Metered<Option<T>> {
        let outer = self.deadline;
        self.deadline = outer.min(self.work.saturating_add(budget));
        let result = part(self);
        self.deadline = outer;
        match result {
            Err(Halt::OverBudget) if self.work <= outer => Ok(None),
            result => result.map(Some),
        }
    }
}
