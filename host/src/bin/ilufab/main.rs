//! The `ilufab` command: parses, dispatches, and turns outcomes into exit statuses.

mod allocator;
mod apply;
mod args;
mod bench;
mod completions;
mod convert;
#[cfg(feature = "sim")]
mod design;
mod devices;
mod ending;
mod files;
mod generate;
mod hint;
mod info;
mod link;
mod memory_file;
mod numbering;
mod out_files;
#[cfg(unix)]
mod out_of_memory;
mod outcome;
mod progress;
mod rdf;
mod report;
mod selftest;
#[cfg(unix)]
mod signals;
mod solve;
mod step;
mod system;
mod threads;
mod trsv;
mod unfinished;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use files::NamedFiles;
use outcome::{Outcome, Style};

const EXAMPLES: &str = "\
Examples:
  ilufab solve                                   the built-in model, on simulated hardware
  ilufab solve A.mtx b.mtx --backend cpu -o x.mtx
  ilufab generate reservoir --grid 40x40x20 -o A.mtx.gz

Exit status: 0 done, 1 numerical failure, 2 bad input or usage, 3 device missing or failed,
or out of memory.";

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
    Selftest(selftest::Args),
    #[cfg(feature = "sim")]
    #[command(flatten)]
    Design(design::Command),
    Completions(completions::Args),
}

fn run(command: Command) -> ilufab::Result<Outcome> {
    match command {
        Command::Solve(args) => solve::run(&args),
        Command::Apply(args) => apply::run(&args),
        Command::Trsv(args) => trsv::run(&args),
        Command::Rdf(args) => rdf::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Generate(args) => generate::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Devices(_) => devices::run(),
        Command::Selftest(args) => selftest::run(&args),
        #[cfg(feature = "sim")]
        Command::Design(command) => design::run(&command),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    }
}

fn main() -> ExitCode {
    // Memory may run out before the arguments are parsed.
    let json = std::env::args_os().any(|arg| arg == "--json");
    let failure = match std::env::args_os().skip(1).find(|arg| arg != "--json") {
        Some(command) if command == "solve" => solve::failed,
        _ => Outcome::from,
    };
    let style = Style {
        json,
        to_stderr: false,
    };
    #[cfg(unix)]
    if let Err(error) =
        out_of_memory::catch(json.then_some(failure)).and_then(|()| signals::watch())
    {
        return failure(error).print(style);
    }
    let parsed = (Cli::command().try_get_matches())
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (cli, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(usage) if usage.use_stderr() && json => {
            let message = usage.to_string();
            let message = message.trim_start_matches("error: ").trim_end();
            return Outcome::from(ilufab::Error::Unsupported(message.into())).print(style);
        }
        Err(usage) => usage.exit(),
    };
    let files = NamedFiles::new(&matches);
    let style = Style {
        json: cli.json,
        to_stderr: files.fill_stdout(),
    };
    match cli.command {
        #[cfg(feature = "mpi")]
        Command::Solve(args) if solve::is_a_rank() => solve::ranks::run(&args, &files, style),
        command => (files.check().and_then(|()| run(command)))
            .unwrap_or_else(failure)
            .print(style),
    }
}
