//! Unbounded proofs about the emitted Verilog, by Yosys and its ABC.
//!
//! The properties are pasted into the block's top module, and name only its ports. Each proof must
//! also fail on variants in which one register has been rewired.

use std::fs;
use std::path::Path;
use std::process::Command;

use ilufab_hdl::axi::Channel;
use ilufab_hdl::control::Registers;
use ilufab_hdl::prelude::{Block, Fifo};
use ilufab_hdl::verilog::Rtl;

const TO_AIGER: &str = "read_verilog -sv -formal design.sv; prep -flatten -top dut; memory_map; \
    opt -fast; async2sync; dffunmap; techmap; setundef -undriven -anyseq; opt -fast -keepdc; \
    dffunmap; aigmap; opt_clean; delete -output; write_aiger -zinit design.aig";
const PROVE: &str = "read design.aig; fold; strash; scorr -F 2; pdr -T 120";
const REFUTE: &str = "read design.aig; fold; strash; bmc3 -F 40";

/// In the module whose name ends so, this register takes this value at each clock.
type Mutation = (&'static str, &'static str, &'static str);

fn run(folder: &Path, program: &str, flag: &str, script: &str) -> String {
    let mut command = Command::new(program);
    let output = command.current_dir(folder).args([flag, script]).output();
    let output = output.unwrap_or_else(|error| panic!("{program}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{program}: {text}");
    text
}

/// What ABC says of the properties.
fn verdict(rtl: &Rtl, properties: &str, engine: &str) -> String {
    let mut design: String = rtl.files.iter().map(|file| &*file.text).collect();
    design.insert_str(design.rfind("endmodule").unwrap(), properties);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("design.sv"), design).unwrap();
    run(folder.path(), "yosys", "-p", TO_AIGER);
    run(folder.path(), "yosys-abc", "-c", engine)
}

fn is_refuted(rtl: &Rtl, properties: &str) -> bool {
    verdict(rtl, properties, REFUTE).contains("was asserted in frame")
}

fn mutated(rtl: &Rtl, (module, register, value): Mutation) -> Rtl {
    let (mut rtl, name) = (rtl.clone(), format!("{module}.v"));
    let file = rtl.files.iter_mut().find(|file| file.name.ends_with(&name));
    let (text, target) = (&mut file.unwrap().text, format!(" {register} <= "));
    let start = text.find(&target).unwrap() + target.len();
    let end = start + text[start..].find(';').unwrap();
    text.replace_range(start..end, value);
    rtl
}

fn prove(block: &dyn Block, properties: &str, mutations: &[Mutation]) {
    let rtl = Rtl::of_block(block, "dut").unwrap();
    let verdict = verdict(&rtl, properties, PROVE);
    assert!(verdict.contains("Property proved"), "{verdict}");
    for &mutation in mutations {
        assert!(
            is_refuted(&mutated(&rtl, mutation), properties),
            "{mutation:?}"
        );
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_fifo_keeps_its_words_in_order_and_offers_each_in_time() {
    let sizes = "`define WIDTH 2\n`define DEPTH 4\n";
    prove(
        &Fifo::<2>::new(4),
        &[sizes, include_str!("fifo.sv")].concat(),
        &[
            ("dut", "filled", "!clear && tail != head"),
            ("dut", "tail", "tail + push"),
        ],
    );
    // Only the order of the words can tell that a memory is too small.
    let rtl = Rtl::of_block(&Fifo::<2>::new(2), "dut").unwrap();
    assert!(is_refuted(&rtl, &[sizes, include_str!("fifo.sv")].concat()));
}

#[test]
#[ignore = "needs Yosys"]
fn a_channel_keeps_the_rules_of_an_axi_master() {
    prove(
        &Channel::new(2, 2),
        include_str!("channel.sv"),
        &[
            ("dut_reads", "asking", "!reset && free"),
            ("dut_reads", "address", "bases_0"),
            (
                "dut_writes",
                "beats_sent",
                "reset ? 0 : (beats_sent + wvalid) & 7",
            ),
            ("dut", "granting", "!reset"),
        ],
    );
}

#[test]
#[ignore = "needs Yosys"]
fn the_registers_keep_the_rules_of_an_axi_lite_slave() {
    prove(
        &Registers::new(4),
        include_str!("registers.sv"),
        &[
            ("dut", "answering", "!reset && reading"),
            ("dut", "answer", "read_only"),
            (
                "dut",
                "responding",
                "!reset && (responding ? !bus_bready : has_address)",
            ),
            ("dut", "reading", "0"),
        ],
    );
}
