//! No two source files import each other.
//!
//! A file imports the modules that it declares, and the files that define what its `crate::`,
//! `super::` and `self::` paths name. A re-export is followed to the definition, so it hides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;

/// The segments of a path from the crate's root, such as `["puzzle", "rule", "Rule"]`.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    /// All that the file names outside itself.
    paths: Vec<ItemPath>,
    /// What each name of a `use` stands for.
    aliases: BTreeMap<String, ItemPath>,
}

impl Module {
    /// `file` is relative to `src`, with `/` between its parts.
    fn parse(file: &str, text: &str) -> (ItemPath, Self) {
        let segments = file.trim_end_matches(".rs").split('/');
        let own = segments.filter(|&name| name != "mod" && name != "lib").map_into().collect_vec();
        let tokens = tokens(text);
        let children = tokens.iter().tuple_windows().filter(|&(a, _, c)| *a == "mod" && *c == ";");
        let children = children.map(|(_, &name, _)| name).collect_vec();

        let mut module = Self { file: file.to_owned(), ..Self::default() };
        module.paths.extend(children.iter().map(|&child| joined(&own, child)));
        for (at, token) in tokens.iter().enumerate().skip(1) {
            let is_local = ["crate", "super", "self"].contains(token) || children.contains(token);
            if !is_local || tokens[at - 1] == "::" || tokens.get(at + 1) != Some(&"::") {
                continue;
            }
            // `pub(in path)` imports nothing.
            if tokens[at - 1] == "in" && tokens[at - 2] == "(" {
                continue;
            }
            // An inline module takes in the names of its own file so.
            if tokens[at..].starts_with(&["super", "::", "*"]) {
                continue;
            }
            let mut found = Vec::new();
            expand(own.clone(), &mut &tokens[at..], &mut found);
            if tokens[at - 1] == "use" {
                module.aliases.extend(found.iter().cloned());
            }
            module.paths.extend(found.into_iter().map(|(_, path)| path));
        }
        (own, module)
    }
}

fn joined(path: &[String], name: &str) -> ItemPath {
    path.iter().cloned().chain([name.to_owned()]).collect()
}

/// Cuts a file into words and symbols, without its comments and its unit tests.
fn tokens(text: &str) -> Vec<&str> {
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests {"));
    let mut tokens = Vec::new();
    for line in lines {
        let mut rest = line.trim_start();
        while !rest.is_empty() && !rest.starts_with("//") {
            let length = match rest.find(|c: char| !c.is_alphanumeric() && c != '_') {
                Some(0) if rest.starts_with("::") => 2,
                Some(0) => rest.ceil_char_boundary(1),
                word => word.unwrap_or(rest.len()),
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

/// Takes a tree such as `super::a::{b, c as d}` off `tokens`, and lists each name with its path.
fn expand(mut path: ItemPath, tokens: &mut &[&str], found: &mut Vec<(String, ItemPath)>) {
    while let Some(&token) = tokens.split_off_first() {
        match token {
            "{" => {
                while tokens[0] != "}" {
                    expand(path.clone(), tokens, found);
                    *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
                }
                *tokens = &tokens[1..];
                return;
            }
            "crate" => path.clear(),
            "super" => path.truncate(path.len().saturating_sub(1)),
            "self" => {}
            name => path.push(name.to_owned()),
        }
        let Some(rest) = tokens.strip_prefix(&["::"]) else { break };
        *tokens = rest;
    }
    let mut name = path.last().cloned().unwrap_or_default();
    if let ["as", alias, rest @ ..] = tokens {
        name = (*alias).to_owned();
        *tokens = rest;
    }
    found.push((name, path));
}

/// The file that defines what a path names.
fn defining_file<'m>(modules: &'m BTreeMap<ItemPath, Module>, path: &[String]) -> &'m str {
    let mut depths = (0..=path.len()).rev();
    let depth =
        depths.find(|&depth| modules.contains_key(&path[..depth])).expect("lib.rs is there");
    let module = &modules[&path[..depth]];
    match path.get(depth).and_then(|name| module.aliases.get(name)) {
        Some(target) => defining_file(modules, &[target, &path[depth + 1..]].concat()),
        None => &module.file,
    }
}

fn mutual_imports(files: &[(String, String)]) -> Vec<String> {
    let modules = files.iter().map(|(file, text)| Module::parse(file, text));
    let modules: BTreeMap<_, _> = modules.collect();
    let mut imports = BTreeSet::new();
    for module in modules.values() {
        for path in &module.paths {
            imports.insert((module.file.as_str(), defining_file(&modules, path)));
        }
    }
    let mutual = imports.iter().filter(|&&(a, b)| a < b && imports.contains(&(b, a)));
    mutual.map(|(a, b)| format!("{a} and {b}")).collect()
}

/// The name and the text of each Rust file under `folder`.
fn sources(folder: &Path, prefix: &str) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(sources(&entry.path(), &format!("{name}/")));
        } else if name.ends_with(".rs") {
            files.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    files
}

#[test]
fn no_two_files_import_each_other() {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "");
    assert!(files.iter().any(|(name, _)| name == "puzzle/rule.rs"));
    let pairs = mutual_imports(&files);
    assert!(pairs.is_empty(), "these files import each other:\n{}", pairs.join("\n"));
}

#[test]
fn mutual_imports_are_found_through_re_exports_and_inline_paths() {
    let files = [
        ("lib.rs", "mod a; mod b; pub use a::One as First;"),
        ("a/mod.rs", "mod one; mod two; pub use one::One; pub use two::{self as second, Two};"),
        ("a/one.rs", "use super::{Two, two::more};\n// crate::b::inner::Inner"),
        ("a/two.rs", "fn make() { crate::First::new() }"),
        ("b.rs", "mod inner; pub struct Outer;"),
        ("b/inner.rs", "use super::Outer; use crate::a::One;"),
    ];
    let files = files.map(|(name, text)| (name.to_owned(), text.to_owned()));
    assert_eq!(mutual_imports(&files), ["a/one.rs and a/two.rs", "b.rs and b/inner.rs"]);
}
