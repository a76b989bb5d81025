//! A record of a device's ports, for a waveform viewer.

use std::io::{self, Write};

use vcd::{IdCode, TimescaleUnit, Value, Writer};

use crate::{Device, Error, Port};

/// Nanoseconds to a cycle, chosen so that a time shows its cycle's number.
const PERIOD: u64 = 10;

/// A device that writes its ports as VCD. The output is whole after every cycle.
pub struct Waveform<W> {
    device: Box<dyn Device>,
    out: W,
    clock: IdCode,
    /// One for each port.
    codes: Vec<IdCode>,
    /// The pins as last written.
    written: Option<Vec<u64>>,
    cycle: u64,
}

impl<W: Write> Waveform<W> {
    /// Each bus becomes a scope. `out` gets one write a cycle, so it needs no buffer.
    pub fn new(device: Box<dyn Device>, mut out: W) -> Result<Self, Error> {
        let mut text = vec![];
        let declared = declare(&mut Writer::new(&mut text), device.ports());
        let (clock, codes) = declared.map_err(Error::Waveform)?;
        out.write_all(&text).map_err(Error::Waveform)?;
        Ok(Self {
            device,
            out,
            clock,
            codes,
            written: None,
            cycle: 0,
        })
    }

    fn record(&mut self, text: &mut Vec<u8>, time: u64, clock: bool) -> io::Result<()> {
        let mut vcd = Writer::new(text);
        vcd.timestamp(time)?;
        vcd.change_scalar(self.clock, clock)?;
        let (ports, pins) = (self.device.ports(), self.device.pins());
        for (port, &code) in ports.iter().zip(&self.codes) {
            let words = &pins[port.words()];
            if (self.written.as_ref()).is_some_and(|written| written[port.words()] == *words) {
                continue;
            }
            let bit = |bit: usize| Value::from(words[bit / 64] >> (bit % 64) & 1 != 0);
            match port.width {
                1 => vcd.change_scalar(code, bit(0))?,
                width => vcd.change_vector(code, &Vec::from_iter((0..width).rev().map(bit)))?,
            }
        }
        pins.clone_into(self.written.get_or_insert_default());
        Ok(())
    }
}

fn declare(vcd: &mut Writer<&mut Vec<u8>>, ports: &[Port]) -> io::Result<(IdCode, Vec<IdCode>)> {
    vcd.timescale(1, TimescaleUnit::NS)?;
    vcd.add_module("ilufab")?;
    let (clock, mut codes) = (vcd.add_wire(1, "clock")?, vec![]);
    for bus in ports.chunk_by(|a, b| split(a).0 == split(b).0) {
        let scope = split(&bus[0]).0;
        scope.map_or(Ok(()), |scope| vcd.add_module(&scope.replace('.', "_")))?;
        for port in bus {
            codes.push(vcd.add_wire(port.width as u32, split(port).1)?);
        }
        scope.map_or(Ok(()), |_| vcd.upscope())?;
    }
    vcd.upscope()?;
    vcd.enddefinitions()?;
    Ok((clock, codes))
}

/// A port's bus, and its name within it.
fn split(port: &Port) -> (Option<&str>, &str) {
    let parts = port.name.rsplit_once('.');
    parts.map_or((None, port.name), |(bus, name)| (Some(bus), name))
}

impl<W: Write + Send> Device for Waveform<W> {
    fn ports(&self) -> &'static [Port] {
        self.device.ports()
    }

    fn pins(&mut self) -> &mut [u64] {
        self.device.pins()
    }

    /// Inputs change as the clock falls, and outputs as it rises.
    fn tick(&mut self) -> Result<(), Error> {
        let (mut text, start) = (vec![], PERIOD * self.cycle);
        self.cycle += 1;
        let before = self.record(&mut text, start + PERIOD / 2, false);
        let outcome = self.device.tick();
        before
            .and_then(|()| self.record(&mut text, start + PERIOD, true))
            .and_then(|()| self.out.write_all(&text))
            .map_err(Error::Waveform)?;
        outcome
    }
}

#[cfg(test)]
mod tests {
    use vcd::{Command, Parser};

    use super::*;
    use crate::simulator::tests::{pins, simulator};

    #[test]
    fn a_parser_reads_back_each_change_at_its_time() {
        let mut text = vec![];
        let mut device = Waveform::new(Box::new(simulator("exerciser")), &mut text).unwrap();
        for a in [3, 3, 5] {
            pins(&mut device, "a")[0] = a;
            device.tick().unwrap();
        }

        let mut parser = Parser::new(&text[..]);
        let header = parser.parse_header().unwrap();
        let sum = header.find_var(&["ilufab", "narrow", "0"]).unwrap().code;
        let (mut now, mut changes) = (0, vec![]);
        for command in parser {
            match command.unwrap() {
                Command::Timestamp(time) => now = time,
                Command::ChangeVector(code, bits) if code == sum => {
                    let digits: String = bits.iter().map(Value::to_string).collect();
                    changes.push((now, u16::from_str_radix(&digits, 2).unwrap()));
                }
                _ => {}
            }
        }
        assert_eq!(changes, [(5, 0), (10, 3), (30, 5)]);
    }
}
