//! Report folders under a kill or a failure at each call that changes a name, which strace injects.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::process::Command;

use crate::support::*;

const EARLIER: &str = "report --max 2 --svg";
const NEW: &str = "report --max 3";
/// strace counts each call on its own, and passes over one with `?` that the processor lacks.
const RENAMES: &str = "?rename,?renameat,renameat2";

/// What a reader finds in a folder, where a link that leads nowhere is no file.
fn report(desk: &Desk, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = desk.files(folder);
    files.retain(|name, _| !name.starts_with('.') && desk.path().join(folder).join(name).is_file());
    files
}

/// Whether the new report was written to `r` without a hitch.
fn write_with(desk: &Desk, calls: &str, fault: &str) -> bool {
    let mut strace = Command::new("strace");
    strace.args(["-e", &format!("trace={calls}"), "-e", &format!("inject={calls}:{fault}")]);
    strace.arg(BINARY).args(NEW.split(' ')).args(["--out", "r", "--threads", "1"]);
    strace.current_dir(desk.path()).output().unwrap().status.success()
}

#[test]
#[ignore = "needs strace"]
fn a_kill_or_a_failure_leaves_one_whole_report_and_the_users_files() {
    let desk = Desk::new();
    desk.write("r/drafts/paper.tex", "mine").run(&format!("{NEW} --out new"));
    desk.run(&format!("{EARLIER} --out earlier"));
    let [earlier, new] = ["earlier", "new"].map(|folder| desk.files(folder));
    for fault in ["signal=KILL", "error=EIO"] {
        let mut found = Vec::new();
        for call in (1..).step_by(3) {
            // This run also has to cope with what the last one left.
            assert_eq!(desk.run(&format!("{EARLIER} --out r")).status, 0);
            assert!(report(&desk, "r") == earlier);
            if write_with(&desk, RENAMES, &format!("{fault}:when={call}")) {
                break;
            }
            let left = report(&desk, "r");
            assert!(left == earlier || left == new, "{fault} at {call}");
            assert_eq!(desk.read("r/drafts/paper.tex"), "mine");
            found.push(left == new);
        }
        assert!(found.contains(&false) && found.contains(&true), "{fault}");
    }
}

#[test]
#[ignore = "needs strace"]
fn a_kill_leaves_an_empty_folder_without_half_a_report() {
    for call in 1.. {
        let desk = Desk::new();
        std::fs::create_dir(desk.path().join("r")).unwrap();
        let is_written = write_with(&desk, RENAMES, &format!("signal=KILL:when={call}"));
        let names = desk.files("r").into_keys().filter(|name| !name.starts_with('.'));
        assert_eq!(names.count(), if is_written { 11 } else { 0 });
        if is_written {
            return assert!(call > 1);
        }
    }
}

#[test]
#[ignore = "needs strace"]
fn a_file_system_without_links_takes_a_report() {
    for calls in ["?symlink,symlinkat", "?link,linkat"] {
        let desk = Desk::new();
        desk.run(&format!("{NEW} --out new"));
        desk.run(&format!("{EARLIER} --out r"));
        assert!(write_with(&desk, calls, "error=EPERM"));
        assert!(desk.files("r") == desk.files("new"));
    }
}

#[test]
#[ignore = "needs strace"]
fn each_file_of_a_survey_is_synced_before_it_gets_its_name() {
    let desk = Desk::new();
    let mut strace = Command::new("strace");
    strace.args(["-e", &format!("trace=fsync,{RENAMES}"), BINARY]);
    strace.args("survey classic ring --max 3 --out s --threads 1".split(' '));
    let trace = finished(strace.current_dir(desk.path()).output().unwrap()).err;
    let calls: String = trace.lines().filter_map(|line| line.chars().next()).collect();
    // `f` is a sync and `r` a rename: the marker, its folder, five files, and both folders.
    assert_eq!(calls, format!("frf{}ff+", "fr".repeat(5)));
}
