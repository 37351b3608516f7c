//! Report folders: their bytes, and their safety.

use std::process::Stdio;

use crate::support::*;

#[test]
fn the_same_job_gives_the_same_bytes() {
    let desk = Desk::new();
    for job in ["--max 280 --svg", "--max 200 -p chameleons", "--max 60 -p exercise"] {
        desk.run(&format!("report {job} --out one --threads 1"));
        desk.run(&format!("report {job} --out five --threads 5"));
        assert!(desk.files("one").len() >= 11 && desk.files("one") == desk.files("five"), "{job}");
    }
    desk.run("report --max 20 --out fast");
    desk.run("report --max 20 --out plain --reference");
    assert!(desk.files("fast") == desk.files("plain"));
}

#[test]
fn the_committed_sample_is_what_its_command_writes() {
    let (desk, sample) = (Desk::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/reports/classic"));
    let committed = desk.files(sample);
    let summary: serde_json::Value = serde_json::from_slice(&committed["summary.json"]).unwrap();
    assert_eq!(
        [&summary["forests"], &summary["moves"], &summary["stable"]],
        [167_668_501, 499_999_500, 3001]
    );
    let command = summary["command"].as_str().unwrap().strip_prefix("magic-forest ").unwrap();
    assert_eq!(desk.run(&format!("{command} --out new")).status, 0);
    assert!(desk.files("new") == committed, "run scripts/sample-reports.sh");
    assert!(committed.values().map(Vec::len).sum::<usize>() < 2_000_000);
}

#[test]
fn forests_csv_ends_at_a_whole_layer() {
    let desk = Desk::new();
    assert_eq!(desk.run("report --max 120 --json").json()["table_max"], 104);
    assert!(desk.read("reports/classic-120/forests.csv") == desk.run("table --max 104").out);
}

#[test]
fn the_smallest_reports_can_be_drawn() {
    let desk = Desk::new();
    desk.write("one.rules", "species a\n2a -> a").write("idle.rules", "species a b");
    for (puzzle, max) in
        itertools::iproduct!(["classic", "ring", "one.rules", "idle.rules"], [0, 1, 5])
    {
        assert_eq!(
            desk.run(&format!("report --max {max} -p {puzzle} --out r")).status,
            0,
            "{puzzle} {max}"
        );
    }
}

#[test]
fn too_many_classes_are_merged_and_the_summary_says_so() {
    let desk = Desk::new();
    let summary = desk
        .write("p.rules", "species a b\n2a + 2b -> 0")
        .run("report --max 900 -p p.rules --out r --json")
        .json();
    assert_eq!(summary["classes_merged"], true);
    assert!(desk.read("r/steps.csv").starts_with("class,steps,forests\nc*_0,0,"));
}

#[test]
fn an_earlier_report_is_replaced_and_other_files_stay() {
    let desk = Desk::new();
    desk.write("r/notes.txt", "mine").run("report --max 5 --svg --out r");
    desk.write("r/drafts/paper.tex", "also mine").run("report --max 6 --out r");
    assert!(
        desk.read("r/summary.json").contains("\"max\": 6")
            && !desk.files("r").contains_key("steps.svg")
    );
    assert_eq!([desk.read("r/notes.txt"), desk.read("r/drafts/paper.tex")], ["mine", "also mine"]);
    assert_eq!(desk.files(".").len(), 1);
}

#[test]
fn an_unfit_folder_is_refused_before_the_search() {
    let desk = Desk::new();
    desk.write("site/index.html", "mine").write("file", "mine");
    desk.run("report --max 9000 --out site").is_refused_for("index.html is there");
    desk.run("report --max 9000 --out file").is_refused_for("Not a directory");
    desk.run("report --max 9000 --out file/below").is_refused_for("file");
    assert_eq!([desk.read("site/index.html"), desk.read("file")], ["mine", "mine"]);
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_earlier_report() {
    let desk = Desk::new();
    desk.run("report --max 5 --out r");
    let earlier = desk.files("r");
    let full = std::process::Command::new("sh")
        .current_dir(desk.path())
        .args(["-c", "trap '' XFSZ; ulimit -f 500; \"$0\" report --max 90 --out r", BINARY])
        .output();
    finished(full.unwrap()).is_refused_for("r/forests.csv");
    assert!(desk.files("r") == earlier && desk.files(".").len() == 1);
}

#[cfg(unix)]
#[test]
fn the_current_folder_and_one_with_other_files_stay_where_they_are() {
    use std::os::unix::fs::MetadataExt;
    let desk = Desk::new();
    let identity = |name: &str| desk.path().join(name).metadata().unwrap().ino();
    let current = identity(".");
    for max in [3, 4] {
        assert_eq!(desk.run(&format!("report --max {max} --out .")).status, 0);
    }
    assert!(desk.read("summary.json").contains("\"max\": 4") && desk.files(".").len() == 11);
    assert_eq!(identity("."), current);

    desk.write("r/drafts/paper.tex", "mine").run("report --max 3 --out r");
    let folder = identity("r");
    assert_eq!(desk.run("report --max 4 --out r").status, 0);
    assert_eq!(identity("r"), folder);
}

#[cfg(unix)]
#[test]
fn an_empty_folder_keeps_its_permissions() {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    let desk = Desk::new();
    let folder = desk.path().join("r");
    std::fs::DirBuilder::new().mode(0o710).create(&folder).unwrap();
    desk.run("report --max 3 --out r");
    assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o710);
    assert_eq!([desk.files("r").len(), desk.files(".").len()], [11, 1]);
}

#[test]
fn reports_at_once_do_not_mix() {
    let desk = Desk::new();
    let jobs = ["--max 2 --svg", "--max 3", "--max 4 --svg", "--max 5"];
    let alone = jobs.map(|job| {
        desk.run(&format!("report {job} --out alone"));
        desk.files("alone")
    });
    std::fs::create_dir(desk.path().join("empty")).unwrap();
    for out in ["new", "empty", "alone"] {
        let start = |job| {
            let mut report = command(desk.path(), &format!("report {job} --out {out}"));
            report.stdout(Stdio::null()).spawn().unwrap()
        };
        assert_eq!(jobs.map(start).map(|mut child| child.wait().unwrap().success()), [true; 4]);
        assert!(alone.contains(&desk.files(out)), "{out}");
    }
    assert_eq!(desk.files(".").len(), 3);
}
