//! The threads and memory of a job: from the options, or else from the batch system.

use magic_forest::Settings;

use super::Common;

pub fn apply(common: &Common) -> Settings {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    // rayon follows CPU affinity, but Slurm does not always set that.
    let processors = number("SLURM_CPUS_PER_TASK");
    let threads = common.threads.map(u64::from).or(processors).unwrap_or(0);
    // The main thread joins the pool, so that handing out work never has to wake it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize).use_current_thread();
    if let Err(cause) = pool.build_global() {
        super::output::note(format_args!(
            "error: cannot start threads: {cause}; try fewer --threads"
        ));
        std::process::exit(super::Status::BadInput.code().into());
    }
    let per_processor = number("SLURM_MEM_PER_CPU").map(|each| each * processors.unwrap_or(1));
    let granted =
        number("SLURM_MEM_PER_NODE").or(per_processor).map(|megabytes| (megabytes << 20) / 5 * 4);
    Settings {
        memory: common.memory.or(granted),
        reference: common.reference,
        ..Settings::default()
    }
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    let size =
        text.parse::<bytesize::ByteSize>().ok().map(|size| size.0).filter(|&bytes| bytes > 0);
    size.ok_or_else(|| "expected a size such as 512M or 8G".into())
}
