// CPR from PETSc's parts: hypre's BoomerAMG or GAMG on the pressure, BAIJ ILU(0) and BiCGStab.
//
// BoomerAMG has no way to keep its levels. GAMG keeps its prolongations for a Newton step.
#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include "pressure.hpp"

#define CHECK(call) PetscCallAbort(PETSC_COMM_SELF, call)

using peer::B;

#define HYPRE "-pc_type hypre "
#define HMIS HYPRE "-pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i " \
    "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_no_CF "
#define ONE_WAY "-pc_hypre_boomeramg_relax_type_down SOR/Jacobi -pc_hypre_boomeramg_relax_type_up backward-SOR/Jacobi "
#define GAMG "-pc_type gamg -pc_gamg_reuse_interpolation true -mg_levels_ksp_type richardson " \
    "-mg_levels_ksp_max_it 1 -mg_levels_pc_type sor "

static const std::pair<const char*, const char*> SETTINGS[] = {
    {"hypre", HYPRE},
    {"hypre-hmis", HMIS ONE_WAY},
    {"hypre-aggressive", HMIS ONE_WAY "-pc_hypre_boomeramg_agg_nl 1"},
    {"hypre-aggressive-symmetric", HMIS "-pc_hypre_boomeramg_agg_nl 1"},
    {"gamg", GAMG "-pc_gamg_threshold 0.05 -pc_gamg_threshold_scale 0.5 -pc_gamg_aggressive_coarsening 0"},
    {"gamg-aggressive", GAMG "-pc_gamg_threshold 0.05 -pc_gamg_threshold_scale 0.5"},
};

struct Cpr {
    peer::Pressure& pressure;
    PC cycle, ilu;
    Vec p, weighted, rest;
};

// A vector's values. Sequential vectors keep them in place.
static double* values(Vec vector) {
    const PetscScalar *found, *borrowed;
    CHECK(VecGetArrayRead(vector, &borrowed));
    found = borrowed;
    CHECK(VecRestoreArrayRead(vector, &borrowed));
    return const_cast<double*>(found);
}

static PetscErrorCode apply(PC shell, Vec r, Vec x) {
    Cpr* cpr;
    CHECK(PCShellGetContext(shell, &cpr));
    cpr->pressure.restrict_to(values(cpr->weighted), values(r));
    CHECK(PetscObjectStateIncrease(PetscObject(cpr->weighted)));
    CHECK(PCApply(cpr->cycle, cpr->weighted, cpr->p));
    cpr->pressure.subtract(values(cpr->rest), values(r), values(cpr->p));
    CHECK(PCApply(cpr->ilu, cpr->rest, x));
    cpr->pressure.add_to(values(x), values(cpr->p));
    return 0;
}

static void mark_as_new(Mat a) { CHECK(PetscObjectStateIncrease(PetscObject(a))); }

int main(int argc, char** argv) {
    const auto run = peer::Run::from_arguments(argc, argv);
    const auto& system = run.system;
    peer::Pressure pressure(system, argc, argv);
    CHECK(PetscInitializeNoArguments());
    std::vector<PetscInt> starts(system.starts.begin(), system.starts.end());
    std::vector<PetscInt> columns(system.columns.begin(), system.columns.end());
    const PetscInt rows = system.rows;

    Mat a, scalar;
    CHECK(MatCreate(PETSC_COMM_SELF, &a));
    CHECK(MatSetSizes(a, rows * B, rows * B, PETSC_DETERMINE, PETSC_DETERMINE));
    CHECK(MatSetType(a, MATSEQBAIJ));
    CHECK(MatSeqBAIJSetPreallocationCSR(a, B, starts.data(), columns.data(), system.values.data()));
    CHECK(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows, rows, starts.data(), columns.data(),
                                    pressure.values.data(), &scalar));
    Vec b, x;
    CHECK(VecCreateSeqWithArray(PETSC_COMM_SELF, B, system.b.size(), system.b.data(), &b));
    CHECK(VecDuplicate(b, &x));

    Cpr cpr{pressure, nullptr, nullptr, nullptr, nullptr, nullptr};
    CHECK(VecDuplicate(b, &cpr.rest));
    CHECK(MatCreateVecs(scalar, &cpr.p, &cpr.weighted));
    CHECK(PCCreate(PETSC_COMM_SELF, &cpr.ilu));
    CHECK(PCSetOperators(cpr.ilu, a, a));
    CHECK(PCSetType(cpr.ilu, PCILU));
    CHECK(PCFactorSetShiftType(cpr.ilu, MAT_SHIFT_NONE));
    CHECK(PCSetUp(cpr.ilu));

    KSP solver;
    PC shell;
    CHECK(KSPCreate(PETSC_COMM_SELF, &solver));
    CHECK(KSPSetOperators(solver, a, a));
    CHECK(KSPSetType(solver, KSPBCGS));
    CHECK(KSPSetPCSide(solver, PC_RIGHT));
    CHECK(KSPSetTolerances(solver, run.tolerance, 0, PETSC_DEFAULT, peer::CPR_ITERATIONS));
    CHECK(KSPGetPC(solver, &shell));
    CHECK(PCSetType(shell, PCSHELL));
    CHECK(PCShellSetContext(shell, &cpr));
    CHECK(PCShellSetApply(shell, apply));

    for (const auto& [name, options] : SETTINGS) {
        if (!pressure.wants(name)) continue;
        CHECK(PetscOptionsClear(nullptr));
        CHECK(PetscOptionsInsertString(nullptr, options));
        CHECK(PCCreate(PETSC_COMM_SELF, &cpr.cycle));
        CHECK(PCSetOperators(cpr.cycle, scalar, scalar));
        CHECK(PCSetFromOptions(cpr.cycle));
        const auto newton_step = [&] {
            pressure.update();
            mark_as_new(a);
            mark_as_new(scalar);
            CHECK(PCSetUp(cpr.ilu));
            CHECK(PCSetUp(cpr.cycle));
        };
        // GAMG's second set-up still lays its products out.
        newton_step();
        newton_step();
        peer::Result result{};
        result.factor = run.best(newton_step);
        result.solve = run.best([&] { CHECK(KSPSolve(solver, b, x)); });
        PetscInt iterations;
        CHECK(KSPGetIterationNumber(solver, &iterations));
        result.iterations = iterations;
        result.true_reduction = system.reduction(values(x));
        result.print(name);
        CHECK(PCDestroy(&cpr.cycle));
    }
    CHECK(PetscFinalize());
}
