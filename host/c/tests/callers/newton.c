/* newton BACKEND SYSTEM...: solves systems of one pattern with one analysis. */
#include <string.h>

#include "system.h"

int main(int argc, char **argv) {
    IlufabOptions options = ilufab_default_options();
    options.backend = argv[1];
    IlufabSolver *solver;
    System first = read_system(argv[2]);
    CHECK(!ilufab_analyse(&options, first.rows, first.side, first.starts, first.columns, &solver));
    free_system(first);

    for (int step = 2; step < argc; step++) {
        System s = read_system(argv[step]), copy = read_system(argv[step]);
        double *x = calloc(s.length, sizeof *x);
        IlufabResult result;
        CHECK(!ilufab_factorise(solver, s.values));
        CHECK(!ilufab_solve(solver, s.b, x, NULL, &result));
        CHECK(result.converged && result.iterations > 0 && result.elapsed > 0);
        CHECK(result.conv_rate > result.reduction && result.conv_rate < 1);
        CHECK((result.cycles > 0) == !strcmp(argv[1], "sim"));
        double ratio = squared_reduction(s, x) / (result.reduction * result.reduction);
        CHECK(result.reduction <= options.tol && ratio > 0.99 && ratio < 1.01);
        CHECK(!memcmp(s.values, copy.values, 8 * s.value_count) && !memcmp(s.b, copy.b, 8 * s.length));
        printf("%d iterations, reduction %.1e\n", result.iterations, result.reduction);
        free(x);
        free_system(s);
        free_system(copy);
    }
    ilufab_free(solver);
    return 0;
}
