//! Which file of `src` may import which.
//!
//! A path stands for the file of its longest prefix that is a module. So a `mod.rs` imports the
//! children that it uses or re-exports, and they must name their siblings, not go through it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ItemMod, ItemUse, UseTree};

/// Each may import only from those before it, and from [`COMMON`].
const FOLDERS: [&str; 6] = ["sparse", "io", "method", "device", "rdf", "solver"];
const COMMON: [&str; 3] = ["error", "limits", "options"];
const COMMAND: &str = "bin/ilufab/";

/// The text of each file, by its path under `src`.
type Sources = BTreeMap<String, String>;
type Segments = Vec<String>;

/// The module of a file. The first segment names the crate.
fn module_of(file: &str) -> Segments {
    let (root, path) = match file.strip_prefix(COMMAND) {
        Some(path) => ("command", path),
        None => ("library", file),
    };
    let path = path.trim_end_matches(".rs");
    let names = (path.split('/')).filter(|&name| name != "mod" && !["lib", "main"].contains(&path));
    [root].into_iter().chain(names).map(String::from).collect()
}

/// Every path that a file writes.
#[derive(Default)]
struct Paths {
    /// The module being visited, which may be an inline one.
    module: Segments,
    /// Each path, with the module in which it stands.
    found: Vec<(Segments, Segments)>,
    /// The path that a `use` gives to a name in a module.
    names: BTreeMap<(Segments, String), Segments>,
    test_modules: Vec<Segments>,
}

impl Paths {
    fn add(&mut self, path: Segments) {
        self.found.push((self.module.clone(), path));
    }

    fn add_tree(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.add_tree(path, &it.tree);
            }
            UseTree::Group(it) => {
                return (it.items.iter()).for_each(|tree| self.add_tree(path.clone(), tree));
            }
            UseTree::Glob(_) => return self.add(path),
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        if let Some(name) = name.or(path.last().cloned()) {
            self.names.insert((self.module.clone(), name), path.clone());
        }
        self.add(path);
    }

    /// The runs of `a::b::c` in a macro, and its `use` trees.
    fn add_tokens(&mut self, prefix: &[String], tokens: TokenStream) {
        let (mut path, mut colons) = (prefix.to_vec(), 2);
        for token in tokens.into_iter().map(Some).chain([None]) {
            match token {
                Some(TokenTree::Punct(it)) if it.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                Some(TokenTree::Ident(it)) if colons == 2 => path.push(it.to_string()),
                Some(TokenTree::Group(it)) if colons == 2 && it.delimiter() == Delimiter::Brace => {
                    self.add_tokens(&std::mem::take(&mut path), it.stream());
                }
                other => {
                    let ended = std::mem::replace(&mut path, prefix.to_vec());
                    if ended.len() > prefix.len().max(1) {
                        self.add(ended);
                    }
                    match other {
                        Some(TokenTree::Ident(it)) => path.push(it.to_string()),
                        Some(TokenTree::Group(it)) => self.add_tokens(&[], it.stream()),
                        _ => {}
                    }
                }
            }
            colons = 0;
        }
    }

    /// The path from its crate's root, unless it leads into another crate or is no module's.
    fn resolve(&self, from: &[String], path: &[String], files: &Files) -> Option<Segments> {
        let (mut module, mut path) = (from.to_vec(), path.to_vec());
        // A name that a `use` gave may lead to another. `use name;` leads to itself.
        for _ in 0..self.names.len() {
            match self.names.get(&(module.clone(), path.first()?.clone())) {
                Some(full) if full[0] != path[0] => path = [full, &path[1..]].concat(),
                _ => break,
            }
        }
        let child = [from, path.get(..1)?].concat();
        if !["crate", "self", "super"].contains(&&*path[0]) && !files.contains_key(&child) {
            return None;
        }
        for segment in path {
            match &*segment {
                "crate" => module.truncate(1),
                "super" => drop(module.pop()),
                "self" => {}
                _ => module.push(segment),
            }
        }
        Some(module)
    }
}

fn is_for_tests(attribute: &Attribute) -> bool {
    let Ok(list) = attribute.meta.require_list() else {
        return false;
    };
    let condition = list.tokens.to_string().replace(' ', "");
    list.path.is_ident("cfg") && (condition == "test" || condition.starts_with("all(test,"))
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.module.push(item.ident.to_string());
        if item.attrs.iter().any(is_for_tests) {
            self.test_modules.push(self.module.clone());
        }
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // One word alone is a variable, or a name whose `use` is counted.
        if path.segments.len() > 1 {
            self.add((path.segments.iter().map(|it| it.ident.to_string())).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.add_tokens(&[], tokens.clone());
    }

    /// `pub(in crate::device)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// The file of each module.
type Files<'a> = BTreeMap<Segments, &'a str>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Import<'a> {
    from: &'a str,
    to: &'a str,
    in_tests: bool,
}

fn imports(sources: &Sources) -> BTreeSet<Import<'_>> {
    let files: Files = sources.keys().map(|it| (module_of(it), &**it)).collect();
    let parsed = files.iter().map(|(module, &file)| {
        let syntax = syn::parse_file(&sources[file]);
        let mut paths = Paths {
            module: module.clone(),
            ..Paths::default()
        };
        paths.visit_file(&syntax.unwrap_or_else(|error| panic!("{file}: {error}")));
        (file, paths)
    });
    let parsed: Vec<_> = parsed.collect();
    let tests = || parsed.iter().flat_map(|(_, paths)| &paths.test_modules);

    let mut imports = BTreeSet::new();
    for &(from, ref paths) in &parsed {
        for (module, path) in &paths.found {
            let target = paths.resolve(module, path, &files).unwrap_or_default();
            let mut prefixes = (1..=target.len()).rev().map(|end| &target[..end]);
            if let Some(&to) = prefixes.find_map(|prefix| files.get(prefix))
                && to != from
            {
                let in_tests = tests().any(|tests| module.starts_with(tests));
                imports.insert(Import { from, to, in_tests });
            }
        }
    }
    imports
}

/// 0 for the common files, and from 1 for the folders.
fn layer(file: &str) -> Option<usize> {
    let top = file.split(['/', '.']).next()?;
    let folder = FOLDERS.iter().position(|&folder| folder == top);
    folder
        .map(|at| at + 1)
        .or(COMMON.contains(&top).then_some(0))
}

/// The shortest cycle through a file, from the first of its files in the alphabet.
fn cycle<'a>(start: &'a str, imports: &BTreeSet<Import<'a>>) -> Option<String> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(mut way) = ways.pop_front() {
        let end = *way.last()?;
        for import in imports.iter().filter(|it| it.from == end && !it.in_tests) {
            if import.to == start {
                let first = (0..way.len()).min_by_key(|&at| way[at])?;
                way.rotate_left(first);
                return Some(format!("cycle: {} -> {}", way.join(" -> "), way[0]));
            }
            if seen.insert(import.to) {
                ways.push_back([&way[..], &[import.to]].concat());
            }
        }
    }
    None
}

fn violations(sources: &Sources) -> Vec<String> {
    let imports = imports(sources);
    let mut found = BTreeSet::new();
    for file in sources.keys() {
        if layer(file).is_none() && file != "lib.rs" && !file.starts_with(COMMAND) {
            found.insert(format!("in none of the folders: {file}"));
        }
        found.extend(cycle(file, &imports));
    }
    for &Import { from, to, .. } in &imports {
        let rule = match (layer(from), layer(to)) {
            _ if to == "lib.rs" => "through the re-exports",
            (Some(0), Some(1..)) => "a common file imports a folder",
            (Some(own), Some(other)) if other > own => "from a later folder",
            _ if from.starts_with("device/fpga") && to.starts_with("device/cpu") => {
                "the FPGA imports the CPU"
            }
            _ => continue,
        };
        found.insert(format!("{rule}: {from} -> {to}"));
    }
    found.into_iter().collect()
}

fn read_sources(folder: &Path, prefix: &str, sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (
            entry.path(),
            format!("{prefix}{}", entry.file_name().display()),
        );
        if path.is_dir() {
            read_sources(&path, &format!("{name}/"), sources);
        } else if name.ends_with(".rs") {
            sources.insert(name, fs::read_to_string(path).unwrap());
        }
    }
}

#[test]
fn the_sources_keep_every_rule() {
    let mut sources = Sources::new();
    read_sources(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        "",
        &mut sources,
    );
    // A walk that found nothing would pass.
    let imports = imports(&sources);
    for folder in FOLDERS.into_iter().chain([COMMAND]) {
        assert!(
            imports.iter().any(|it| it.from.starts_with(folder)),
            "{folder}"
        );
    }
    let found = violations(&sources);
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

/// The violations of these files, beside a few empty ones.
fn check(files: &[(&str, &str)]) -> Vec<String> {
    let empty = [
        "lib.rs",
        "io/mod.rs",
        "io/a.rs",
        "solver/mod.rs",
        "solver/a.rs",
    ];
    let files = empty
        .iter()
        .map(|&name| (name, ""))
        .chain(files.iter().copied());
    violations(
        &files
            .map(|(name, text)| (name.into(), text.into()))
            .collect(),
    )
}

#[test]
fn a_later_folder_is_found_however_it_is_named() {
    for text in [
        "use crate::solver::a::A;",
        "use crate::{io::B, solver::{a::{self as b}}};",
        "pub use super::super::solver::a::*;",
        "mod inner { use super::super::super::solver::a::A; }",
        "fn f(_: Vec<crate::solver::a::A>) {}",
        "fn f() { self::super::super::solver::a::g() }",
        "fn f() { assert!(x, [y(crate::solver::a::g())]) }",
        "macro_rules! m { () => { $crate::solver::a::g() } }",
        "m! { use crate::{solver::{a::A, a::B}}; }",
        "#[arg(default = crate::solver::a::A)] struct S;",
        "#[cfg(test)] mod tests { use crate::solver::a::A; }",
    ] {
        let expected = ["from a later folder: io/a.rs -> solver/a.rs"];
        assert_eq!(check(&[("io/a.rs", text)]), expected, "{text}");
    }
}

#[test]
fn what_only_looks_like_a_violation_passes() {
    let found = check(&[
        ("lib.rs", "pub use solver::a::A;"),
        ("solver/a.rs", "use crate::io::{self, a::B};"),
        ("io/mod.rs", "mod a; #[cfg(test)] mod tests; pub use a::B;"),
        ("io/tests.rs", "use super::*;"),
        (
            "io/a.rs",
            "/// [`crate::solver::a::A`]
            pub(crate) fn f(solver: u8) { other::solver::a::g(\"crate::solver\") }
            #[cfg(test)] mod tests { use super::super::B; }",
        ),
    ]);
    assert_eq!(found, [""; 0]);
}

#[test]
fn a_common_file_may_import_no_folder() {
    for file in ["error/mod.rs", "limits.rs", "options.rs"] {
        let expected = [format!(
            "a common file imports a folder: {file} -> io/mod.rs"
        )];
        assert_eq!(check(&[(file, "use crate::io::A;")]), expected);
    }
}

#[test]
fn the_re_exports_are_no_way_round() {
    let found = check(&[("io/a.rs", "use crate::Solver;")]);
    assert_eq!(found, ["through the re-exports: io/a.rs -> lib.rs"]);
}

#[test]
fn a_file_outside_the_folders_is_found() {
    assert_eq!(
        check(&[("misc.rs", "")]),
        ["in none of the folders: misc.rs"]
    );
}

#[test]
fn every_cycle_is_found() {
    let found = check(&[
        ("bin/ilufab/main.rs", "mod a; fn main() { a::run() }"),
        ("bin/ilufab/a.rs", "use crate::Cli;"),
        ("io/a.rs", "use super::b::B;"),
        ("io/b.rs", "use super::c::C;"),
        ("io/c.rs", "use super::a::A;"),
        ("solver/mod.rs", "mod a; pub use a::A;"),
        ("solver/a.rs", "use super::B;"),
    ]);
    let expected = [
        "cycle: bin/ilufab/a.rs -> bin/ilufab/main.rs -> bin/ilufab/a.rs",
        "cycle: io/a.rs -> io/b.rs -> io/c.rs -> io/a.rs",
        "cycle: solver/a.rs -> solver/mod.rs -> solver/a.rs",
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_fpga_may_not_import_the_cpu() {
    let found = check(&[
        ("device/mod.rs", ""),
        ("device/cpu/team.rs", ""),
        (
            "device/fpga/a.rs",
            "use crate::device as all; fn f() { all::cpu::team::g() }",
        ),
    ]);
    assert_eq!(
        found,
        ["the FPGA imports the CPU: device/fpga/a.rs -> device/cpu/team.rs"]
    );
}
