//! The memory's figures, as `selftest` writes them and `--memory` reads them.

use ilufab::hardware::Speed;
use serde::{Deserialize, Serialize};

/// What is left out keeps the model's default.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryFile {
    bytes_per_cycle: Option<u64>,
    read_latency: Option<u64>,
    write_latency: Option<u64>,
}

impl From<Speed> for MemoryFile {
    fn from(speed: Speed) -> Self {
        let whole = |figure: f64| Some(figure.round().max(1.0) as u64);
        Self {
            bytes_per_cycle: whole(speed.bytes_per_cycle),
            read_latency: whole(speed.read_latency),
            write_latency: whole(speed.write_latency),
        }
    }
}

/// The model that a file describes.
#[cfg(feature = "sim")]
pub fn read(path: &std::path::Path) -> ilufab::Result<ilufab_sim::MemoryModel> {
    use ilufab::Error;
    /// Far beyond any card, and within the watchdog's patience.
    const MOST: u64 = 10_000;

    let bad = |why: String| Error::Unsupported(format!("{}: {why}", path.display()));
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    let file: MemoryFile = serde_json::from_reader(std::io::BufReader::new(file))
        .map_err(|error| bad(error.to_string()))?;
    let mut model = ilufab_sim::MemoryModel::default();
    for (name, given, figure) in [
        (
            "bytes_per_cycle",
            file.bytes_per_cycle,
            &mut model.bytes_per_cycle,
        ),
        ("read_latency", file.read_latency, &mut model.read_latency),
        (
            "write_latency",
            file.write_latency,
            &mut model.write_latency,
        ),
    ] {
        *figure = given.unwrap_or(*figure);
        if !(1..=MOST).contains(figure) {
            return Err(bad(format!("{name} must be from 1 to {MOST}")));
        }
    }
    Ok(model)
}
