/* fork BACKEND SYSTEM: a child solves with its parent's solver, and prints how that ended. */
#define _POSIX_C_SOURCE 200809L
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

static IlufabStatus step(IlufabSolver *solver, System s, double *x) {
    IlufabResult result;
    IlufabStatus status = ilufab_factorise(solver, s.values);
    return status ? status : ilufab_solve(solver, s.b, x, NULL, &result);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    IlufabOptions options = ilufab_default_options();
    options.backend = argv[1];
    options.threads = 3;
    options.max_iter = 1;
    System s = read_system(argv[2]);
    double *x = calloc(s.length, sizeof *x), *again = calloc(s.length, sizeof *x);
    IlufabSolver *solver;
    CHECK(!ilufab_analyse(&options, s.rows, s.side, s.starts, s.columns, &solver));
    CHECK(!step(solver, s, x));

    pid_t child = fork();
    if (child == 0) {
        /* A hang becomes a failure. */
        alarm(120);
        if (step(solver, s, again)) puts(ilufab_message());
        else puts(memcmp(x, again, s.length * sizeof *x) ? "other bits" : "the same bits");
        ilufab_free(solver);
        if (ilufab_analyse(&options, s.rows, s.side, s.starts, s.columns, &solver)) puts(ilufab_message());
        fflush(stdout);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(!step(solver, s, again) && !memcmp(x, again, s.length * sizeof *x));
    ilufab_free(solver);
    return 0;
}
