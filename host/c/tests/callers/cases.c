/* Wells, callbacks, and each kind of bad argument. The arrays are const, so a write would crash. */
#include <math.h>
#include <string.h>

#include "system.h"

#define FAILS(call, status, words) CHECK((call) == ILUFAB_STATUS_##status && strstr(ilufab_message(), words))
#define INDICES(...) ((const int32_t[]){__VA_ARGS__})
#define NEAR(x, first, second) (fabs((x)[0] - (first)) < 1e-12 && fabs((x)[1] - (second)) < 1e-12)

static const int32_t starts[] = {0, 1, 2}, columns[] = {0, 1};
static const double four[] = {4, 4}, singular[] = {4, 0}, b[] = {1.5, 5.5};
static const int32_t well_starts[] = {0, 2, 4}, cells[] = {0, 1, 0, 1};
static const double well_b[] = {1, 2, 1, 2}, well_c[] = {1, 1, 1, 1}, quarters[] = {0.25, 0.25};
static const IlufabWells wells = {2, 1, well_starts, cells, well_b, well_c, quarters};

static IlufabOptions on_cpu(void) {
    IlufabOptions options = ilufab_default_options();
    options.backend = "cpu";
    return options;
}

static void bad_analyses(void) {
    IlufabOptions options = on_cpu();
    IlufabSolver *s = (IlufabSolver *)&options;
    FAILS(ilufab_analyse(&options, 2, 1, NULL, columns, &s), ANALYSIS_FAILED, "row_starts is a null");
    CHECK(s == NULL);
    FAILS(ilufab_analyse(&options, 2, 1, starts, NULL, &s), ANALYSIS_FAILED, "columns is a null");
    FAILS(ilufab_analyse(&options, 2, 1, starts, columns, NULL), ANALYSIS_FAILED, "solver is a null");
    FAILS(ilufab_analyse(&options, -2, 1, starts, columns, &s), ANALYSIS_FAILED, "block_rows");
    FAILS(ilufab_analyse(&options, 0, 1, starts, columns, &s), ANALYSIS_FAILED, "no rows");
    FAILS(ilufab_analyse(&options, 2, 9, starts, columns, &s), ANALYSIS_FAILED, "block size 9");
    FAILS(ilufab_analyse(&options, 2, 1, INDICES(1, 2, 3), columns, &s), ANALYSIS_FAILED, "begin at 0");
    FAILS(ilufab_analyse(&options, 2, 1, starts, INDICES(0, -1), &s), ANALYSIS_FAILED, "columns[1]");
    FAILS(ilufab_analyse(&options, 2, 1, starts, INDICES(0, 2), &s), ANALYSIS_FAILED, "outside");
    FAILS(ilufab_analyse(&options, 2, 1, INDICES(0, 2, 2), INDICES(1, 0), &s), ANALYSIS_FAILED, "rising");
    options.xclbin = "absent.xclbin";
    FAILS(ilufab_analyse(&options, 2, 1, starts, columns, &s), ANALYSIS_FAILED, "only the fpga");
    options.backend = "fpga";
    FAILS(ilufab_analyse(&options, 2, 1, starts, columns, &s), ANALYSIS_FAILED, "absent.xclbin");
    options.precond = "ilu7";
    FAILS(ilufab_analyse(&options, 2, 1, starts, columns, &s), ANALYSIS_FAILED, "`ilu7` is not one of ilu0");
    ilufab_free(s);
}

static void bad_calls(IlufabSolver *s) {
    double x[2] = {0};
    IlufabResult result = {.converged = true};
    FAILS(ilufab_solve(NULL, b, x, NULL, &result), UNKNOWN_ERROR, "solver is a null");
    CHECK(!result.converged);
    FAILS(ilufab_solve(s, b, x, NULL, &result), UNKNOWN_ERROR, "factorised");
    FAILS(ilufab_factorise(s, NULL), PRECONDITIONER_FAILED, "values is a null");
    CHECK(!ilufab_factorise(s, four) && !*ilufab_message());
    FAILS(ilufab_factorise(s, singular), PRECONDITIONER_FAILED, "row 2");
    FAILS(ilufab_apply(s, b, x), UNKNOWN_ERROR, "factorised");
    CHECK(!ilufab_factorise(s, four));
    FAILS(ilufab_solve(s, NULL, x, NULL, &result), UNKNOWN_ERROR, "b is a null");
    FAILS(ilufab_solve(s, b, NULL, NULL, &result), UNKNOWN_ERROR, "x is a null");
    FAILS(ilufab_solve(s, b, x, NULL, NULL), UNKNOWN_ERROR, "result is a null");
    FAILS(ilufab_solve(s, (double[]){1, NAN}, x, NULL, &result), UNKNOWN_ERROR, "NaN at row 2");
    FAILS(ilufab_set_goal(s, -1, 10), UNKNOWN_ERROR, "tolerance");

    IlufabExtras extras = {.wells = wells};
    extras.wells.cells = INDICES(0, 1, 0, 2);
    FAILS(ilufab_product(s, b, x, &extras), UNKNOWN_ERROR, "well 2 perforates block row 3");
    extras.wells.c = NULL;
    FAILS(ilufab_product(s, b, x, &extras), UNKNOWN_ERROR, "wells.c is a null");
    extras.wells.starts = INDICES(0, 3, 2);
    FAILS(ilufab_product(s, b, x, &extras), UNKNOWN_ERROR, "wells.starts");
}

static int scale(void *factor, const double *x, double *y) {
    for (int i = 0; i < 2; i++) y[i] += *(double *)factor * x[i];
    return 0;
}

static int reenter(void *solver, const double *x, double *y) {
    FAILS(ilufab_apply(solver, x, y), UNKNOWN_ERROR, "in another call");
    return 7;
}

static int cancel(void *seen, double iterations, double reduction) {
    *(double *)seen = iterations;
    return reduction > 0;
}

static void wells_and_callbacks(IlufabSolver *s) {
    double x[2] = {0}, number = -1;
    IlufabResult result;
    IlufabExtras extras = {.wells = wells, .context = &number};
    CHECK(!ilufab_solve(s, b, x, &extras, &result) && result.converged && NEAR(x, 1, 2));
    CHECK(!ilufab_product(s, x, x, &extras) && NEAR(x, 1.5, 5.5));
    CHECK(!ilufab_apply(s, x, x) && NEAR(x, 1.5 / 4, 5.5 / 4));

    extras.term = scale;
    CHECK(!ilufab_solve(s, (double[]){0.5, 3.5}, x, &extras, &result) && result.converged && NEAR(x, 1, 2));

    extras = (IlufabExtras){.wells = wells, .progress = cancel, .context = &number};
    x[0] = x[1] = 0;
    CHECK(!ilufab_solve(s, b, x, &extras, &result) && !result.converged && strstr(ilufab_message(), "cancelled"));
    CHECK(number == 0.5 && result.half_steps == 1 && result.iterations == 1);

    extras = (IlufabExtras){.term = reenter, .context = s};
    FAILS(ilufab_solve(s, b, x, &extras, &result), UNKNOWN_ERROR, "returned 7");

    CHECK(!ilufab_set_goal(s, 1e-6, 0));
    CHECK(!ilufab_solve(s, b, x, NULL, &result) && !result.converged && strstr(ilufab_message(), "limit"));
}

int main(void) {
    IlufabOptions options = on_cpu();
    IlufabSolver *solver;
    bad_analyses();
    CHECK(!ilufab_analyse(&options, 2, 1, starts, columns, &solver));
    bad_calls(solver);
    wells_and_callbacks(solver);
    ilufab_free(solver);
    return 0;
}
