use super::*;
use crate::card::Card;

#[test]
fn every_configuration_reads_back_with_its_registers_and_banks() {
    for config in Config::ALL {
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
