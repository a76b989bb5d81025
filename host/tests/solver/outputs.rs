//! What the command writes loses nothing of the user's.

use std::fs;

use ilufab_support::*;

use crate::layout::Saved;

fn small_system() -> Folder {
    Saved::small("4 1; 1 3", &[6.0, 7.0]).folder()
}

fn files(folder: &Folder) -> usize {
    folder.path("").read_dir().unwrap().count()
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = small_system();
    folder.write("f", "mine");
    let solve = [
        "solve f",
        "solve A f",
        "solve A --plan f",
        "solve A --precond-matrix f",
    ];
    let others = [
        "solve A --xclbin f",
        "apply f b",
        "apply A f",
        "apply A b --xclbin f",
        "trsv f b --lower",
        "trsv A f --lower",
        "trsv A b --lower --xclbin f",
        "rdf apply f b",
        "rdf apply A f",
        "rdf apply A b --xclbin f",
    ];
    for (lines, outputs) in [
        (&solve[..], &["-o", "--vcd", "--report"][..]),
        (&others, &["-o", "--vcd"]),
        (&["solve A --x0 f", "solve A -o f"], &["--vcd", "--report"]),
        (
            &[
                "rdf encode f",
                "rdf encode A --order-from f",
                "generate laplace2d --rhs f",
            ],
            &["-o"],
        ),
    ] {
        for (line, output) in lines
            .iter()
            .flat_map(|line| outputs.iter().map(move |it| (line, it)))
        {
            assert_says(
                folder.refusal(&format!("{line} {output} ./f")),
                &["named twice"],
            );
        }
    }
    assert_eq!(folder.read("f"), b"mine");
}

#[test]
fn a_matrix_and_an_iterate_may_be_brought_forward_in_place() {
    let folder = small_system();
    fs::copy(folder.path("b"), folder.path("x")).unwrap();
    folder.ok("convert A -o A");
    folder.ok("solve A b --x0 x -o x --backend cpu");
    assert_close(
        &ilufab::mtx::read_vector(folder.path("x"), 2).unwrap(),
        &[1.0, 2.0],
        1e-14,
    );
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let folder = small_system();
    for line in [
        "solve A -o x.mat",
        "solve A -o x.npz",
        "solve A --report x.pdf",
        "apply A b -o x.h5",
        "convert A -o x.npy",
        "convert A -o x.tar.gz",
        "rdf encode A -o x.zip",
        "generate laplace2d -o x.NPZ",
    ] {
        assert_says(folder.refusal(line), &["cannot be written as", "name it"]);
    }
    assert_eq!(files(&folder), 2);
}

/// Runs a shell line, in which `$0` is the command, and gives its exit status.
#[cfg(unix)]
fn shell(folder: &Folder, line: &str) -> i32 {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_ilufab")]);
    let output = shell.current_dir(folder.path("")).output().unwrap();
    output.status.code().unwrap()
}

#[cfg(unix)]
#[test]
fn a_log_behind_an_open_descriptor_keeps_its_lines() {
    let folder = small_system();
    std::os::unix::fs::symlink("/dev/fd/4", folder.path("link")).unwrap();
    for output in ["/dev/fd/3 3", "/dev/stderr 2", "/dev/stdout 1", "link 4"] {
        folder.write("log", "earlier\n");
        let line = format!("\"$0\" solve A b --backend cpu -o {output}>>log");
        assert_eq!(shell(&folder, &line), 0);
        let log = folder.read("log");
        let x = ilufab::mtx::parse(log.strip_prefix(b"earlier\n").unwrap(), "log");
        assert_eq!(x.unwrap().coo.rows(), 2, "{output}");
    }
    let before = folder.read("b");
    assert_eq!(
        shell(&folder, "\"$0\" solve A --backend cpu -o /dev/fd/3 3<b"),
        2
    );
    assert_eq!(folder.read("b"), before);
}

#[cfg(unix)]
#[test]
fn a_pipe_gets_the_data_alone() {
    let folder = small_system();
    for line in [
        "solve A b --backend cpu",
        "convert A",
        "convert A --to csr",
        "rdf encode A",
    ] {
        folder.ok(&format!("{line} -o file"));
        for (json, word) in [("", "wrote"), (" --json", "\"status\"")] {
            let line = format!("{line}{json} -o /dev/stdout");
            let output = ilufab(&folder.path(""), &line).output().unwrap();
            assert!(
                output.status.success() && output.stdout == folder.read("file"),
                "{line}"
            );
            assert_says(String::from_utf8(output.stderr).unwrap(), &[word]);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_limit_on_file_size_keeps_the_old_file_and_leaves_no_other() {
    let folder = small_system();
    let old = folder.read("A");
    assert_eq!(
        shell(&folder, "ulimit -f 1; \"$0\" generate laplace2d -o A"),
        2
    );
    assert_eq!((files(&folder), folder.read("A")), (2, old));
}

/// Sends a signal during a write to `A`, with that inherited `action`. Gives the exit status.
#[cfg(unix)]
fn signal_a_write(folder: &Folder, signal: i32, action: libc::sighandler_t) -> Option<i32> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let mut command = ilufab(&folder.path(""), "generate reservoir --grid 40 -o A");
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        })
    };
    let mut child = (command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()).unwrap();
    while files(folder) == 2 {
        assert!(
            child.try_wait().unwrap().is_none(),
            "it ended before the signal"
        );
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    // SAFETY: the call takes any numbers, and the child has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.stderr, b"");
    output.status.code()
}

#[cfg(unix)]
#[test]
fn a_signal_keeps_the_old_file_and_leaves_no_other() {
    let folder = small_system();
    let old = folder.read("A");
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        assert_eq!(
            signal_a_write(&folder, signal, libc::SIG_DFL),
            Some(128 + signal)
        );
        assert!(files(&folder) == 2 && folder.read("A") == old);
    }
}

#[cfg(unix)]
#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    assert_eq!(
        signal_a_write(&small_system(), libc::SIGHUP, libc::SIG_IGN),
        Some(0)
    );
}
