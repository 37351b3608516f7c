//! Results as their readers see them: JSON numbers, DOT strings and the pixels of winners.png.

use std::collections::HashMap;
use std::io::Cursor;

use itertools::Itertools;
use serde_json::json;

use crate::support::*;

#[test]
fn json_numbers_past_2_to_the_53_are_strings() {
    let answer = run("solve 9007199254740992 9007199254740993 0 --formula --json").json();
    assert_eq!(answer["start"], json!([1_u64 << 53, "9007199254740993", 0]));
    let desk = Desk::new();
    desk.write("p.rules", "species a b c\na -> 999999999 b\nb -> 999999999 c");
    let invariants = &desk.run("classes -p p.rules --json").json()["invariants"];
    assert_eq!(invariants[0]["coefficients"], json!(["999999998000000001", 999_999_999, 1]));
    desk.write("q.rules", "species a\nclaim c: a == a + 9007199254740993");
    desk.run("report --max 0 -p q.rules --out r");
    assert!(desk.read("r/summary.json").contains(": \"9007199254740993\""));
}

#[test]
fn long_dot_strings_are_broken_into_lines_and_lose_nothing() {
    let names = (0..700).map(|at| format!("a_species_with_a_long_name_{at}")).collect_vec();
    let rule = "r".repeat(20_000);
    let desk = Desk::new();
    desk.write("p.rules", format!("species {}\n{rule}: {} -> 0", names.join(" "), names[0]));
    let dot = desk.run(&format!("graph 1 {} -p p.rules", "0 ".repeat(699))).out;
    assert!(dot.lines().flat_map(|line| line.split("\\n")).all(|piece| piece.len() < 1000));
    let joined = dot.replace("\\n", "");
    assert!(joined.contains(&names.join(", ")) && joined.contains(&rule));
}

/// The legend's colours, in its order.
const COLOURS: [[u8; 3]; 6] =
    [[0, 114, 178], [230, 159, 0], [0, 158, 115], [204, 121, 167], [86, 180, 233], [213, 94, 0]];

/// For each panel of winners.png, how many pixels have each of the legend's colours.
fn pixels(png: &[u8], rows: usize, columns: usize) -> Vec<Vec<usize>> {
    const BELOW_LEGEND: usize = 162;
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let mut panels = vec![vec![0; COLOURS.len()]; rows * columns];
    for (y, line) in bytes.chunks(frame.line_size).skip(BELOW_LEGEND).enumerate() {
        for (x, pixel) in line.chunks(3).enumerate() {
            let row = y * rows / (frame.height as usize - BELOW_LEGEND);
            let column = x * columns / frame.width as usize;
            if let Some(colour) = COLOURS.iter().position(|colour| colour == pixel) {
                panels[row * columns + column][colour] += 1;
            }
        }
    }
    panels
}

/// For each class of the last layer, how many forests have each set of winners in the legend.
fn forests(desk: &Desk, job: &str, max: u64) -> Vec<Vec<usize>> {
    let table =
        desk.run(&format!("table {job} --max {max} --columns population,class,winners")).out;
    let layer = table.lines().filter_map(|row| row.strip_prefix(&format!("{max},")));
    let counts: HashMap<_, _> = layer.map(|row| row.split_once(',').unwrap()).counts();
    let bits = |set: &str| -> u32 {
        let species = ["goats", "wolves", "lions"].into_iter();
        species.positions(|name| set.contains(name)).map(|at| 1 << at).sum()
    };
    let sets = counts.keys().map(|&(_, set)| set).unique();
    let legend = sets.sorted_by_key(|set| (set.is_empty(), bits(set).count_ones(), bits(set)));
    let of_class =
        |class| legend.clone().map(|set| counts.get(&(class, set)).copied().unwrap_or(0)).collect();
    counts.keys().map(|&(class, _)| class).unique().sorted().map(of_class).collect()
}

#[test]
fn each_set_of_winners_covers_its_share_of_the_picture() {
    let desk = Desk::new();
    desk.write("strip.rules", "species goats wolves\n3 goats -> 0\n2 wolves -> 0\nclass all: true");
    for (job, max, rows, columns) in [
        ("-p weighted", 40, 2, 3),
        ("-p weighted", 101, 2, 3),
        ("-p weighted", 260, 2, 3),
        ("-p strip.rules", 700, 1, 1),
    ] {
        desk.run(&format!("report {job} --max {max} --table-max 0 --out r"));
        let pixels = pixels(&desk.files("r")["winners.png"], rows, columns);
        for (forests, pixels) in forests(&desk, job, max).iter().zip_eq(&pixels) {
            let share =
                |all: &[usize], at: usize| all[at] as f64 / all.iter().sum::<usize>() as f64;
            for at in 0..forests.len() {
                let gap = (share(forests, at) - share(pixels, at)).abs();
                let is_true = gap < 0.02 && (forests[at] == 0) == (pixels[at] == 0);
                assert!(is_true, "{job} {max}: forests {forests:?}, pixels {pixels:?}");
            }
        }
    }
}
