/* Options by name, a second matrix, and new values under kept factors. */
#include <math.h>
#include <string.h>

#include "system.h"

#define FAILS(call, status, words) CHECK((call) == ILUFAB_STATUS_##status && strstr(ilufab_message(), words))
#define NEAR(x, first, second) (fabs((x)[0] - (first)) < 1e-12 && fabs((x)[1] - (second)) < 1e-12)

static const int32_t starts[] = {0, 2, 4}, columns[] = {0, 1, 0, 1}, diagonal[] = {0, 1, 2};
static const double b[] = {6, 7};

static void solves_to(IlufabSolver *solver, double first, double second) {
    double x[2] = {0};
    IlufabResult result;
    CHECK(!ilufab_solve(solver, b, x, NULL, &result) && result.converged && NEAR(x, first, second));
    CHECK(result.iterations == 2 && result.half_steps == 4);
    CHECK(!ilufab_apply(solver, b, x) && NEAR(x, 6, 3.5));
}

int main(void) {
    IlufabOptions options = ilufab_default_options();
    options.backend = "cpu";
    IlufabSettings *settings;
    FAILS(ilufab_settings_new(&options, NULL), UNKNOWN_ERROR, "settings is a null");
    CHECK(!ilufab_settings_new(&options, &settings));
    FAILS(ilufab_settings_set(settings, "solver", "gmres"), UNKNOWN_ERROR, "max-iter, method, ");
    FAILS(ilufab_settings_set(settings, "method", "cg"), UNKNOWN_ERROR, "bicgstab, gmres");
    FAILS(ilufab_settings_set(settings, "method", NULL), UNKNOWN_ERROR, "value is a null");
    CHECK(!ilufab_settings_set(settings, "method", "gmres") && !ilufab_settings_set(settings, "max-iter", "5"));

    IlufabSolver *solver;
    FAILS(ilufab_analyse_with(settings, 2, 1, starts, columns, diagonal, NULL, &solver), ANALYSIS_FAILED,
          "preconditioner, columns is a null");
    CHECK(!ilufab_analyse_with(settings, 2, 1, starts, columns, diagonal, diagonal, &solver));
    ilufab_settings_free(settings);
    double tol;
    int32_t max_iter;
    CHECK(!ilufab_get_goal(solver, &tol, &max_iter) && tol == options.tol && max_iter == 5);

    double values[] = {4, 1, 1, 3}, later[] = {8, 2, 2, 6};
    FAILS(ilufab_update_operator(solver, values), UNKNOWN_ERROR, "factorised");
    FAILS(ilufab_factorise(solver, values), PRECONDITIONER_FAILED, "pass its values too");
    CHECK(!ilufab_factorise_with(solver, values, (double[]){1, 2}));
    solves_to(solver, 1, 2);
    FAILS(ilufab_update_operator(solver, (double[]){1, 1, NAN, 1}), UNKNOWN_ERROR, "NaN at row 2");
    CHECK(!ilufab_update_operator(solver, later));
    solves_to(solver, 0.5, 1);
    for (int at = 0; at < 4; at++) later[at] /= 4;
    solves_to(solver, 2, 4);
    ilufab_free(solver);
    return 0;
}
