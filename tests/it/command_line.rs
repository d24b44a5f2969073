//! What every subcommand shares: help, completions and exit codes.

use std::process::Output;

fn relabel(arguments: &[&str]) -> Output {
    crate::defaults::relabel().args(arguments).output().unwrap()
}

#[test]
fn completions_name_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        let output = relabel(&["completions", shell]);
        assert!(output.status.success());
        assert!(String::from_utf8(output.stdout).unwrap().contains("completions"), "{shell}");
    }
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    let output = relabel(&["completion", "bash"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("a similar subcommand exists"));
}
