/// Why a simulation cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("no simulator was built for the configuration `{0}`")]
    NotBuilt(&'static str),
    #[error("the design has no port `{0}`")]
    NoPort(String),
    #[error("the design has {ports} memory ports, but the board has {channels} channels")]
    TooManyPorts { ports: usize, channels: usize },
    #[error("there is no memory channel {0}")]
    NoChannel(usize),
    #[error("channel {channel} has no room for {bytes} more bytes; it holds {capacity} in all")]
    OutOfMemory {
        channel: usize,
        bytes: usize,
        capacity: u64,
    },
    #[error("no buffer starts at address {0:#x}")]
    NoBuffer(u64),
    #[error("no buffer holds {words} words at address {address:#x}")]
    Unmapped { address: u64, words: usize },
    #[error("AXI violation on memory port {channel} at cycle {cycle}: {violation}")]
    Protocol {
        channel: usize,
        cycle: u64,
        violation: Violation,
    },
    #[error("AXI violation on the control port at cycle {cycle}: {violation}")]
    ControlProtocol { cycle: u64, violation: Violation },
    #[error("the access to register {0:#x} got no answer")]
    RegisterTimeout(u32),
    #[error("the access to register {0:#x} was refused")]
    RegisterRefused(u32),
    #[error("devices in lockstep must have the same ports")]
    DifferentPorts,
    #[error("`{port}` differs after {cycle} cycles: {first:x?} against {second:x?}")]
    Mismatch {
        cycle: u64,
        port: &'static str,
        first: Vec<u64>,
        second: Vec<u64>,
    },
    #[error(transparent)]
    Design(#[from] ilufab_hdl::netlist::Error),
    #[error("cannot build the Verilog with Verilator: {0}")]
    Verilator(String),
    #[error("cannot write the waveform: {0}")]
    Waveform(std::io::Error),
}

/// A rule of AXI that the design broke. Channels go by AXI's names: AR, R, AW, W and B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Violation {
    #[error("a burst of {beats} beats at {address:#x} crosses a 4 KiB boundary")]
    Crosses4K { address: u64, beats: usize },
    #[error("the address {0:#x} is not a multiple of 64")]
    Misaligned(u64),
    #[error("{0}VALID fell before {0}READY")]
    ValidDropped(&'static str),
    #[error("the payload of {0} changed before {0}READY")]
    PayloadChanged(&'static str),
    #[error("WLAST is not on the last beat alone")]
    WrongLast,
    #[error("{0}VALID rose before the request was accepted")]
    EarlyResponse(&'static str),
}
