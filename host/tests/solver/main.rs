//! The solver as its callers see it: the same cases on every back end, then files and commands.

mod bench;
mod bicgstab;
mod command;
mod corpus;
mod cpr;
mod differential;
mod factorisation;
mod gmres;
mod gpu_buffers;
mod gpu_paths;
mod jacobi;
mod layout;
mod matrix_market;
mod ordering;
mod other_matrix;
mod outputs;
mod properties;
mod right_hand_sides;
mod rounded;
mod settings;
mod triangular;
mod untrusted_back_end;
mod wells;

/// Makes a test of each function, which takes the options that name a back end.
macro_rules! cases {
    ($attribute:tt $options:expr; $($file:ident::$case:ident),+ $(,)?) => {
        $(
            #[test]
            #$attribute
            fn $case() {
                crate::$file::$case($options);
            }
        )+
    };
}

/// Runs every case on a back end. Add `ignore = "the reason"` if it needs a device.
macro_rules! back_end {
    ($name:ident, $options:expr $(, ignore = $reason:literal)?) => {
        mod $name {
            use super::*;

            cases! {
                [cfg_attr(test, $(ignore = $reason,)? allow(unused))] $options;
                bicgstab::an_exact_first_half_step_ends_the_solve,
                bicgstab::a_breakdown_is_named,
                bicgstab::a_restart_gets_past_a_collapsed_rho,
                bicgstab::no_threshold_is_absolute,
                bicgstab::nothing_to_do_takes_no_iteration,
                bicgstab::success_rests_on_the_true_residual,
                bicgstab::a_residual_that_rounds_to_zero_is_no_success,
                bicgstab::a_residual_that_underflows_is_no_success,
                bicgstab::nan_and_infinity_are_refused_with_their_position,
                bicgstab::the_limit_and_the_callback_stop_a_solve,
                bicgstab::one_analysis_serves_a_newton_loop,
                bicgstab::a_tight_tolerance_costs_no_more_than_on_the_reference,
                factorisation::a_full_pattern_is_factorised_exactly,
                factorisation::the_first_of_several_zero_pivots_is_named,
                factorisation::unsorted_and_repeated_entries_change_nothing,
                factorisation::an_absent_diagonal_is_inserted,
                factorisation::a_zero_pivot_in_the_last_row_is_named,
                factorisation::a_sound_block_may_have_zeros_on_its_diagonal,
                factorisation::singularity_is_judged_free_of_scale,
                factorisation::a_column_in_other_units_makes_no_tiny_entry_the_pivot,
                factorisation::scaled_blocks_are_inverted_and_refused_as_by_the_host,
                factorisation::each_block_size_works_or_is_refused,
                factorisation::f32_factors_out_of_range_are_solved_or_refused,
                factorisation::f32_factors_may_underflow_harmlessly,
                factorisation::f32_factors_that_would_lose_a_link_are_refused,
                factorisation::dilu_is_ilu0_on_a_plain_grid,
                factorisation::relaxation_scales_the_apply,
                gmres::gmres_takes_the_references_steps_with_and_without_restarts,
                gmres::gmres_needs_a_step_for_each_distinct_eigenvalue,
                gmres::gmres_that_cannot_advance_says_so,
                gmres::gmres_succeeds_only_on_the_true_residual,
                gmres::gmres_counts_whole_steps_up_to_the_limit_or_a_cancellation,
                gmres::gmres_sees_wells_and_a_term,
                jacobi::jacobi_inverts_the_diagonal_blocks_and_solves,
                jacobi::jacobi_names_a_singular_block_or_a_nan_off_the_diagonal,
                other_matrix::the_preconditioners_pattern_may_have_fewer_blocks_or_more,
                other_matrix::both_matrices_are_renumbered_and_checked,
                other_matrix::new_operator_values_keep_the_factors,
                other_matrix::resume_refuses_any_changed_value,
                ordering::an_unsymmetric_pattern_solves_in_colours,
                ordering::runs_give_the_same_bits,
                ordering::extreme_shapes_solve,
                differential::converged_is_always_true,
                triangular::a_zero_pivot_is_placed_and_classed,
                triangular::values_of_another_pattern_are_refused,
                triangular::a_solve_undoes_its_product,
                wells::two_wells_in_one_cell_both_count,
                wells::wells_add_no_rounding_to_the_true_residual,
                wells::wells_equal_the_same_wells_folded_in,
                wells::wells_may_change_at_each_solve,
                wells::a_term_adds_to_the_operator,
                wells::a_term_and_wells_combine,
            }
            cases! {
                [ignore = "needs the matrices in ../shared"] $options;
                corpus::every_system_matches_dune,
                corpus::gmres_solves_every_system,
                corpus::failing_systems_name_the_cause,
                corpus::dilu_needs_9_to_13_iterations_on_norne,
            }
        }
    };
}

/// The same for CPR.
macro_rules! cpr_back_end {
    ($name:ident, $options:expr $(, ignore = $reason:literal)?) => {
        mod $name {
            use super::*;

            cases! {
                [cfg_attr(test, $(ignore = $reason,)? allow(unused))] $options;
                cpr::cpr_equals_the_reference_and_beats_its_second_stage,
                cpr::amg_takes_few_iterations_on_any_number_of_levels,
                cpr::the_pressure_system_sees_standard_wells,
                cpr::the_callers_weights_and_well_equations_count,
                cpr::new_values_keep_the_aggregates_and_kept_factors_keep_all,
                cpr::a_singular_pressure_system_is_named_unless_a_well_mends_it,
            }
            cases! {
                [ignore = "needs the matrices in ../shared"] $options;
                cpr::cpr_keeps_to_its_limits_on_real_systems,
            }
        }
    };
}

use ilufab::{BackendKind, Options};

cpr_back_end!(cpr_reference, Options::new(BackendKind::Reference));
cpr_back_end!(cpr_cpu, Options::new(BackendKind::Cpu));
cpr_back_end!(
    cpr_gpu,
    Options::new(BackendKind::Gpu),
    ignore = "needs an OpenCL device"
);
#[cfg(feature = "sim")]
cpr_back_end!(cpr_sim, Options::new(BackendKind::Sim));

back_end!(reference, Options::new(BackendKind::Reference));

back_end!(cpu, Options::new(BackendKind::Cpu));

back_end!(
    gpu,
    Options::new(BackendKind::Gpu),
    ignore = "needs an OpenCL device"
);

#[cfg(feature = "sim")]
back_end!(sim, Options::new(BackendKind::Sim));
