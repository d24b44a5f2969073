//! What the command line does to the files around it.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::server::EXAMPLE;

fn adapt(folder: &Path, arguments: &str) -> Command {
    let mut command = crate::defaults::relabel();
    command.arg("adapt").args(arguments.split(' ')).args(["--method", "tpa"]).current_dir(folder);
    command
}

#[test]
fn no_output_replaces_an_input_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.jsonl");
    fs::write(&input, EXAMPLE).unwrap();
    fs::hard_link(&input, folder.path().join("link.jsonl")).unwrap();
    for arguments in ["- -o in.jsonl", "- -o out.jsonl --report in.jsonl", "/dev/stdin -o link.jsonl", "in.jsonl"] {
        let appending = File::options().append(true).open(&input).unwrap();
        let ran =
            adapt(folder.path(), arguments).stdin(File::open(&input).unwrap()).stdout(appending).output().unwrap();
        assert_eq!(ran.status.code(), Some(2), "{arguments}");
        assert_eq!(fs::read_to_string(&input).unwrap(), EXAMPLE);
    }
}

#[test]
fn a_command_that_is_interrupted_leaves_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report");
    assert!(Command::new("mkfifo").arg(&report).status().unwrap().success());
    // The report is opened after the draft, and its pipe holds the command there until someone reads it.
    let mut child = adapt(folder.path(), "- -o out.jsonl --report report").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(EXAMPLE.as_bytes()).unwrap();
    let _reader = File::open(&report).unwrap();
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    child.wait().unwrap();
    let names = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name != "report" && name != "out.jsonl").count(), 0);
}

#[test]
fn a_replaced_file_keeps_its_permissions_even_if_nothing_can_be_said() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.jsonl", "out.jsonl"].map(|name| folder.path().join(name));
    fs::write(input, EXAMPLE).unwrap();
    File::create(&output).unwrap().set_permissions(PermissionsExt::from_mode(0o640)).unwrap();
    let (_, closed) = std::io::pipe().unwrap();
    assert!(adapt(folder.path(), "in.jsonl -o out.jsonl").stderr(closed).status().unwrap().success());
    assert_eq!(output.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_to_string(output).unwrap().lines().count(), EXAMPLE.lines().count());
}
