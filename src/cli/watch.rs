//! A thread that shows a job's progress and ends the process if a cancelled job does not stop.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressState, ProgressStyle};
use magic_forest::Progress;

use super::messages::note;
use super::signals;

const TICK: Duration = Duration::from_millis(50);
/// A job shorter than this shows nothing on a terminal.
const BAR_AFTER: Duration = Duration::from_millis(700);
/// A log gets its first line after this, and the waits then double up to the longest.
const LINE_AFTER: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// How long a cancelled job has to clean up before the process ends anyway.
const GRACE: Duration = Duration::from_secs(2);

/// How progress is shown: a terminal gets a bar after a wait, and a log gets lines.
enum Display {
    Hidden,
    Waiting,
    Bar(ProgressBar),
    Lines { next: Duration },
}

pub struct Watch(Arc<Mutex<Display>>);

impl Watch {
    pub fn start(progress: &Progress, quiet: bool) -> Self {
        let display = Arc::new(Mutex::new(match (quiet, std::io::stderr().is_terminal()) {
            (true, _) => Display::Hidden,
            (false, true) => Display::Waiting,
            (false, false) => Display::Lines { next: LINE_AFTER },
        }));
        let watch = Self(display.clone());
        let watched = progress.clone();
        let started = Instant::now();
        let watcher = std::thread::Builder::new().spawn(move || {
            while signals::caught().is_none() {
                std::thread::sleep(TICK);
                if let Ok(mut display) = display.lock() {
                    display.show(&watched, started.elapsed());
                }
            }
            Self(display).hide();
            std::thread::sleep(GRACE);
            note(format_args!("error: interrupted"));
            signals::die_if_caught();
        });
        // Without the thread, signals keep their usual effect.
        if watcher.is_ok() {
            signals::catch(progress);
        }
        watch
    }

    /// Takes the progress off the screen for good.
    pub fn hide(&self) {
        if let Ok(mut display) = self.0.lock()
            && let Display::Bar(bar) = std::mem::replace(&mut *display, Display::Hidden)
        {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.hide();
    }
}

impl Display {
    fn show(&mut self, progress: &Progress, elapsed: Duration) {
        let done = progress.done();
        let total = progress.total();
        let unit = progress.unit();
        match self {
            Self::Waiting if elapsed >= BAR_AFTER => {
                *self = Self::Bar(ProgressBar::no_length().with_elapsed(elapsed))
            }
            Self::Bar(bar) => {
                let template = match total {
                    Some(_) => "{bar:28} {percent}% {human_pos} {msg}, {rate}/s, {eta} left",
                    None => "{spinner} {human_pos} {msg}, {rate}/s",
                };
                let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                    write!(out, "{}", HumanCount(state.per_sec() as u64)).ok();
                };
                if let Ok(style) = ProgressStyle::with_template(template) {
                    bar.set_style(style.with_key("rate", rate));
                }
                bar.set_message(unit);
                bar.update(|state| {
                    state.set_len(total.unwrap_or(u64::MAX));
                    state.set_pos(done);
                });
            }
            Self::Lines { next } if elapsed >= *next => {
                *next += (*next).min(LONGEST_WAIT);
                if total == Some(done) {
                    return note(format_args!("still working after {}", HumanDuration(elapsed)));
                }
                let rate = done.max(1) as f64 / elapsed.as_secs_f64();
                let outlook = total.map_or(String::new(), |total| {
                    let left =
                        Duration::try_from_secs_f64(total.saturating_sub(done) as f64 / rate);
                    format!(
                        ", {}%, about {} left",
                        100 * u128::from(done) / u128::from(total),
                        HumanDuration(left.unwrap_or_default())
                    )
                });
                note(format_args!(
                    "{} {unit}, {}/s{outlook}",
                    HumanCount(done),
                    HumanCount(rate as u64)
                ));
            }
            Self::Hidden | Self::Waiting | Self::Lines { .. } => {}
        }
    }
}
