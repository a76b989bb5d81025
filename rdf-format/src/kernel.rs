//! The kernel as Vitis and OpenCL see it: names and arguments, from the [register map](registers).

use crate::memory::BEAT_WORDS;
use crate::{Config, registers};

/// The kernel, and its top module.
pub const NAME: &str = "ilufab_kernel";
/// Its one instance on a card.
pub const INSTANCE: &str = "ilufab_kernel_1";
/// The vendor of its IP.
pub const VENDOR: &str = "ilufab";
/// Its AXI4-Lite slave.
pub const CONTROL_PORT: &str = "s_axi_control";

/// The AXI master of a channel.
pub fn memory_port(channel: usize) -> String {
    format!("m_axi_gmem{channel}")
}

/// A kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Such as `patience` or `lane3_port0`.
    pub name: String,
    /// Its first register, in bytes.
    pub offset: usize,
    /// 4 for a scalar, 8 for a pointer.
    pub bytes: usize,
    /// For a pointer, the channel that reaches its buffer.
    pub channel: Option<usize>,
}

impl Config {
    /// The kernel's arguments, in the order of their indices.
    pub fn arguments(&self) -> Vec<Argument> {
        let scalar = |name: &str, offset| Argument {
            name: name.into(),
            offset,
            bytes: 4,
            channel: None,
        };
        let pointer = |buffer| Argument {
            name: match buffer == self.sequencer_buffer() {
                true => "sequencer".into(),
                false => format!("lane{}_port{}", buffer / self.block, buffer % self.block),
            },
            offset: registers::pointer(buffer),
            bytes: 8,
            channel: Some(self.channel_of(buffer)),
        };
        let scalars = [
            scalar("program_words", registers::PROGRAM_WORDS),
            scalar("patience", registers::WATCHDOG_LIMIT),
        ];
        let pointers = (0..self.buffers()).map(pointer);
        scalars.into_iter().chain(pointers).collect()
    }

    /// The library of the kernel's IP. It tells an xclbin's reader the configuration.
    pub fn library(&self) -> String {
        self.name.replace('-', "_")
    }

    /// The root element of `kernel.xml`.
    pub fn kernel_xml(&self) -> String {
        let Elements {
            kernel,
            ports,
            arguments,
        } = Elements::of(self);
        format!(
            "<root versionMajor=\"1\" versionMinor=\"6\">\n  {kernel}\n    \
             <ports>\n{ports}    </ports>\n    <args>\n{arguments}    </args>\n  </kernel>\n</root>\n"
        )
    }
}

/// The XML that `kernel.xml` and an xclbin's metadata share.
pub(crate) struct Elements {
    /// The opening tag.
    pub kernel: String,
    pub ports: String,
    pub arguments: String,
}

impl Elements {
    pub fn of(config: &Config) -> Self {
        let kernel = format!(
            "<kernel name=\"{NAME}\" language=\"ip_c\" vlnv=\"{VENDOR}:{}:{NAME}:1.0\" \
             attributes=\"\" preferredWorkGroupSizeMultiple=\"0\" workGroupSize=\"1\" \
             interrupt=\"false\" hwControlProtocol=\"ap_ctrl_hs\">",
            config.library()
        );
        let port = |name: &str, mode, range: u64, width: usize| {
            format!(
                "      <port name=\"{name}\" mode=\"{mode}\" range=\"{range:#X}\" \
                 dataWidth=\"{width}\" portType=\"addressable\" base=\"0x0\"/>\n"
            )
        };
        let mut ports = port(CONTROL_PORT, "slave", registers::SPAN as u64, 32);
        for channel in 0..config.channels() {
            ports += &port(&memory_port(channel), "master", u64::MAX, 64 * BEAT_WORDS);
        }
        let argument = |(id, argument): (usize, Argument)| {
            let (qualifier, port, kind) = match argument.channel {
                Some(channel) => (1, memory_port(channel), "void*"),
                None => (0, CONTROL_PORT.into(), "unsigned int"),
            };
            let (name, offset, bytes) = (argument.name, argument.offset, argument.bytes);
            format!(
                "      <arg name=\"{name}\" addressQualifier=\"{qualifier}\" id=\"{id}\" \
                 port=\"{port}\" size=\"{bytes:#X}\" offset=\"{offset:#X}\" hostOffset=\"0x0\" \
                 hostSize=\"{bytes:#X}\" type=\"{kind}\"/>\n"
            )
        };
        let arguments = config.arguments().into_iter().enumerate();
        Self {
            kernel,
            ports,
            arguments: arguments.map(argument).collect(),
        }
    }
}
