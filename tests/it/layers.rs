//! Imports run one way, down the table in `ARCHITECTURE.md`.

use std::path::{Path, PathBuf};

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")].into_iter().filter(|path| path.exists()).collect(),
    }
}

#[test]
fn no_module_imports_one_above_it() {
    let rows = include_str!("../../ARCHITECTURE.md").lines().filter_map(|line| line.strip_prefix("| `"));
    let modules: Vec<&str> = rows.filter_map(|row| row.split('`').next()).collect();
    assert_eq!(modules.len(), include_str!("../../src/lib.rs").matches("mod ").count());
    for (level, module) in modules.iter().enumerate() {
        for file in sources(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module)) {
            let source = std::fs::read_to_string(&file).unwrap();
            for above in &modules[..level] {
                assert!(!source.contains(&format!("crate::{above}")), "{} imports {above}", file.display());
            }
        }
    }
}
