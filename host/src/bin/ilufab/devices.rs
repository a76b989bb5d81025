//! `ilufab devices`.

use ilufab::Result;
use ilufab::opencl::{self, DeviceKind};

use crate::outcome::{Outcome, grouped};

const EXAMPLES: &str = "\
Examples:
  ilufab devices
  ilufab solve A.mtx --backend gpu --device 1";

/// List the OpenCL devices
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run() -> Result<Outcome> {
    let devices = opencl::devices()?;
    let mut outcome = Outcome::default();
    for device in &devices {
        let kind = match device.kind {
            DeviceKind::Gpu => "GPU",
            DeviceKind::Cpu => "CPU",
            DeviceKind::Accelerator => "accelerator",
        };
        let text = format!(
            "{} ({}): {kind}, {} MiB, {}",
            device.name,
            device.platform,
            grouped(device.memory >> 20),
            if device.fp64 { "fp64" } else { "no fp64" },
        );
        outcome.line(&format!("device {}", device.index), text);
    }
    let chosen = opencl::choose(&devices, None).map(|device| device.index);
    match &chosen {
        Ok(index) => outcome.line("gpu", format!("runs on device {index}")),
        Err(error) => outcome.line("gpu", format!("cannot run: {error}")),
    }
    let cards = devices
        .iter()
        .filter(|it| it.kind == DeviceKind::Accelerator);
    let cards: Vec<_> = cards.map(|card| card.index.to_string()).collect();
    match cards.is_empty() {
        true => outcome.line("fpga", "cannot run: there is no accelerator"),
        false => outcome.line(
            "fpga",
            format!("offers its xclbin to device {}", cards.join(", ")),
        ),
    }
    outcome.field("gpu_device", chosen.ok());
    outcome.field("devices", devices);
    Ok(outcome)
}
