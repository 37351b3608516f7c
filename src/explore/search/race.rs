//! Two methods side by side, of which the one that needs less work gives the answer.
//!
//! Each counts its own work, in rough nanoseconds that depend on the job alone. A method is stopped
//! once it has counted more than the other finished with. So the winner does not depend on the
//! threads or the clock, and a wrong pick costs no more than the right one does.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::thread;

use crate::error::{Error, Result};
use crate::explore::plan::race::RacePlan;

/// What a method comes to: nothing if it gives up.
pub type Attempt<T> = Result<Option<T>>;

const LEADER: usize = 0;
const RIVAL: usize = 1;

/// Runs `leader`, and `rival` too once the leader has used up its head start or given up.
/// Gives nothing if both give up.
pub fn race<T: Send>(
    plan: RacePlan,
    leader: impl FnOnce(&Pace) -> Attempt<T>,
    rival: impl Fn(&Pace) -> Attempt<T> + Sync,
) -> Attempt<T> {
    let works = [0, plan.head_start];
    let standings = works.map(|work| Standing { work, status: Status::Running });
    let board = Board { plan, standings: Mutex::new(standings), changed: Condvar::new() };
    let rivals_attempt = Mutex::new(Ok(None));
    let run_rival = || {
        let attempt = Pace::new(&board, RIVAL, &|| ()).run(&rival);
        *rivals_attempt.lock().unwrap_or_else(PoisonError::into_inner) = attempt;
    };
    let leaders_attempt = thread::scope(|scope| {
        let once = Once::new();
        let start_rival = || {
            once.call_once(|| {
                if thread::Builder::new().spawn_scoped(scope, run_rival).is_err() {
                    board.post(RIVAL, Standing { work: 0, status: Status::GaveUp });
                }
            });
        };
        let attempt = Pace::new(&board, LEADER, &start_rival).run(leader);
        if board.is_ahead(RIVAL) {
            start_rival();
        }
        attempt
    });
    if board.is_ahead(RIVAL) {
        rivals_attempt.into_inner().unwrap_or_else(PoisonError::into_inner)
    } else {
        leaders_attempt
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Running,
    /// It goes on only if the other gives up.
    Waiting,
    Finished,
    GaveUp,
}

#[derive(Clone, Copy)]
struct Standing {
    work: u64,
    status: Status,
}

/// Whether a method has needed less work than the other so far. The leader wins a tie.
fn is_ahead(standings: &[Standing; 2], method: usize) -> bool {
    let rank = |at: usize| (standings[at].status == Status::GaveUp, standings[at].work, at);
    rank(method) < rank(1 - method)
}

/// Where the two methods post how far they are.
struct Board {
    plan: RacePlan,
    standings: Mutex<[Standing; 2]>,
    changed: Condvar,
}

impl Board {
    fn read(&self) -> MutexGuard<'_, [Standing; 2]> {
        self.standings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, method: usize, standing: Standing) {
        self.read()[method] = standing;
        self.changed.notify_all();
    }

    fn is_ahead(&self, method: usize) -> bool {
        is_ahead(&self.read(), method)
    }

    /// Waits while a method has done too much more than the other, and says whether it can still win.
    /// Its `latest` work may be a long step that is yet to be made, beside the other's.
    fn may_go_on(&self, method: usize, latest: u64) -> bool {
        let standings = self.wait_while(|standings| {
            let other = standings[1 - method];
            let is_too_far =
                standings[method].work >= other.work + self.plan.slack(other.work, latest);
            other.status == Status::Running && !is_ahead(standings, method) && is_too_far
        });
        standings[1 - method].status != Status::Finished || is_ahead(&standings, method)
    }

    fn wait_while(&self, condition: impl FnMut(&mut [Standing; 2]) -> bool) -> [Standing; 2] {
        *self.changed.wait_while(self.read(), condition).unwrap_or_else(PoisonError::into_inner)
    }
}

/// The count of one method's work.
pub struct Pace<'r> {
    board: &'r Board,
    method: usize,
    work: AtomicU64,
    start_rival: &'r (dyn Fn() + Sync),
}

impl<'r> Pace<'r> {
    fn new(board: &'r Board, method: usize, start_rival: &'r (dyn Fn() + Sync)) -> Self {
        Self { board, method, work: AtomicU64::new(board.read()[method].work), start_rival }
    }

    /// Counts some more work. Fails with [`Error::Interrupted`] once the other method has won.
    pub fn spend(&self, nanoseconds: u64) -> Result<()> {
        let plan = &self.board.plan;
        let before = self.work.fetch_add(nanoseconds, Relaxed);
        let work = before + nanoseconds;
        if work <= plan.head_start || work / plan.turn == before / plan.turn {
            return Ok(());
        }
        (self.start_rival)();
        self.board.post(self.method, Standing { work, status: Status::Running });
        if self.board.may_go_on(self.method, nanoseconds) {
            Ok(())
        } else {
            Err(Error::Interrupted)
        }
    }

    /// Waits for the other method to end, and says whether it gave up. Only one of the two may wait.
    pub fn outlasts_other(&self) -> bool {
        let work = self.work.load(Relaxed);
        let other = 1 - self.method;
        self.board.post(self.method, Standing { work, status: Status::Waiting });
        let standings = self.board.wait_while(|all| all[other].status == Status::Running);
        self.board.post(self.method, Standing { work, status: Status::Running });
        standings[other].status == Status::GaveUp
    }

    /// An error is a finish too: both methods would come to it.
    fn run<T>(self, method: impl FnOnce(&Self) -> Attempt<T>) -> Attempt<T> {
        let attempt = method(&self);
        if !matches!(attempt, Ok(None)) {
            let work = self.work.load(Relaxed);
            self.board.post(self.method, Standing { work, status: Status::Finished });
        }
        attempt
    }
}

/// A method that ends with no finish has given up. After a panic, too, the other must not wait for it.
impl Drop for Pace<'_> {
    fn drop(&mut self) {
        let standing = self.board.read()[self.method];
        if standing.status == Status::Running {
            self.board.post(self.method, Standing { status: Status::GaveUp, ..standing });
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    /// A method that works for so many turns, and then answers or gives up.
    fn method(turns: u64, answer: Option<char>) -> impl Fn(&Pace) -> Attempt<char> + Sync {
        move |pace| (0..turns).try_for_each(|_| pace.spend(10)).map(|()| answer)
    }

    #[test]
    fn less_work_wins_and_stops_a_method_that_would_never_end() {
        let cases = [
            (method(3, Some('l')), method(0, Some('r')), Some('l')),
            (method(105, Some('l')), method(100, Some('r')), Some('l')),
            (method(106, Some('l')), method(100, Some('r')), Some('r')),
            (method(u64::MAX, Some('l')), method(100, Some('r')), Some('r')),
            (method(100, Some('l')), method(u64::MAX, Some('r')), Some('l')),
            (method(1, None), method(900, Some('r')), Some('r')),
            (method(900, Some('l')), method(1, None), Some('l')),
            (method(20, None), method(30, None), None),
        ];
        for ((leader, rival, winner), takes_turns) in iproduct!(&cases, [true, false]) {
            let plan = RacePlan { head_start: 50, turn: 10, takes_turns };
            assert_eq!(race(plan, leader, rival).unwrap(), *winner);
        }
    }

    #[test]
    fn a_method_that_waits_goes_on_just_if_the_other_gives_up() {
        for (leaders, takes_turns) in iproduct!([Some('l'), None], [true, false]) {
            let plan = RacePlan { head_start: 50, turn: 10, takes_turns };
            let rival = |pace: &Pace| Ok(pace.outlasts_other().then_some('r'));
            assert_eq!(race(plan, method(100, leaders), rival).unwrap(), leaders.or(Some('r')));
        }
    }
}
