//! Runs the `console` blocks of the README and the manual, and compares what they print.
//!
//! `$ cat FILE` makes the file from the lines below it. A line `…` stands for any lines.

use itertools::Itertools;

use crate::support::*;

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected.split_first() {
        None => actual.is_empty(),
        Some((&"…", rest)) => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        Some((line, rest)) => actual.first() == Some(line) && matches(rest, &actual[1..]),
    }
}

/// Gives the number of commands that were compared.
fn run_pages(with_z3: bool) -> usize {
    let (root, mut compared) = (env!("CARGO_MANIFEST_DIR"), 0);
    let mut pages = Desk::new().files(format!("{root}/docs"));
    pages.insert("README.md".into(), std::fs::read(format!("{root}/README.md")).unwrap());
    for (name, bytes) in pages.into_iter().filter(|(name, _)| name.ends_with(".md")) {
        let (desk, page) = (Desk::new(), String::from_utf8(bytes).unwrap());
        let blocks = page.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
        for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            if let Some(file) = command.strip_prefix("cat ") {
                desk.write(file, expected);
                continue;
            }
            let arguments = command.strip_prefix("magic-forest ").expect(command);
            if (arguments.starts_with("prove") || arguments.starts_with("guess")) == with_z3 {
                let ran = desk.run(&format!("{arguments} --quiet"));
                let actual = ran.out + &ran.err;
                assert!(
                    matches(&expected.lines().collect_vec(), &actual.lines().collect_vec()),
                    "{name}: {command}\n{actual}"
                );
                compared += 1;
            }
        }
    }
    compared
}

#[test]
fn the_examples_print_what_the_pages_say() {
    assert!(run_pages(false) >= 15);
}

#[test]
#[ignore = "needs Z3"]
fn the_proofs_print_what_the_pages_say() {
    assert!(run_pages(true) >= 5);
}
