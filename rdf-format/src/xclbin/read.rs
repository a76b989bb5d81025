use roxmltree::{Document, Node};

use super::XclbinError::{Damaged, Foreign, NoKernel};
use super::*;
use crate::kernel::NAME;

impl Xclbin {
    /// Reads a whole file's bytes.
    pub fn read(file: &[u8]) -> Result<Self, XclbinError> {
        if !file.starts_with(MAGIC) {
            return Err(Foreign);
        }
        let sections = sections(file).ok_or(Damaged("table of sections"))?;
        let section = |kind| {
            let found = sections.iter().find(|(found, _)| *found == kind as usize);
            found.map(|&(_, data)| data)
        };
        let needed = |kind| section(kind).ok_or(NoKernel);

        let xml = str::from_utf8(terminated(needed(Section::Metadata)?)).ok();
        let xml = xml.and_then(|xml| Document::parse(xml).ok());
        let xml = xml.ok_or(Damaged("XML"))?;
        let is_ours =
            |node: &Node| node.has_tag_name("kernel") && node.attribute("name") == Some(NAME);
        let kernel = xml.descendants().find(is_ours).ok_or(NoKernel)?;
        let library = kernel.attribute("vlnv").and_then(|v| v.split(':').nth(1));
        let mut arguments = arguments(kernel).ok_or(Damaged("arguments"))?;

        let ips = records(needed(Section::Ips)?, 8, IP_BYTES).ok_or(Damaged("IP layout"))?;
        let prefix = format!("{NAME}:");
        let is_instance = |ip: &&[u8]| ip[16..].starts_with(prefix.as_bytes());
        let instance = ips.iter().position(is_instance).ok_or(NoKernel)?;
        let (banks, connections) = (needed(Section::Banks)?, needed(Section::Connections)?);
        link(&mut arguments, instance, banks, connections).ok_or(Damaged("memory connections"))?;
        let clocks = section(Section::Clocks).map_or(Some(Vec::new()), clocks);
        let clocks = clocks.ok_or(Damaged("clocks"))?;

        Ok(Self {
            platform: String::from_utf8_lossy(terminated(&file[PLATFORM_AT..UUID_AT])).into(),
            has_bitstream: section(Section::Bitstream).is_some(),
            config: (Config::KNOWN.iter().copied())
                .find(|config| Some(&*config.library()) == library),
            arguments,
            clock_mhz: (clocks.into_iter().find(|clock| clock[2] == DATA_CLOCK))
                .and_then(|clock| number(clock, 0, 2))
                .filter(|&mhz| mhz > 0),
        })
    }
}

/// A little-endian number of up to 8 bytes.
fn number(data: &[u8], at: usize, bytes: usize) -> Option<usize> {
    let mut word = [0; 8];
    word[..bytes].copy_from_slice(data.get(at..at + bytes)?);
    u64::from_le_bytes(word).try_into().ok()
}

/// The bytes before the first zero.
fn terminated(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// A table that starts with its count, and has its first record at `first`.
fn records(table: &[u8], first: usize, bytes: usize) -> Option<Vec<&[u8]>> {
    let length = number(table, 0, 4)?.checked_mul(bytes)?;
    Some(table.get(first..)?.get(..length)?.chunks(bytes).collect())
}

/// Unlike the other tables, that of the clocks has a count of two bytes and no padding.
fn clocks(table: &[u8]) -> Option<Vec<&[u8]>> {
    let clocks = table.get(2..2 + number(table, 0, 2)? * CLOCK_BYTES)?;
    Some(clocks.chunks(CLOCK_BYTES).collect())
}

/// Each section's kind and data.
fn sections(file: &[u8]) -> Option<Vec<(usize, &[u8])>> {
    let file = file.get(..number(file, LENGTH_AT, 8)?)?;
    let table = file.get(SECTION_COUNT_AT..)?;
    let headers = records(table, SECTIONS_AT - SECTION_COUNT_AT, SECTION_BYTES)?;
    let section = |header| {
        let (offset, size) = (number(header, 24, 8)?, number(header, 32, 8)?);
        Some((number(header, 0, 4)?, file.get(offset..)?.get(..size)?))
    };
    headers.into_iter().map(section).collect()
}

fn arguments(kernel: Node) -> Option<Vec<LinkedArgument>> {
    let number = |node: Node, key| {
        let text = node.attribute(key)?;
        let hex = text.strip_prefix("0x");
        usize::from_str_radix(hex.unwrap_or(text), hex.map_or(10, |_| 16)).ok()
    };
    let mut nodes = Vec::from_iter(kernel.descendants().filter(|node| node.has_tag_name("arg")));
    nodes.sort_by_key(|&node| number(node, "id"));
    let argument = |(index, node): (usize, Node)| {
        (number(node, "id")? == index).then_some(LinkedArgument {
            name: node.attribute("name")?.into(),
            offset: number(node, "offset")?,
            bytes: number(node, "size")?,
            bank: None,
        })
    };
    nodes.into_iter().enumerate().map(argument).collect()
}

/// Gives each of the instance's pointers its bank.
fn link(
    arguments: &mut [LinkedArgument],
    instance: usize,
    banks: &[u8],
    connections: &[u8],
) -> Option<()> {
    let banks = records(banks, 8, BANK_BYTES)?;
    for connection in records(connections, 4, CONNECTION_BYTES)? {
        let [argument, ip, index] = [0, 4, 8].map(|at| number(connection, at, 4));
        if ip? == instance {
            let index = index?;
            let bytes = (number(banks.get(index)?, 8, 8)? as u64).checked_mul(1024)?;
            let bank = &mut arguments.get_mut(argument?)?.bank;
            bank.get_or_insert(Bank { index, bytes });
        }
    }
    Some(())
}
