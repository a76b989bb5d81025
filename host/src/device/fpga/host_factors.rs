//! Factors that the host computes, and packs into the sweeps' streams.

use std::sync::Arc;

use super::packing::{FactorMap, MatrixMap};
use super::resident::{Part, Resident};
use super::split::BlockMap;
use crate::device::factoriser::Factoriser;
use crate::error::{FactorError, Result};
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::with_block_size;

pub struct OnHost {
    pub factoriser: Box<dyn Factoriser>,
    pub pattern: Arc<Pattern>,
    /// Of the plain form's lower and upper sweep.
    pub plain: [FactorMap; 2],
    /// Of the split form's sweeps.
    pub split: Vec<BlockMap>,
}

impl OnHost {
    /// Writes a part's blocks, for the values that were factorised last.
    pub fn write(&self, resident: &mut Resident, matrix: &MatrixMap, part: Part) -> Result<()> {
        with_block_size!(resident.block_size, B => self.write_sized::<B>(resident, matrix, part))
    }

    fn write_sized<const B: usize>(
        &self,
        resident: &mut Resident,
        matrix: &MatrixMap,
        part: Part,
    ) -> Result<()> {
        let passes: Vec<_> = resident.sweeps(part).into_iter().cloned().collect();
        let (driver, arrays) = (&mut resident.driver, self.factoriser.arrays());
        match part {
            Part::Matrix => {
                let addresses = self.factoriser.matrix_addresses()?;
                let stream = |lane| matrix.held_stream::<B>(arrays, &addresses, lane);
                driver.write_blocks(&passes[0], stream)?;
            }
            Part::Factors => {
                for (pass, blocks) in passes.iter().zip(&self.plain) {
                    let stream = |lane| blocks.stream::<B>(arrays, lane);
                    if let Some(unfit) = driver.write_blocks(pass, stream)? {
                        let row = blocks.row(&self.pattern, &self.factoriser.addresses()?, unfit);
                        return Err(FactorError::OutOfF32Range { row }.into());
                    }
                }
            }
            Part::Split => {
                for (pass, blocks) in passes.iter().zip(&self.split) {
                    driver.write_blocks(pass, |lane| blocks.stream::<B>(arrays, lane))?;
                }
            }
        }
        Ok(())
    }
}
