//! No damaged plan gets past the validator to a wrong result.

use ilufab::ErrorKind::Input;
use ilufab::backend::Backend;
use ilufab::hardware::{self, Accelerator, Interpreted, Simulated, Transport};
use ilufab::matrix::BlockCsr;
use ilufab::{Config, Factorise, Result};
use ilufab_rdf::native::Plan;
use ilufab_sim::MemoryModel;
use ilufab_support::{apply, assert_close, assert_refused, on_reference};
use rand::seq::IndexedMutRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::rig::*;

const CONFIG: Config = Config::U280_LEAN;

fn with_plan(a: &BlockCsr, plan: &Plan, transport: impl Transport) -> Result<Accelerator> {
    Accelerator::with_plan(
        a.pattern().clone(),
        3,
        &on(CONFIG),
        Box::new(transport),
        plan,
    )
}

#[test]
fn stored_arrays_apply_without_the_matrix_and_fit_no_other_pattern() {
    let ((a, b), options) = (reservoir([6, 5, 4], 3), on(CONFIG));
    let (plan, values) = hardware::encode(a.pattern(), 3, a.values(), &options).unwrap();
    let mut z = vec![0.0; b.len()];
    let transport = hardware::connect(&options).unwrap();
    hardware::apply_stored(&plan, &values, &options, transport, &b, &mut z).unwrap();
    assert_eq!(
        z,
        apply(&a, &b, factorising(Factorise::Host, CONFIG)).unwrap()
    );

    let (other, _) = reservoir([5, 6, 4], 3);
    let refused = with_plan(&other, &plan, Interpreted::new(&CONFIG));
    assert_refused(refused, Input, "another pattern");
}

#[test]
fn a_flipped_bit_or_a_moved_slot_is_refused_or_harmless() {
    let (a, b) = reservoir([10, 9, 7], 3);
    let expected = apply(&a, &b, on_reference(on(CONFIG))).unwrap();
    let sound = hardware::schedule::plan(&CONFIG, a.pattern(), on(CONFIG).precond);
    let random = &mut ChaCha8Rng::seed_from_u64(8);
    let (mut refused, mut harmless) = (0, 0);
    for seed in 0..150 {
        let mut plan = sound.clone();
        let sweep = if random.random() {
            &mut plan.lower
        } else {
            &mut plan.upper
        };
        let lane = sweep.lanes.choose_mut(random).unwrap();
        if seed % 3 == 0 {
            let at = random.random_range(1..lane.nr_offsets.len());
            lane.nr_offsets.swap(at - 1, at);
            lane.col_indices.swap(at - 1, at);
        } else {
            let mut arrays = [
                &mut lane.p_indices_addr,
                &mut lane.nr_offsets,
                &mut lane.col_indices,
            ];
            *arrays
                .choose_mut(random)
                .unwrap()
                .choose_mut(random)
                .unwrap() ^= 1 << random.random_range(0..32);
        }
        if with_plan(&a, &plan, Interpreted::new(&CONFIG)).is_err() {
            refused += 1;
            continue;
        }
        let transport = Simulated::new(&CONFIG, MemoryModel::jittery(seed)).unwrap();
        let mut chip = with_plan(&a, &plan, transport).unwrap();
        let mut z = vec![0.0; b.len()];
        chip.update(a.values()).unwrap();
        chip.apply(&b, &mut z).unwrap();
        assert_close(&z, &expected, 1e-10);
        harmless += 1;
    }
    assert!(
        refused > 50 && harmless > 5,
        "{refused} refused, {harmless} harmless"
    );
}
