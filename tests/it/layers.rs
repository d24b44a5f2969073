//! Imports run one way: down the table in `ARCHITECTURE.md`, and without a circle inside any folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// From the crate's root, such as `["adapt", "model", "Ensemble"]`.
type Name = Vec<String>;

/// What one file names, outside its tests.
#[derive(Default)]
struct Imports {
    module: Name,
    used: Vec<Name>,
    /// What its `use` lines call each thing, which the files below it can reach as `super::Thing`.
    aliases: BTreeMap<String, Name>,
}

impl Imports {
    fn of(module: &[String], source: &str) -> Self {
        let mut imports = Self { module: module.to_vec(), ..Self::default() };
        imports.visit_file(&syn::parse_file(source).unwrap_or_else(|error| panic!("{}: {error}", module.join("/"))));
        imports
    }

    /// A path that starts with none of the keywords is taken to start in this module.
    fn absolute(&self, path: &[String]) -> Name {
        let mut name = self.module.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => name.clear(),
                "super" => drop(name.pop()),
                "self" => {}
                _ => name.push(segment.clone()),
            }
        }
        name
    }

    fn add_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(path) => return self.add_tree(&[prefix, &[path.ident.to_string()]].concat(), &path.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.add_tree(prefix, item)),
            UseTree::Glob(_) => ("self".to_owned(), "*".to_owned()),
            UseTree::Name(one) => (one.ident.to_string(), one.ident.to_string()),
            UseTree::Rename(one) => (one.ident.to_string(), one.rename.to_string()),
        };
        let name = self.absolute(&[prefix, &[name]].concat());
        self.aliases.insert(alias, name.clone());
        self.used.push(name);
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: Name = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if ["crate", "super"].contains(&segments[0].as_str()) {
            self.used.push(self.absolute(&segments));
        }
        syn::visit::visit_path(self, path);
    }

    /// The only inline modules are tests.
    fn visit_item_mod(&mut self, _: &ItemMod) {}

    /// `pub(in crate::adapt)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

struct Crate(BTreeMap<Name, Imports>);

impl Crate {
    fn read() -> Self {
        fn add(files: &mut BTreeMap<Name, Imports>, folder: &Path, parent: &[String]) {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                let stem = path.file_stem().unwrap().to_str().unwrap();
                let module = if stem == "mod" { parent.to_vec() } else { [parent, &[stem.to_owned()]].concat() };
                if path.is_dir() {
                    add(files, &path, &module);
                } else if path.extension().is_some_and(|end| end == "rs") && !["lib", "main", "tests"].contains(&stem) {
                    files.insert(module.clone(), Imports::of(&module, &std::fs::read_to_string(&path).unwrap()));
                }
            }
        }
        let mut files = BTreeMap::new();
        add(&mut files, &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
        Self(files)
    }

    /// The file that defines `name`, past any that only hand it on.
    fn home(&self, name: &[String]) -> Option<&Name> {
        let (module, imports) = (1..=name.len()).rev().find_map(|length| self.0.get_key_value(&name[..length]))?;
        let handed_on = name.get(module.len()).and_then(|item| imports.aliases.get(item));
        handed_on.filter(|original| *original != name).and_then(|original| self.home(original)).or(Some(module))
    }

    /// From each file or folder to those beside it that it imports. What a folder's `mod.rs` defines is common ground.
    fn neighbours(&self) -> BTreeMap<Name, BTreeSet<Name>> {
        let mut edges = BTreeMap::<_, BTreeSet<_>>::new();
        for (from, imports) in &self.0 {
            for to in imports.used.iter().filter_map(|name| self.home(name)) {
                if let Some(parting) = from.iter().zip(to).position(|(a, b)| a != b) {
                    edges.entry(from[..=parting].to_vec()).or_default().insert(to[..=parting].to_vec());
                }
            }
        }
        edges
    }

    /// Each import from which further imports lead back.
    fn in_circles(&self) -> Vec<String> {
        let edges = self.neighbours();
        let leads_to = |start: &Name, goal: &Name| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
            while let Some(next) = open.pop() {
                open.extend(edges.get(next).into_iter().flatten().filter(|&further| seen.insert(further)));
            }
            seen.contains(goal)
        };
        let pairs = edges.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        let circular = pairs.filter(|(from, to)| leads_to(to, from));
        circular.map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect()
    }
}

#[test]
fn no_module_imports_one_above_it() {
    let rows = include_str!("../../ARCHITECTURE.md").lines().filter_map(|line| line.strip_prefix("| `"));
    let modules: Vec<&str> = rows.filter_map(|row| row.split('`').next()).collect();
    assert_eq!(modules.len(), include_str!("../../src/lib.rs").matches("mod ").count());
    let level = |name: &Name| modules.iter().position(|module| *module == name[0]).unwrap();
    for (from, all) in Crate::read().neighbours() {
        for to in all {
            assert!(level(&from) <= level(&to), "{} imports {}", from[0], to[0]);
        }
    }
}

#[test]
fn no_folder_has_a_circle_of_imports() {
    let circles = Crate::read().in_circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_groups_paths_and_re_exports() {
    let files = [
        ("top", "pub use self::{first::First, third::Third as Last};"),
        ("top/first", "use crate::{top::{second::{self, Second}}};"),
        ("top/second", "fn make() -> Vec<super::Last> {}"),
        ("top/third/inner", "use super::super::{First};"),
        ("top/third", "pub(in crate::top) struct Third; #[cfg(test)] mod tests { use crate::top::second::Second; }"),
        ("top/apart", "use super::First;"),
    ];
    let read = |(path, source): (&str, &str)| {
        let module: Name = path.split('/').map(String::from).collect();
        (module.clone(), Imports::of(&module, source))
    };
    let circle = ["top/first -> top/second", "top/second -> top/third", "top/third -> top/first"];
    assert_eq!(Crate(files.map(read).into()).in_circles(), circle);
}
