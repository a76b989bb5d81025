//! A self-checking test bench, which plays one launch through the kernel's ports.

use std::fmt::Write;

use ilufab_rdf::kernel::{CONTROL_PORT, NAME, memory_port};
use ilufab_rdf::memory::{BEAT_WORDS, PAGE_BEATS};
use ilufab_rdf::{Config, registers};

use super::module::instance;
use super::{File, file, heading};

/// The signals that `port.v` serves.
const MEMORY_SIGNALS: &str = "ARVALID ARREADY ARADDR:64 ARLEN:8 RVALID RREADY RDATA:512 RLAST \
    RRESP:2 AWVALID AWREADY AWADDR:64 AWLEN:8 WVALID WREADY WDATA:512 WLAST BVALID BREADY BRESP:2";
/// The signals that `run.v` declares.
const CONTROL_SIGNALS: &str =
    "ARVALID ARREADY ARADDR RVALID RDATA AWVALID AWREADY AWADDR WVALID WREADY WDATA BVALID";

/// A run of the kernel, and what it must leave.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// Every buffer at the start.
    pub buffers: Vec<Vec<u64>>,
    pub program_words: usize,
    /// Each a buffer, a word in it, and its value at the end.
    pub expected: Vec<(usize, usize, u64)>,
}

impl Launch {
    /// The files of the folder `tb/`.
    pub fn test_bench(&self, config: &Config) -> Vec<File> {
        let subject = format!("configuration {}", config.name);
        let vectors = |name: &str, about: &str, text: String| File {
            name: format!("{name}.hex"),
            text: format!("// {}\n// {about}\n{text}", heading(&subject)),
        };
        let (bases, writes) = (self.bases(), self.register_writes());
        let write = |(offset, value): &(usize, u32)| format!("{offset:08x}_{value:08x}\n");
        let word = |&(buffer, word, value): &(usize, usize, u64)| {
            format!("{:016x}_{value:016x}\n", bases[buffer] + 8 * word)
        };
        let top = self.top(config, bases[bases.len() - 1], writes.len());
        let about = "Run: iverilog -g2005-sv -o tb.vvp tb/*.v rtl/*.v && vvp tb.vvp";
        vec![
            file("ilufab_tb", &subject, about, &top),
            file(
                "ilufab_tb_port",
                &subject,
                "Memory for one AXI master.",
                include_str!("port.v"),
            ),
            vectors(
                "memory",
                "The beats that are not zero at the start.",
                self.image(&bases),
            ),
            vectors(
                "arguments",
                "A register and its value.",
                writes.iter().map(write).collect(),
            ),
            vectors(
                "expected",
                "An address and its word at the end.",
                self.expected.iter().map(word).collect(),
            ),
        ]
    }

    /// The byte address of each buffer, and of memory's end.
    fn bases(&self) -> Vec<usize> {
        let mut bases = vec![0];
        for buffer in &self.buffers {
            let words = buffer.len().next_multiple_of(PAGE_BEATS * BEAT_WORDS);
            bases.push(bases[bases.len() - 1] + 8 * words);
        }
        bases
    }

    fn register_writes(&self) -> Vec<(usize, u32)> {
        let mut writes = vec![
            (registers::PROGRAM_WORDS, self.program_words as u32),
            (registers::WATCHDOG_LIMIT, registers::DEFAULT_WATCHDOG_LIMIT),
        ];
        for (buffer, &base) in self.bases()[..self.buffers.len()].iter().enumerate() {
            let (offset, base) = (registers::pointer(buffer), base as u64);
            writes.extend([(offset, base as u32), (offset + 4, (base >> 32) as u32)]);
        }
        writes
    }

    fn image(&self, bases: &[usize]) -> String {
        let mut text = String::new();
        for (buffer, base) in self.buffers.iter().zip(bases) {
            for (beat, words) in (base / (8 * BEAT_WORDS)..).zip(buffer.chunks(BEAT_WORDS)) {
                if words.iter().any(|&word| word != 0) {
                    let digits: Vec<_> = words.iter().rev().map(|w| format!("{w:016x}")).collect();
                    let _ = writeln!(text, "@{beat:x} {}", digits.join("_"));
                }
            }
        }
        text
    }

    fn top(&self, config: &Config, bytes: usize, arguments: usize) -> String {
        let mut text = format!(
            "module ilufab_tb;\n    localparam BEATS = {}, ARGUMENTS = {arguments}, EXPECTED = {};\n    \
             localparam CONTROL = {}, START = {}, DONE = {};\n\n{}",
            bytes / (8 * BEAT_WORDS),
            self.expected.len(),
            registers::CONTROL,
            registers::START,
            registers::DONE,
            include_str!("run.v")
        );
        let mut joints = vec![
            ("ap_clk".into(), "clock".into()),
            ("ap_rst_n".into(), "!reset".into()),
        ];
        let constants = [("WSTRB", "4'hf"), ("RREADY", "1'b1"), ("BREADY", "1'b1")];
        let control = CONTROL_SIGNALS
            .split(' ')
            .map(|name| (name, name))
            .chain(constants);
        joints.extend(control.map(|(name, wire)| (format!("{CONTROL_PORT}_{name}"), wire.into())));
        for channel in 0..config.channels() {
            let (bus, mut served) = (memory_port(channel), vec![("clock", "clock".into())]);
            text += "\n";
            for signal in MEMORY_SIGNALS.split(' ') {
                let (name, width) = signal.split_once(':').unwrap_or((signal, "1"));
                let wire = format!("{bus}_{name}");
                let _ = writeln!(text, "    wire [{width}-1:0] {wire};");
                served.push((name, wire.clone()));
                joints.push((wire.clone(), wire));
            }
            joints.extend(["RID", "BID"].map(|id| (format!("{bus}_{id}"), "1'b0".into())));
            text += &instance(&format!("ilufab_tb_port #({})", channel + 1), &bus, &served);
        }
        let joints: Vec<_> = (joints.iter())
            .map(|(port, wire): &(String, String)| (&**port, wire.clone()))
            .collect();
        format!("{text}\n{}endmodule\n", instance(NAME, "kernel", &joints))
    }
}
