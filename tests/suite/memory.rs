//! Sweeps keep to their memory limit, and say what is true when they cannot.

use crate::support::*;

fn desk_with(name: &str, text: &str) -> Desk {
    let desk = Desk::new();
    desk.write(name, text);
    desk
}

#[test]
#[ignore = "it takes over 2^31 forests"]
fn steps_past_31_bits_are_not_clamped() {
    // A strategy from (94000,0) has 2,209,141,000 moves.
    let desk = desk_with("deep.rules", include_str!("../inputs/deep.rules"));
    let ran = desk.run("check 'steps <= 2147483647' --max 94000 -p deep.rules");
    assert_eq!(ran.status, 1, "{}", ran.err);
    let ran = desk.run("check '(94000,0) => steps == 2209141000' --max 94000 -p deep.rules");
    assert_eq!(ran.status, 0, "{}", ran.err);
}

#[test]
fn the_bound_that_is_recommended_runs() {
    let desk = desk_with("raising.rules", include_str!("../inputs/raising.rules"));
    for job in ["report --out out", "check best>=0", "table --columns steps"] {
        for puzzle in ["raising.rules", "chameleons", "ring"] {
            let job = format!("{job} -p {puzzle} --memory 2M");
            let refused = desk.run(&format!("{job} --max 9000000"));
            refused.is_refused_for("the largest bound that fits is ");
            let bound = refused.err.trim().rsplit(' ').next().unwrap();
            let ran = desk.run(&format!("{job} --max {bound}"));
            assert_ne!(ran.status, 2, "{job} --max {bound}: {}", ran.err);
        }
    }
}

#[test]
fn a_report_has_the_same_bytes_under_any_memory_limit() {
    let desk = desk_with("six.rules", include_str!("../inputs/six-rules.rules"));
    desk.write("long.rules", "species a b\na -> b\n100 b -> 99 a");
    for job in ["six.rules --max 600", "long.rules --max 1500"] {
        for memory in ["20M", "2G"] {
            let ran = desk.run(&format!("report -p {job} --memory {memory} --out {memory}"));
            assert!(ran.status < 2, "{}", ran.err);
        }
        assert!(desk.files("20M") == desk.files("2G"), "{job}");
    }
}

#[test]
fn an_estimate_past_64_bits_is_called_a_bound() {
    run("check --max 10000000 -p ring").is_refused_for("needs more than 16.0 EiB");
}

#[cfg(target_os = "linux")]
#[test]
fn sweeps_keep_to_the_memory_limit() {
    use crate::peak::{OWN_MEMORY, peak};
    /// The charts are drawn beside the limit.
    const CHARTS: u64 = 12_000_000;
    let desk = desk_with("long.rules", include_str!("../inputs/long-plays.rules"));
    desk.write("raising.rules", include_str!("../inputs/raising.rules"));
    for (job, megabytes, status) in [
        ("report --max 6000 -p long.rules", 20, 2),
        ("report --max 900", 16, 0),
        ("report --max 300 -p chameleons", 8, 0),
        ("check best>N --max 900", 8, 1),
        ("check steps>=0 --max 150 -p raising.rules", 30, 3),
        ("check --max 40 --reference", 10, 0),
        ("table --max 200 --columns steps,winners", 2, 0),
        ("survey --rules 2 --max 400 --out survey", 60, 0),
    ] {
        let (ran, most) = peak(&desk, &format!("{job} --memory {megabytes}M --threads 2"));
        assert_eq!(ran.status, status, "{job}: {}", ran.err);
        let charts = if job.starts_with("report") { CHARTS } else { 0 };
        assert!(most < megabytes * 1_000_000 + OWN_MEMORY + charts, "{job}: {most}");
    }
}
