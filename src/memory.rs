//! How much memory the system lets a job's data take: the least that any limit leaves.
//!
//! The machine and the control group count the pages that are in use. `ulimit -v` and `ulimit -d`
//! count addresses that are only reserved too, so what the program and each thread reserve comes
//! off them first. That is worked out and not measured, so that every run finds the same limit.

use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const MIB: u64 = 1 << 20;
/// The program's code, its libraries and its charts.
const PROGRAM: u64 = 64 * MIB;
/// A thread's stack and its buffers.
const STACK: u64 = 4 * MIB;
/// The addresses that glibc's `malloc` reserves for each thread.
const ARENA: u64 = 64 * MIB;
/// The most that a limit on pages keeps back from a job that asks for all of it.
const MARGIN: u64 = 256 * MIB;

static LIMITS: LazyLock<Limits> = LazyLock::new(Limits::of_this_process);

struct Limits {
    /// The pages that the job can have without taking them from another.
    available: u64,
    /// The pages past which the process is killed.
    total: u64,
    reservations: Vec<Reservation>,
}

/// A limit on addresses, past which an allocation fails.
struct Reservation {
    limit: u64,
    per_thread: u64,
}

/// The limit of a job that asks for so many bytes, or for nothing in particular.
pub fn limit(asked: Option<u64>) -> u64 {
    let Limits { available, total, reservations } = &*LIMITS;
    let pages = match asked {
        Some(asked) => asked.min(total - MARGIN.min(total / 5)),
        None => available / 5 * 4,
    };
    reservations.iter().map(|each| each.left() / 5 * 4).fold(pages, u64::min)
}

/// How many threads reserve no more than a third of any limit on addresses, if there is one.
pub fn most_threads() -> Option<usize> {
    let threads = reservations().into_iter().map(|each| each.limit / 3 / each.per_thread).min()?;
    Some(usize::try_from(threads).unwrap_or(usize::MAX).max(1))
}

impl Reservation {
    fn left(&self) -> u64 {
        let reserved = PROGRAM + self.per_thread * rayon::current_num_threads() as u64;
        // Where an arena does not fit, `malloc` does without it, and small jobs still run.
        self.limit.saturating_sub(reserved).max(self.limit / 16)
    }
}

impl Limits {
    fn of_this_process() -> Self {
        let reservations = reservations();
        let Ok(mut system) = System::new() else {
            return Self { available: 4 << 30, total: u64::MAX, reservations };
        };
        system.refresh_memory();
        let group = control_group(&mut system).filter(|&group| group < system.total_memory());
        Self {
            available: rounded_down(system.available_memory()).min(group.unwrap_or(u64::MAX)),
            total: group.unwrap_or(system.total_memory() + system.total_swap()),
            reservations,
        }
    }
}

/// Rounds down by up to a sixteenth. Free memory changes all the time, and a bound that one run
/// recommends should be admitted by the next.
fn rounded_down(bytes: u64) -> u64 {
    let step = (bytes.next_power_of_two() / 32).max(1);
    bytes - bytes % step
}

fn control_group(system: &mut System) -> Option<u64> {
    let own = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    Some(system.process(own)?.cgroup_limits()?.total_memory)
}

fn reservations() -> Vec<Reservation> {
    #[cfg(target_os = "linux")]
    let [addresses, data] = {
        use rustix::process::{Resource, getrlimit};
        [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current)
    };
    #[cfg(not(target_os = "linux"))]
    let [addresses, data] = [None, None];
    let addresses = addresses.map(|limit| Reservation { limit, per_thread: STACK + ARENA });
    let data = data.map(|limit| Reservation { limit, per_thread: STACK });
    addresses.into_iter().chain(data).collect()
}
