//! The installed devices, and the choice among them.

use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device as RawDevice,
};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use opencl3::types::cl_device_id;
use serde::Serialize;

use super::failure::{check_process, failed};
use crate::error::{Error, Result};

/// What kind of thing a device is, the likeliest to be fast first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's own cores.
    Cpu,
    /// Any other device, such as an FPGA board.
    Accelerator,
}

/// An OpenCL device.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// Its place in [`devices`], which [`crate::Options::device`] takes.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// The name of its driver's platform.
    pub platform: String,
    /// What kind of thing it is.
    pub kind: DeviceKind,
    /// Whether kernels built from source can compute in double precision.
    pub fp64: bool,
    /// The size of its memory, in bytes.
    pub memory: u64,
    /// The size of the largest buffer that it allows, in bytes.
    pub largest_buffer: u64,
    #[serde(skip)]
    pub(crate) raw: RawDevice,
}

impl Device {
    /// Its `cl_device_id`, on which a caller can make a context and a queue of its own.
    pub fn id(&self) -> *mut std::ffi::c_void {
        self.raw.id()
    }
}

/// Every device of every installed driver. Without a driver the list is empty.
///
/// A driver or a device that does not answer is left out, and is an error only if no other does.
pub fn devices() -> Result<Vec<Device>> {
    check_process()?;
    // Drivers set themselves up in these first calls, and not all do so safely on several threads.
    static LISTING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = LISTING.lock();
    let platforms = match get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED | CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        found => found.map_err(failed("listing platforms"))?,
    };
    let mut found = Vec::new();
    for platform in platforms {
        match platform.get_devices(CL_DEVICE_TYPE_ALL) {
            Ok(ids) => found.extend(ids.into_iter().map(|id| {
                describe(platform, RawDevice::new(id)).map_err(failed("querying a device"))
            })),
            Err(error) => found.push(Err(failed("listing devices")(error))),
        }
    }
    answering(found)
}

/// Numbers the devices that answered. A failure is an error only if none did.
fn answering(found: Vec<Result<Device>>) -> Result<Vec<Device>> {
    if found.iter().all(Result::is_err) {
        return found.into_iter().collect();
    }
    let numbered = |(index, device)| Device { index, ..device };
    Ok(found
        .into_iter()
        .flatten()
        .enumerate()
        .map(numbered)
        .collect())
}

/// A caller's device, which need not be in the list. Its index means nothing.
pub(super) fn described(id: cl_device_id) -> Result<Device> {
    let raw = RawDevice::new(id);
    (raw.platform()
        .and_then(|platform| describe(Platform::new(platform), raw)))
    .map_err(failed("querying a device"))
}

fn describe(platform: Platform, raw: RawDevice) -> Result<Device, ClError> {
    let kind = match raw.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    Ok(Device {
        index: 0,
        name: raw.name()?.trim().into(),
        platform: platform.name()?,
        kind,
        fp64: raw.extensions()?.contains("cl_khr_fp64"),
        memory: raw.global_mem_size()?,
        largest_buffer: raw.max_mem_alloc_size()?,
        raw,
    })
}

/// The device that the `gpu` back end takes: the one `wanted`, or else the first with double
/// precision, a GPU before any other kind.
pub fn choose(devices: &[Device], wanted: Option<usize>) -> Result<&Device> {
    let best = || devices.iter().min_by_key(|it| (!it.fp64, it.kind));
    let problem = match (wanted.map_or_else(best, |index| devices.get(index)), wanted) {
        (Some(device), _) if device.fp64 => return Ok(device),
        (Some(device), _) => format!("the OpenCL device {} has no fp64 arithmetic", device.name),
        (None, Some(index)) if !devices.is_empty() => {
            format!("there is no OpenCL device {index}; `ilufab devices` lists them")
        }
        (None, _) => NO_DEVICE.into(),
    };
    Err(Error::Device(problem))
}

/// The device of the process that has this `turn` among those of a machine. They go round the
/// boards, or else the devices that are as good as the best.
pub fn in_turn(devices: &[Device], wants_board: bool, turn: usize) -> Option<usize> {
    let best = choose(devices, None).ok().map(|best| best.kind);
    let suits = |it: &&Device| match wants_board {
        true => it.kind == DeviceKind::Accelerator,
        false => it.fp64 && Some(it.kind) == best,
    };
    let suitable = Vec::from_iter(devices.iter().filter(suits));
    Some(suitable[turn.checked_rem(suitable.len())?].index)
}

const NO_DEVICE: &str = "no OpenCL device was found: install the OpenCL loader (libOpenCL) and \
    the device's driver, which must be listed in /etc/OpenCL/vendors";

#[cfg(test)]
mod tests {
    use super::DeviceKind::{Cpu, Gpu};
    use super::*;

    fn device((index, &(kind, fp64)): (usize, &(DeviceKind, bool))) -> Device {
        Device {
            index,
            name: format!("card {index}"),
            platform: String::new(),
            kind,
            fp64,
            memory: 0,
            largest_buffer: 0,
            raw: RawDevice::new(std::ptr::null_mut()),
        }
    }

    #[test]
    fn a_device_that_fails_hides_no_other() {
        let broken = || Err(Error::Device("broken".into()));
        let good = |place| Ok(device((place, &(Gpu, true))));
        let listed = answering(vec![broken(), good(1), broken(), good(3)]).unwrap();
        let listed = Vec::from_iter(listed.iter().map(|it| (it.index, &*it.name)));
        assert_eq!(listed, [(0, "card 1"), (1, "card 3")]);
        assert!(answering(vec![broken()]).is_err());
        assert!(answering(vec![]).unwrap().is_empty());
    }

    fn chosen(kinds: &[(DeviceKind, bool)], wanted: Option<usize>) -> Result<usize, String> {
        let devices: Vec<_> = kinds.iter().enumerate().map(device).collect();
        match choose(&devices, wanted) {
            Ok(device) => Ok(device.index),
            Err(Error::Device(message)) => Err(message),
            Err(other) => panic!("{other} is not a device error"),
        }
    }

    #[test]
    fn a_gpu_with_fp64_is_preferred_unless_another_is_wanted() {
        let kinds = [(Cpu, true), (Gpu, false), (Gpu, true), (Gpu, true)];
        assert_eq!(chosen(&kinds, None), Ok(2));
        assert_eq!(chosen(&kinds, Some(0)), Ok(0));
        assert_eq!(chosen(&kinds[..2], None), Ok(0));
    }

    #[test]
    fn the_processes_of_a_machine_go_round_its_best_devices() {
        let board = (DeviceKind::Accelerator, false);
        let kinds = [(Cpu, true), (Gpu, true), board, (Gpu, false), (Gpu, true)];
        let devices: Vec<_> = kinds.iter().enumerate().map(device).collect();
        let turns = |wants_board| [0, 1, 2].map(|turn| in_turn(&devices, wants_board, turn));
        assert_eq!(turns(false), [1, 4, 1].map(Some));
        assert_eq!(turns(true), [Some(2); 3]);
        assert_eq!(in_turn(&devices[..2], true, 0), None);
    }

    #[test]
    fn a_refusal_names_its_cause() {
        let refusal = |kinds, wanted| chosen(kinds, wanted).unwrap_err();
        assert!(refusal(&[], None).contains("no OpenCL device was found"));
        assert!(refusal(&[(Gpu, false)], None).contains("card 0 has no fp64"));
        assert!(refusal(&[(Cpu, true), (Gpu, false)], Some(1)).contains("card 1 has no fp64"));
        assert!(refusal(&[(Gpu, true)], Some(1)).contains("no OpenCL device 1"));
    }
}
