//! An accelerator on a transport of the test's choice.

use std::any::Any;
use std::ops::ControlFlow;

use ilufab::backend::Backend;
use ilufab::generate::Reservoir;
use ilufab::hardware::{Accelerator, Interpreted, Simulated, Transport};
use ilufab::krylov::{End, Run, Stop};
use ilufab::matrix::BlockCsr;
use ilufab::{Config, Factorise, Options, Result, Well, Wells};
use ilufab_sim::MemoryModel;
use ilufab_support::{random_vector, with};
use rand_chacha::ChaCha8Rng;

pub fn on(config: Config) -> Options {
    with(Options::default(), |options| options.config = config)
}

pub fn factorising(place: Factorise, config: Config) -> Options {
    with(on(config), |options| options.factorise = Some(place))
}

pub fn reservoir(grid: [usize; 3], block_size: usize) -> (BlockCsr, Vec<f64>) {
    let mut model = Reservoir::new(grid);
    model.block_size = block_size;
    model.system().unwrap()
}

/// Wells with an equation more than a block has rows, in a model of over 60 cells.
pub fn random_wells(random: &mut ChaCha8Rng, size: usize, count: u32) -> Wells {
    let mut wells = Wells::new(size, size + 1).unwrap();
    for well in 0..count {
        let cells = &[well, 7 * well % 50, 3, 3, 60];
        let [b, c] = [(); 2].map(|()| random_vector(random, 5 * size * (size + 1)));
        let d_inverse = &random_vector(random, (size + 1).pow(2));
        let well = Well {
            cells,
            b: &b,
            c: &c,
            d_inverse,
        };
        wells.push(well).unwrap();
    }
    wells
}

pub fn load(a: &BlockCsr, options: Options, transport: impl Transport) -> Result<Accelerator> {
    let (pattern, transport) = (a.pattern().clone(), Box::new(transport));
    let mut accelerator = Accelerator::new(pattern, a.block_size(), &options, transport)?;
    accelerator.update(a.values())?;
    Ok(accelerator)
}

pub fn interpreted(a: &BlockCsr, options: Options) -> Accelerator {
    load(a, options, Interpreted::new(&options.config)).unwrap()
}

pub fn simulated(a: &BlockCsr, options: Options, memory: MemoryModel) -> Accelerator {
    load(a, options, Simulated::new(&options.config, memory).unwrap()).unwrap()
}

pub fn transport<T: Transport>(accelerator: &mut Accelerator) -> &mut T {
    let transport: &mut dyn Any = accelerator.transport();
    transport.downcast_mut().unwrap()
}

pub fn iterate(
    backend: &mut dyn Backend,
    b: &[f64],
    x: &mut [f64],
    (residual, half_steps): (f64, usize),
) -> Result<Run> {
    let stop = Stop {
        residual,
        half_steps,
    };
    backend.iterate(b, x, stop, &mut |_, _| ControlFlow::Continue(()))
}

/// The bits of everything that an apply, a product and a short run give.
#[derive(Debug, PartialEq)]
pub struct Bits {
    applied: Vec<u64>,
    product: Vec<u64>,
    x: Vec<u64>,
    norms: Vec<u64>,
    end: End,
}

pub fn bits(accelerator: &mut Accelerator, b: &[f64], half_steps: usize) -> Result<Bits> {
    let [mut applied, mut product, mut x] = [(); 3].map(|()| vec![0.0; b.len()]);
    accelerator.apply(b, &mut applied)?;
    accelerator.product(b, &mut product)?;
    let run = iterate(accelerator, b, &mut x, (1e-9, half_steps))?;
    let [applied, product, x, norms] = [applied, product, x, run.history]
        .map(|values| values.into_iter().map(f64::to_bits).collect());
    Ok(Bits {
        applied,
        product,
        x,
        norms,
        end: run.end,
    })
}

/// Checks that the simulator on `memory` gives the interpreter's bits.
#[track_caller]
pub fn assert_same_bits(a: &BlockCsr, b: &[f64], options: Options, memory: MemoryModel) {
    let expected = bits(&mut interpreted(a, options), b, 3).unwrap();
    let found = bits(&mut simulated(a, options, memory), b, 3).unwrap();
    assert!(found == expected, "{} differs", options.config.name);
}
