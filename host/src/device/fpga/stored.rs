//! The native layout's arrays on their own, as a file holds them.

use std::sync::Arc;

use ilufab_rdf::native::{Plan, Term, Values};

use super::driver::{Driver, check_block_fits};
use super::packing::{FactorMap, MatrixMap};
use super::resident::Resident;
use super::schedule::{self, Job};
use super::transport::Transport;
use crate::device::cycles::Cycles;
use crate::device::factoriser::MakeFactoriser;
use crate::device::threads::Threads;
use crate::error::{Error, FactorError, Result};
use crate::options::Options;
use crate::sparse::matrix::block::{Block, blocks, with_block_size};
use crate::sparse::matrix::{Pattern, all_finite, check_length, check_values, check_vector};
use crate::sparse::memory;

/// Schedules and factorises a matrix whose pattern stores its whole diagonal.
pub fn encode(
    pattern: &Arc<Pattern>,
    block_size: usize,
    matrix: &[f64],
    options: &Options,
    threads: &Threads,
    make_factoriser: MakeFactoriser,
) -> Result<(Plan, Values)> {
    check_block_fits(&options.config, block_size)?;
    let kind = options.precond.try_into()?;
    let mut factoriser = make_factoriser(pattern, kind)?;
    check_values(pattern, block_size, matrix)?;
    factoriser.factorise(matrix)?;
    let sweeps = Job::of_plan(kind).map(|job| (job, &**pattern));
    let (plan, terms) = schedule::validated_plan(&options.config, pattern, sweeps, threads)?;
    let mut values = Values {
        block: block_size as u32,
        nnz_values: memory::with_capacity(2 * matrix.len())?,
        block_diag: memory::with_capacity(pattern.rows() * block_size.pow(2))?,
    };
    let (addresses, arrays) = (factoriser.addresses()?, factoriser.arrays());
    with_block_size!(block_size, B => {
        for sweep in 0..2 {
            let map = FactorMap::new(sweeps[sweep].0, pattern, &addresses, &terms[sweep])?;
            for (lane, terms) in terms[sweep].iter().enumerate() {
                append(&mut values, sweep, terms, map.stream::<B>(arrays, lane))?;
            }
        }
        let map = MatrixMap::new(pattern, &terms[2])?;
        for (lane, terms) in terms[2].iter().enumerate() {
            append(&mut values, 2, terms, map.stream::<B>(matrix, lane))?;
        }
    });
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
    let driver = Driver::new(*config, transport, &Threads::new(options));
    let mut resident = Resident::new(
        driver,
        plan,
        None,
        (options.factors, block_size),
        |_, _, _| Ok(()),
    )?;
    with_block_size!(block_size, B => write_factors::<B>(&mut resident, values, &terms[..2]))?;
    let vectors = resident.map.vectors;
    resident.write(r, vectors.p)?;
    resident.record(|program, map| program.apply(map, vectors.p, vectors.z))?;
    resident.read(vectors.z, z)?;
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
) -> Result<()> {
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
        if let Some((lane, index)) = resident.driver.write_blocks(pass, stream)? {
            let row = lanes[lane][index].0 as usize;
            return Err(FactorError::OutOfF32Range { row }.into());
        }
    }
    Ok(())
}
