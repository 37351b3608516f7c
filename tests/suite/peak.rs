//! Measures the most memory that a run of the binary held, by polling what Linux keeps of it.

use std::fs::File;
use std::process::Output;
use std::time::Duration;

use crate::support::*;

/// What the program may hold beside the data that `--memory` covers, in bytes.
pub const OWN_MEMORY: u64 = 16_000_000;

/// Runs the binary, and gives its peak resident memory in bytes.
pub fn peak(desk: &Desk, arguments: &str) -> (Ran, u64) {
    // Files never fill up as pipes do, so the child runs on while it is being watched.
    let streams = Desk::new();
    let [out, err] = ["out", "err"].map(|name| streams.path().join(name));
    let mut child = command(desk.path(), arguments)
        .stdout(File::create(&out).unwrap())
        .stderr(File::create(&err).unwrap())
        .spawn()
        .unwrap();
    let mut most = None;
    let status = loop {
        most = most.max(high_water_mark(child.id()));
        if let Some(status) = child.try_wait().unwrap() {
            break status;
        }
        std::thread::sleep(Duration::from_micros(500));
    };
    let [stdout, stderr] = [out, err].map(|path| std::fs::read(path).unwrap());
    (finished(Output { status, stdout, stderr }), most.expect("it ran long enough to be measured"))
}

/// Nothing once the process has ended.
fn high_water_mark(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024 * line.trim_end_matches("kB").trim().parse::<u64>().ok()?)
}
