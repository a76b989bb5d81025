//! The native layout's arrays on their own, as a file holds them.

use std::sync::Arc;

use ilufab_rdf::native::{Plan, Term, Values};

use super::blocks::Recipe;
use super::check_block_fits;
use super::resident::Resident;
use super::schedule::{self, Job};
use super::transport::Transport;
use crate::device::backend::Cycles;
use crate::device::cpu::factoriser::Factoriser;
use crate::error::{Error, Result};
use crate::method::factor::FactorError;
use crate::options::Options;
use crate::sparse::matrix::block::{Block, blocks, with_block_size};
use crate::sparse::matrix::{Pattern, all_finite, check_length, check_values, check_vector};

/// Schedules and factorises a matrix whose pattern stores its whole diagonal.
pub fn encode(
    pattern: &Arc<Pattern>,
    block_size: usize,
    matrix: &[f64],
    options: &Options,
) -> Result<(Plan, Values)> {
    check_block_fits(&options.config, block_size)?;
    let mut factors = Factoriser::new(pattern, block_size, options)?;
    check_values(pattern, block_size, matrix)?;
    factors.factorise(matrix)?;
    let (plan, terms) = schedule::validated_plan(pattern, options)?;
    let mut values = Values {
        block: block_size as u32,
        nnz_values: Vec::new(),
        block_diag: Vec::new(),
    };
    let spots = factors.spots();
    for (sweep, job) in Job::of_plan(options.precond).into_iter().enumerate() {
        let recipe = Recipe::new(job, pattern, &spots, &terms[sweep]);
        for (lane, terms) in terms[sweep].iter().enumerate() {
            with_block_size!(block_size, B => append(&mut values, sweep, terms, recipe.stream::<B>(&factors, lane)))?;
        }
    }
    Ok((plan, values))
}

/// Appends the blocks of a lane's terms, each to its array.
fn append<const B: usize>(
    values: &mut Values,
    sweep: usize,
    terms: &[Term],
    blocks: impl Iterator<Item = Block<B>>,
) -> Result<(), FactorError> {
    for (term, block) in terms.iter().filter(|term| !term.unit).zip(blocks) {
        if !all_finite(block.as_flattened()) {
            let row = term.row as usize;
            return Err(FactorError::Overflow { row });
        }
        match Values::is_pivot(sweep, term) {
            true => values.block_diag.extend(block.as_flattened()),
            false => values.nnz_values.extend(block.as_flattened()),
        }
    }
    Ok(())
}

/// Validates stored arrays, and runs `z = M^-1 r` from them, with the configuration and the
/// factors' precision of `options`.
pub fn apply_stored(
    plan: &Plan,
    values: &Values,
    options: &Options,
    transport: Box<dyn Transport>,
    r: &[f64],
    z: &mut [f64],
) -> Result<Cycles> {
    let (config, block_size) = (&options.config, values.block as usize);
    let terms = plan.validate(config)?;
    values.validate(config, &terms)?;
    check_vector("the vector", plan.placement.rows() * block_size, r)?;
    check_length("the result", r.len(), z.len())?;
    let mut resident = Resident::new(options, transport, plan, block_size)?;
    with_block_size!(block_size, B => write_factors::<B>(&mut resident, values, &terms[..2]))?;
    resident.apply(r, z)?;
    match z.iter().position(|value| !value.is_finite()) {
        Some(at) => Err(Error::Factor(FactorError::Overflow {
            row: at / block_size,
        })),
        None => Ok(resident.cycles()),
    }
}

fn write_factors<const B: usize>(
    resident: &mut Resident,
    values: &Values,
    terms: &[Vec<Vec<Term>>],
) -> Result<(), FactorError> {
    let mut arrays =
        [&values.nnz_values, &values.block_diag].map(|array| blocks::<B>(array).iter());
    for (sweep, pass) in [&resident.map.lower, &resident.map.upper]
        .into_iter()
        .enumerate()
    {
        let mut lane = |terms: &Vec<Term>| -> Vec<(u32, &Block<B>)> {
            let with_block = |term: &Term| {
                let array = &mut arrays[usize::from(Values::is_pivot(sweep, term))];
                Some((term.row, array.next()?))
            };
            terms
                .iter()
                .filter(|term| !term.unit)
                .filter_map(with_block)
                .collect()
        };
        let lanes: Vec<_> = terms[sweep].iter().map(&mut lane).collect();
        let stream = |lane: usize| lanes[lane].iter().map(|&(_, &block)| block);
        if let Some((lane, index)) = resident.kernel.write_blocks(pass, stream) {
            let row = lanes[lane][index].0 as usize;
            return Err(FactorError::OutOfF32Range { row });
        }
    }
    Ok(())
}
