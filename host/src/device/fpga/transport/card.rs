//! Finding an accelerator that takes a bitstream.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use ilufab_rdf::kernel::VENDOR;
use opencl3::context::Context;
use opencl3::program::Program;

use super::bitstream::Bitstream;
use super::xrt::{LOADING, OPENING, failed};
use crate::device::opencl::{self, Device, DeviceKind};
use crate::error::{Error, Result};

const NO_ACCELERATOR: &str = "no OpenCL accelerator was found: install XRT and the card's \
    deployment platform, and source XRT's setup.sh; without a card, use --backend sim";

/// A programmed device. XRT allows it one program at a time, so all solvers share that.
pub struct Card {
    pub program: Program,
    pub context: Context,
    pub device: Device,
    binary: Vec<u8>,
}

impl Card {
    /// The device `wanted`, or else the first accelerator that takes the bitstream.
    pub fn find(bitstream: &Bitstream, wanted: Option<usize>) -> Result<Arc<Self>> {
        let mut devices = accelerators(opencl::devices()?, wanted)?;
        // Metadata alone is for the simulated device, and a bitstream is not.
        devices.sort_by_key(|it| (it.platform == VENDOR) == bitstream.metadata.has_bitstream);
        let mut refusals = String::new();
        for device in &devices {
            match Self::program(device, &bitstream.bytes) {
                Ok(card) => return Ok(card),
                Err(error) => refusals += &format!("device {}: {error}; ", device.index),
            }
        }
        let remedy = match bitstream.metadata.has_bitstream {
            true => format!(
                "it needs a card with the platform {}",
                bitstream.metadata.platform
            ),
            false => "it holds no bitstream, and is only for the simulated device".into(),
        };
        let path = bitstream.path.display();
        Err(Error::Device(format!(
            "no device takes {path}: {refusals}{remedy}"
        )))
    }

    fn program(device: &Device, binary: &[u8]) -> Result<Arc<Self>> {
        static CARDS: Mutex<BTreeMap<usize, Arc<Card>>> = Mutex::new(BTreeMap::new());
        let mut cards = CARDS.lock().unwrap_or_else(PoisonError::into_inner);
        match cards.get(&device.index) {
            Some(card) if card.binary == binary => return Ok(card.clone()),
            Some(card) if Arc::strong_count(card) > 1 => {
                return Err(Error::Device(
                    "a solver is using it with another xclbin".into(),
                ));
            }
            _ => drop(cards.remove(&device.index)),
        }
        let context = Context::from_device(&device.raw).map_err(failed(OPENING))?;
        let program = Program::create_and_build_from_binary(&context, &[binary], "");
        let card = Arc::new(Self {
            program: program.map_err(failed(LOADING))?,
            context,
            device: device.clone(),
            binary: binary.into(),
        });
        cards.insert(device.index, card.clone());
        Ok(card)
    }
}

fn accelerators(mut devices: Vec<Device>, wanted: Option<usize>) -> Result<Vec<Device>> {
    devices.retain(|it| it.kind == DeviceKind::Accelerator && wanted.is_none_or(|n| n == it.index));
    match (devices.is_empty(), wanted) {
        (false, _) => Ok(devices),
        (true, None) => Err(Error::Device(NO_ACCELERATOR.into())),
        (true, Some(index)) => Err(Error::Device(format!(
            "there is no OpenCL accelerator {index}; `ilufab devices` lists the devices"
        ))),
    }
}
