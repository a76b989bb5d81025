//! The host's side of the AXI4-Lite port.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::memory::Offer;
use crate::{Device, Error, Jitter, Violation};

crate::device::bus_pins!(Bus:
    arvalid arready araddr rvalid rready rdata rresp
    awvalid awready awaddr wvalid wready wdata wstrb bvalid bready bresp
);

pub(crate) struct Control {
    bus: Bus,
    /// The first offset that the address pins cannot carry.
    pub span: u64,
    stall: f64,
    random: ChaCha8Rng,
}

/// One read or write in progress.
pub(crate) struct Access {
    /// The request's channels that have not moved yet, as their VALID and READY pins.
    waiting: Vec<(usize, usize)>,
    is_write: bool,
    answer: Offer<(u64, u64)>,
}

/// The data read, or `None` for an error response.
pub(crate) type Answer = Option<u32>;

impl Control {
    pub fn new(device: &dyn Device, jitter: Option<Jitter>) -> Result<Self, Error> {
        Ok(Self {
            bus: Bus::find(device, "control")?,
            span: 1 << device.port("control.araddr")?.width,
            stall: jitter.map_or(0.0, |jitter| jitter.stall),
            random: ChaCha8Rng::seed_from_u64(jitter.map_or(0, |jitter| jitter.seed)),
        })
    }

    /// Starts a write of `value`, or without one a read.
    pub fn begin(&self, pins: &mut [u64], offset: u32, value: Option<u32>) -> Access {
        let bus = self.bus;
        let waiting = if let Some(value) = value {
            pins[bus.awaddr] = offset.into();
            pins[bus.wdata] = value.into();
            pins[bus.wstrb] = 0b1111;
            vec![(bus.awvalid, bus.awready), (bus.wvalid, bus.wready)]
        } else {
            pins[bus.araddr] = offset.into();
            vec![(bus.arvalid, bus.arready)]
        };
        Access {
            waiting,
            is_write: value.is_some(),
            answer: Offer::default(),
        }
    }

    /// Sets the pins for the next clock edge, and returns the answer if that edge takes it.
    pub fn step(
        &mut self,
        access: &mut Access,
        pins: &mut [u64],
    ) -> Result<Option<Answer>, Violation> {
        let bus = self.bus;
        let (name, valid, ready, payload) = match access.is_write {
            true => ("B", bus.bvalid, bus.bready, (pins[bus.bresp], 0)),
            false => (
                "R",
                bus.rvalid,
                bus.rready,
                (pins[bus.rresp], pins[bus.rdata]),
            ),
        };
        if pins[valid] != 0 && !access.waiting.is_empty() {
            return Err(Violation::EarlyResponse(name));
        }
        for request in [bus.arvalid, bus.awvalid, bus.wvalid] {
            let is_waiting = access.waiting.iter().any(|&(valid, _)| valid == request);
            pins[request] = (is_waiting && (pins[request] != 0 || self.goes())).into();
        }
        let stays = |&(valid, ready): &(usize, usize)| pins[valid] & pins[ready] == 0;
        access.waiting.retain(stays);

        pins[ready] = self.goes().into();
        let handshake = (pins[valid] != 0, pins[ready] != 0);
        let is_taken = access.answer.watch(name, handshake, || payload)?;
        Ok(is_taken.then_some((payload.0 == 0).then_some(payload.1 as u32)))
    }

    /// Leaves the bus idle.
    pub fn end(&self, pins: &mut [u64]) {
        let bus = self.bus;
        for pin in [bus.arvalid, bus.awvalid, bus.wvalid, bus.rready, bus.bready] {
            pins[pin] = 0;
        }
    }

    fn goes(&mut self) -> bool {
        self.random.random::<f64>() >= self.stall
    }
}
