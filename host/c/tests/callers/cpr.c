/* CPR with the caller's weights, and with a well that the operator has only as a term. */
#include <string.h>

#include "system.h"

#define FAILS(call, status, words) CHECK((call) == ILUFAB_STATUS_##status && strstr(ilufab_message(), words))

static const int32_t starts[] = {0, 2, 5, 7}, columns[] = {0, 1, 0, 1, 2, 1, 2};
static const double values[] = {3, -1, -1, 2, -1, -1, 3}, b[] = {1, 2, 4};

/* A well in cells 0 and 2, whose row and column are -1 there, and whose diagonal entry is 2. */
static int well(void *context, const double *x, double *y) {
    (void)context;
    y[0] = y[2] = -(x[0] + x[2]) / 2;
    return 0;
}

static int32_t half_steps(IlufabSolver *solver) {
    double x[3] = {0};
    IlufabResult result;
    IlufabExtras extras = {.term = well};
    CHECK(!ilufab_factorise(solver, values));
    CHECK(!ilufab_solve(solver, b, x, &extras, &result) && result.converged);
    return result.half_steps;
}

int main(void) {
    IlufabOptions options = ilufab_default_options();
    options.backend = "cpu";
    options.precond = "cpr";
    IlufabSettings *settings;
    IlufabSolver *solver;
    CHECK(!ilufab_settings_new(&options, &settings) && !ilufab_settings_set(settings, "pressure-index", "0"));
    CHECK(!ilufab_analyse_with(settings, 3, 1, starts, columns, NULL, NULL, &solver));
    ilufab_settings_free(settings);
    CHECK(half_steps(solver) > 1);

    const double weights[] = {2, 1, -4}, row[] = {-1, -1}, column[] = {-2, 4}, inverse[] = {0.5};
    const IlufabWells wells = {1, 1, (int32_t[]){0, 2}, (int32_t[]){0, 2}, row, column, inverse};
    CHECK(!ilufab_set_pressure_wells(solver, &wells));
    FAILS(ilufab_factorise(solver, values), PRECONDITIONER_FAILED, "need the weights");
    CHECK(!ilufab_set_pressure_weights(solver, weights) && half_steps(solver) == 1);
    CHECK(!ilufab_rebuild_hierarchy(solver) && half_steps(solver) == 1);
    CHECK(!ilufab_set_pressure_wells(solver, NULL) && !ilufab_set_pressure_weights(solver, NULL));
    CHECK(half_steps(solver) > 1);
    FAILS(ilufab_rebuild_hierarchy(NULL), UNKNOWN_ERROR, "solver is a null");
    ilufab_free(solver);
    return 0;
}
