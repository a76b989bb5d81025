use super::*;
use crate::card::Card;

#[test]
fn every_configuration_reads_back_with_its_registers_and_banks() {
    for &config in Config::KNOWN {
        let xclbin = Xclbin::read(&metadata_only(&config, &Card::U55C)).unwrap();
        assert_eq!(xclbin.config, Some(config));
        assert_eq!(xclbin.platform, Card::U55C.platform);
        assert!(!xclbin.has_bitstream);
        let bytes = 512 << 20;
        let linked = |argument: crate::kernel::Argument| LinkedArgument {
            name: argument.name,
            offset: argument.offset,
            bytes: argument.bytes,
            bank: argument.channel.map(|index| Bank { index, bytes }),
        };
        let expected: Vec<_> = config.arguments().into_iter().map(linked).collect();
        assert_eq!(xclbin.arguments, expected);
    }
}

#[test]
fn the_kernels_clock_is_the_data_clock() {
    let mut file = metadata_only(&Config::SMALL, &Card::U280);
    let clock = |file: &[u8]| Xclbin::read(file).map(|xclbin| xclbin.clock_mhz);
    assert_eq!(clock(&file), Ok(Some(crate::card::CLOCK_MHZ)));
    let at = file.windows(8).position(|it| it == b"DATA_CLK").unwrap() - 8;
    file[at..at + 2].copy_from_slice(&237u16.to_le_bytes());
    assert_eq!(clock(&file), Ok(Some(237)));
    file[at + 2] = DATA_CLOCK + 1;
    assert_eq!(clock(&file), Ok(None));
    file[at - 2] = 2;
    assert_eq!(clock(&file), Err(XclbinError::Damaged("clocks")));
}

#[test]
fn other_files_and_other_kernels_are_told_apart() {
    assert_eq!(Xclbin::read(b"%%MatrixMarket"), Err(XclbinError::Foreign));
    let mut file = metadata_only(&Config::SMALL, &Card::U280);
    let name = b"name=\"ilufab_kernel\"";
    let at = file.windows(name.len()).position(|text| text == name);
    file[at.unwrap() + 6] = b'x';
    assert_eq!(Xclbin::read(&file), Err(XclbinError::NoKernel));
}

#[test]
fn a_cut_file_is_refused_and_no_damaged_byte_panics() {
    let file = metadata_only(&Config::SMALL, &Card::U280);
    for at in 0..file.len() {
        assert!(Xclbin::read(&file[..at]).is_err());
        let mut damaged = file.clone();
        damaged[at] = !damaged[at];
        if let Ok(xclbin) = Xclbin::read(&damaged) {
            assert_eq!(xclbin.arguments.len(), Config::SMALL.arguments().len());
        }
    }
}
