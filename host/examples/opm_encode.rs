//! Times factorising and encoding in OPM's layout against a peer's factorisation alone.
//!
//! `cargo run --release --example opm_encode -- PEER A b`, where `PEER` is a driver of
//! `tests/peers`. The two take turns, on one thread each, and each one's best time counts.

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use ilufab::opm::{ColorOrder, Encoder, Limits};
use ilufab::{Ordering, mtx};

const ROUNDS: usize = 5;
const SAMPLE: Duration = Duration::from_millis(500);

fn main() -> Result<(), Box<dyn Error>> {
    let [_, peer, a, b] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: opm_encode PEER A b".into());
    };
    let matrix = mtx::read(a)?.to_blocks(None)?;
    let start = Instant::now();
    let limits = Limits::default();
    let order = ColorOrder::new(matrix.pattern(), Ordering::Level, &limits);
    let mut encoder = Encoder::new(matrix.pattern().clone(), order, limits)?;
    let analyse = start.elapsed().as_secs_f64();

    let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        let round = Instant::now();
        while round.elapsed() < SAMPLE {
            let start = Instant::now();
            std::hint::black_box(encoder.encode(&matrix)?);
            ours = ours.min(start.elapsed().as_secs_f64());
        }
        let seconds = SAMPLE.as_secs_f64().to_string();
        let printed = Command::new(peer).args([a, b, &seconds]).output()?.stdout;
        let result: serde_json::Value = serde_json::from_slice(&printed)?;
        theirs = theirs.min(
            result["seconds"]["factor"]
                .as_f64()
                .ok_or("the peer gave no time")?,
        );
    }
    println!("analyse, once         {:6.1} ms", analyse * 1e3);
    println!("factorise and encode  {:6.1} ms", ours * 1e3);
    println!("the peer's factorise  {:6.1} ms", theirs * 1e3);
    println!("ratio                 {:6.2}", ours / theirs);
    Ok(())
}
