//! The `ilufab` command: parses, dispatches, and turns outcomes into exit statuses.

mod apply;
mod args;
mod bench;
mod completions;
mod convert;
#[cfg(feature = "sim")]
mod design;
mod devices;
mod generate;
mod info;
mod link;
mod out_files;
mod outcome;
mod progress;
mod rdf;
mod report;
mod solve;
mod trsv;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  ilufab solve                                   the built-in model, on simulated hardware
  ilufab solve A.mtx b.mtx --backend cpu -o x.mtx
  ilufab generate reservoir --grid 40x40x20 -o A.mtx.gz

Exit status: 0 done, 1 numerical failure, 2 bad input or usage, 3 device missing or failed.";

/// Solves block-sparse systems with ILU-preconditioned BiCGStab or GMRES on an FPGA pipeline, a GPU or the CPU.
#[derive(Parser)]
#[command(name = "ilufab", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output, also on failure
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Args),
    Apply(apply::Args),
    Trsv(trsv::Args),
    Rdf(rdf::Args),
    Info(info::Args),
    Convert(convert::Args),
    Generate(generate::Args),
    Bench(bench::Args),
    Devices(devices::Args),
    #[cfg(feature = "sim")]
    #[command(flatten)]
    Design(design::Command),
    Completions(completions::Args),
}

fn run(command: Command) -> ilufab::Result<Outcome> {
    match command {
        Command::Solve(args) => Ok(solve::run(&args).unwrap_or_else(solve::failed)),
        Command::Apply(args) => apply::run(&args),
        Command::Trsv(args) => trsv::run(&args),
        Command::Rdf(args) => rdf::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Generate(args) => generate::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Devices(_) => devices::run(),
        #[cfg(feature = "sim")]
        Command::Design(command) => design::run(&command),
        Command::Completions(args) => completions::run(&args),
    }
}

/// Has Ctrl-C and a scheduler's SIGTERM remove unfinished files before they end the process.
#[cfg(unix)]
fn watch_signals() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            ilufab::output::exit_discarding_unfinished(128 + signal);
        }
    });
    Ok(())
}

fn main() -> ExitCode {
    // Without the watch a signal still ends the process, and the output file is still untouched.
    #[cfg(unix)]
    let _ = watch_signals();
    match Cli::try_parse() {
        #[cfg(feature = "mpi")]
        Ok(Cli {
            command: Command::Solve(args),
            json,
        }) if solve::is_a_rank() => solve::ranks::run(&args, json),
        Ok(cli) => run(cli.command)
            .unwrap_or_else(Outcome::from)
            .print(cli.json),
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            let message = usage.to_string();
            let message = message.trim_start_matches("error: ").trim_end();
            Outcome::from(ilufab::Error::Unsupported(message.into())).print(true)
        }
        Err(usage) => usage.exit(),
    }
}
