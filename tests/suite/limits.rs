//! The memory limit under the limits of the system and of Slurm.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::support::*;

/// Runs the program after some shell commands.
fn run_after(setup: &str, arguments: &str) -> Ran {
    let desk = Desk::new();
    desk.write("endless.rules", "species a b c\na -> a + b\na -> a + c\nb + c -> a");
    let script = format!("{setup}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell.current_dir(desk.path()).env_clear().args(["-c", &script, BINARY]);
    finished(shell.output().unwrap())
}

/// The limit and the bound that a refusal names.
fn advice(setup: &str, options: &str) -> (u64, u64) {
    let refusal = run_after(setup, &format!("check --max 90000000 {options}"));
    refusal.is_refused_for("the largest bound that fits");
    let (_, rest) = refusal.err.split_once("the limit is ").unwrap();
    let limit: bytesize::ByteSize = rest.split(';').next().unwrap().parse().unwrap();
    (limit.0, rest.split_whitespace().last().unwrap().parse().unwrap())
}

#[test]
fn the_least_of_all_limits_counts() {
    let mebibytes = |setup: &str| advice(setup, "--threads 1").0 >> 20;
    for (slurm, expected) in [
        ("SLURM_MEM_PER_NODE=100", 80),
        ("SLURM_MEM_PER_NODE=100 SLURM_MEM_PER_CPU=500", 80),
        ("SLURM_MEM_PER_NODE=500 SLURM_MEM_PER_CPU=25 SLURM_CPUS_PER_TASK=2", 40),
        ("SLURM_MEM_PER_NODE=0 SLURM_MEM_PER_GPU=50 SLURM_GPUS_ON_NODE=3", 120),
        ("SLURM_MEM_PER_NODE=17592186044416 SLURM_MEM_PER_CPU=100", 80),
    ] {
        assert_eq!(mebibytes(&format!("export {slurm}")), expected, "{slurm}");
    }
    let vast = "export SLURM_MEM_PER_NODE=900000000";
    assert!(mebibytes(vast) < 90_000_000);
    for limit in ["ulimit -v 400000", "ulimit -d 400000"] {
        assert!((100..320).contains(&mebibytes(limit)), "{limit}");
        assert_eq!(mebibytes(&format!("{limit}; {vast}")), mebibytes(limit));
    }
}

#[test]
fn an_explicit_limit_is_kept_unless_the_system_has_less() {
    assert_eq!(advice("export SLURM_MEM_PER_NODE=10", "--memory 64MiB").0, 64 << 20);
    assert_eq!(advice("ulimit -v 400000", "--memory 8G"), advice("ulimit -v 400000", ""));
    assert!(advice(":", "--memory 900TiB").0 < 90 << 40);
}

#[test]
fn the_recommended_bound_gets_its_memory() {
    for (limit, options) in itertools::iproduct!(
        ["ulimit -v 1000000", "ulimit -v 150000", "ulimit -d 300000"],
        ["--threads 1", "--threads 16", "--threads 200 --memory 8G"]
    ) {
        let (_, bound) = advice(limit, options);
        // A sweep takes its memory at the start, so it need not run to its end.
        let job = format!("check --max {bound} {options}");
        let script = format!("{limit}; exec timeout --preserve-status 0.5 \"$0\" {job}");
        let output = Command::new("sh").args(["-c", &script, BINARY]).output().unwrap();
        let ran = finished(output);
        assert!([0, 143].contains(&ran.status), "{limit}; {job}: {}", ran.err);
    }
}

#[test]
fn an_endless_search_stops_before_the_system_stops_it() {
    for limit in ["ulimit -v 250000", "ulimit -d 120000"] {
        let ran = run_after(limit, "solve 1 0 0 -p endless.rules --threads 16 --memory 8G");
        assert_eq!(ran.status, 3, "{limit}: {}", ran.err);
    }
}
