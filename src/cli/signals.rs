//! Ctrl-C, SIGTERM and SIGHUP cancel the job. When it has cleaned up the process dies of the same
//! signal, which is how a shell knows to stop a loop.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use magic_forest::{Progress, ignores_signal};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The number of the signal that came, or 0.
static CAUGHT: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Each signal, and whether to take it for ignored where the system does not say.
const SIGNALS: &[(i32, bool)] = &[
    (SIGINT, false),
    (SIGTERM, false),
    // `nohup` must keep working.
    #[cfg(unix)]
    (signal_hook::consts::SIGHUP, true),
];

/// Makes the signals cancel a job. One that is ignored, or cannot be caught, stays as it is.
pub fn catch(progress: &Progress) {
    for &(signal, is_presumed_ignored) in SIGNALS {
        if !ignores_signal(signal).unwrap_or(is_presumed_ignored) {
            flag::register_usize(signal, CAUGHT.clone(), signal as usize)
                .and_then(|_| flag::register(signal, progress.cancel_flag()))
                .ok();
        }
    }
}

pub fn caught() -> Option<i32> {
    Some(CAUGHT.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
}

pub fn die_if_caught() {
    let Some(signal) = caught() else { return };
    // Windows has no death by signal, and the first process of a container is immune to its own.
    if cfg!(unix) && std::process::id() != 1 {
        low_level::emulate_default_handler(signal).ok();
    }
    std::process::exit(128 + signal);
}
