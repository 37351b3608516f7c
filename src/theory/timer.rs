//! Cancels a part of a job at a time limit, and lets the rest go on.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::settings::{Progress, Settings};

/// Runs `part` with settings that are cancelled after `time_limit`. It fails only if the whole job
/// was cancelled.
pub fn within<T>(
    settings: &Settings,
    time_limit: Duration,
    part: impl FnOnce(&Settings) -> T,
) -> Result<T> {
    let own = Settings { progress: Progress::default(), ..settings.clone() };
    let result = std::thread::scope(|scope| {
        // The timer thread ends when `_running` is dropped, after the part.
        let (_running, ended) = mpsc::channel::<()>();
        let progress = &own.progress;
        let started = Instant::now();
        scope.spawn(move || {
            let tick = Duration::from_millis(20);
            while ended.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
                if settings.progress.check().is_err() || started.elapsed() > time_limit {
                    progress.cancel();
                }
            }
        });
        part(&own)
    });
    settings.progress.check().map(|()| result)
}
