// PETSc's BAIJ ILU(0) and BiCGStab, preconditioned from the right so that it tests the residual
// that the other solvers test.
#include <petscksp.h>

#include "system.hpp"

#define CHECK(call) PetscCallAbort(PETSC_COMM_SELF, call)

using peer::B;

static Mat matrix(const peer::System& system) {
    Mat a;
    CHECK(MatCreate(PETSC_COMM_SELF, &a));
    CHECK(MatSetSizes(a, system.rows * B, system.rows * B, PETSC_DETERMINE, PETSC_DETERMINE));
    CHECK(MatSetType(a, MATSEQBAIJ));
    std::vector<PetscInt> lengths(system.rows);
    for (int row = 0; row < system.rows; ++row)
        lengths[row] = system.starts[row + 1] - system.starts[row];
    CHECK(MatSeqBAIJSetPreallocation(a, B, 0, lengths.data()));
    for (PetscInt row = 0; row < system.rows; ++row)
        for (size_t k = system.starts[row]; k < size_t(system.starts[row + 1]); ++k)
            CHECK(MatSetValuesBlocked(a, 1, &row, 1, &system.columns[k], &system.values[k * B * B],
                                      INSERT_VALUES));
    CHECK(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    CHECK(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    return a;
}

int main(int argc, char** argv) {
    const auto run = peer::Run::from_arguments(argc, argv);
    const auto& system = run.system;
    CHECK(PetscInitializeNoArguments());
    Mat a = matrix(system);
    Vec b, x;
    CHECK(VecCreateSeqWithArray(PETSC_COMM_SELF, B, system.b.size(), system.b.data(), &b));
    CHECK(VecDuplicate(b, &x));

    KSP solver;
    PC ilu;
    CHECK(KSPCreate(PETSC_COMM_SELF, &solver));
    CHECK(KSPSetOperators(solver, a, a));
    CHECK(KSPSetType(solver, KSPBCGS));
    CHECK(KSPSetPCSide(solver, PC_RIGHT));
    CHECK(KSPSetTolerances(solver, run.tolerance, 0, PETSC_DEFAULT, peer::MAX_ITERATIONS));
    CHECK(KSPGetPC(solver, &ilu));
    CHECK(PCSetType(ilu, PCILU));
    // The default shift reacts to small pivots and would give another preconditioner.
    CHECK(PCFactorSetShiftType(ilu, MAT_SHIFT_NONE));
    CHECK(KSPSetUp(solver));

    peer::Result result{};
    // Marking the values as new repeats the numeric factorisation alone.
    result.factor = run.best([&] {
        PetscScalar* values;
        CHECK(MatSeqBAIJGetArray(a, &values));
        CHECK(MatSeqBAIJRestoreArray(a, &values));
        CHECK(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
        CHECK(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
        CHECK(PCSetUp(ilu));
    });
    result.apply = run.best([&] { CHECK(PCApply(ilu, b, x)); });
    result.product = run.best([&] { CHECK(MatMult(a, b, x)); });
    result.solve = run.best([&] { CHECK(KSPSolve(solver, b, x)); });

    PetscInt iterations;
    const PetscScalar* solution;
    CHECK(KSPGetIterationNumber(solver, &iterations));
    CHECK(VecGetArrayRead(x, &solution));
    result.iterations = iterations;
    result.true_reduction = system.reduction(solution);
    result.print("PETSc");
    CHECK(PetscFinalize());
}
