//! Signals: the job cleans up, stops its solver, and dies of the signal.
#![cfg(target_os = "linux")]

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::*;

const SIGNALS: [(&str, i32); 3] = [("HUP", 1), ("INT", 2), ("TERM", 15)];

/// Starts the program with every signal at its default, but for the options of `env` given.
fn start(desk: &Desk, signals: &[&str], arguments: &str) -> Child {
    let mut env = Command::new("env");
    env.arg("--default-signal").args(signals).arg(BINARY).args(shlex::split(arguments).unwrap());
    env.current_dir(desk.path()).stderr(Stdio::null()).spawn().unwrap()
}

fn wait_until(child: &mut Child, is_ready: impl Fn() -> bool) {
    while !is_ready() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn send(child: &Child, signal: &str) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Starts a proof with a solver that never answers, and gives the solver's folder in `/proc`.
fn start_proof(desk: &Desk, signals: &[&str]) -> (Child, String) {
    let install = "printf '#!/bin/sh\\necho $$ > id; mv id pid; exec sleep 60' > z3; chmod +x z3";
    Command::new("sh").current_dir(desk.path()).args(["-c", install]).status().unwrap();
    let mut child = start(desk, signals, "prove --z3 ./z3");
    wait_until(&mut child, || desk.path().join("pid").exists());
    (child, format!("/proc/{}", desk.read("pid").trim()))
}

#[test]
fn a_signal_leaves_no_partial_files() {
    let desk = Desk::new();
    desk.run("report --max 5 --out r");
    let earlier = desk.files("r");
    let is_writing = || {
        let mut entries = std::fs::read_dir(desk.path().join("r")).unwrap();
        entries.any(|entry| entry.unwrap().path().join("report/forests.csv").exists())
    };
    for (name, number) in SIGNALS {
        let mut child = start(&desk, &[], "report --max 600 --table-max 600 --out r");
        wait_until(&mut child, is_writing);
        send(&child, name);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert!(desk.files("r") == earlier && desk.files(".").len() == 1, "{name}");
    }
}

#[test]
fn a_signal_stops_the_solver() {
    for (name, number) in SIGNALS {
        let desk = Desk::new();
        let (mut child, solver) = start_proof(&desk, &[]);
        send(&child, name);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert!(!Path::new(&solver).exists(), "{name}");
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let desk = Desk::new();
    let (mut child, solver) = start_proof(&desk, &["--ignore-signal=HUP,INT"]);
    let field = |process: &str, name: &str| {
        let status = std::fs::read_to_string(format!("{process}/status")).unwrap();
        status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().to_owned()
    };
    let program = format!("/proc/{}", child.id());
    assert!(field(&program, "SigIgn:").ends_with('3'));
    assert_ne!(field(&program, "NSpgid:"), field(&solver, "NSpgid:"));
    for name in ["HUP", "INT", "TERM"] {
        send(&child, name);
    }
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}
