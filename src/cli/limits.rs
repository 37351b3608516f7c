//! The threads and memory of a job: from the options, or else the least that any limit allows.

use magic_forest::Settings;

use super::Status;
use super::messages::note;
use super::options::Common;

/// Starts the threads, and gives the settings of the job.
pub fn apply(common: &Common) -> Settings {
    // The main thread joins the pool, so that handing out work never has to wake it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads(common)).use_current_thread();
    if let Err(cause) = pool.build_global() {
        note(format_args!("error: cannot start threads: {cause}; try fewer --threads"));
        std::process::exit(Status::BadInput.code().into());
    }
    let granted = || Some((slurm_memory()? / 5 * 4).min(Settings::default().memory_limit()));
    Settings {
        memory: common.memory.or_else(granted),
        reference: common.reference,
        paths: common.paths.paths(),
        ..Settings::default()
    }
}

fn threads(common: &Common) -> usize {
    let by_default = || {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        // The count of processors follows CPU affinity, but Slurm does not always set that.
        let granted = variable("SLURM_CPUS_PER_TASK").map(|count| processors.min(count as usize));
        let for_rayon = variable("RAYON_NUM_THREADS").map(|count| count as usize);
        granted.or(for_rayon).unwrap_or(processors)
    };
    let wanted = common.threads.map_or_else(by_default, usize::from);
    wanted.min(Settings::most_threads().unwrap_or(wanted))
}

/// The least of Slurm's grants, in bytes. Several can be set at once, and 0 stands for no limit.
fn slurm_memory() -> Option<u64> {
    // A grant past 64 bits is no limit either.
    let grant =
        |mebibytes, count: u64| variable(mebibytes)?.checked_mul(count)?.checked_mul(1 << 20);
    let grants = [
        grant("SLURM_MEM_PER_NODE", 1),
        grant("SLURM_MEM_PER_CPU", variable("SLURM_CPUS_PER_TASK").unwrap_or(1)),
        grant("SLURM_MEM_PER_GPU", variable("SLURM_GPUS_ON_NODE").unwrap_or(1)),
    ];
    grants.into_iter().flatten().min()
}

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok()?.parse().ok().filter(|&number| number > 0)
}
