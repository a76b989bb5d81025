// BiCGStab's vector work and decisions, step for step those of bicgstab.rs.

// p = r + beta (p - omega v)
kernel void redirect(global const State *state, global const double *r, global const double *v,
                     global double *p, ulong length) {
    if (state->end != RUNNING) return;
    double beta = state->beta, omega = state->omega;
    EACH(i, length) p[i] = r[i] + beta * (p[i] - omega * v[i]);
}

// x = 0 and r = p = r0. Sums r0.r0.
kernel void start(global const double *r0, global double *x, global double *r, global double *p,
                  ulong length, global double2 *partials) {
    local double2 scratch[GROUP];
    double2 dots = 0;
    EACH(i, length) {
        double given = r[i] = p[i] = r0[i];
        x[i] = 0;
        dots += given * given;
    }
    write_sum(dots, scratch, partials);
}

// x += step z and r -= step w, where w = A z. Sums r.r and, in a second half step, r0.r.
kernel void advance(global const State *state, uint second, global const double *z,
                    global const double *w, global const double *r0, global double *x,
                    global double *r, ulong length, global double2 *partials) {
    local double2 scratch[GROUP];
    double step = second ? state->omega : state->alpha;
    double2 dots = 0;
    if (state->end == RUNNING) EACH(i, length) {
        double residual = r[i] - step * w[i], shadow = second ? r0[i] : 0;
        x[i] += step * z[i];
        r[i] = residual;
        dots += residual * (double2)(residual, shadow);
    }
    write_sum(dots, scratch, partials);
}

// A step length, which later steps divide by in turn.
double quotient(global State *state, double numerator, double denominator) {
    double result = numerator / denominator;
    if (!isfinite(numerator) || !isfinite(denominator)) state->end = NOT_FINITE;
    else if (!isnormal(result)) state->end = BREAKDOWN;
    return result;
}

// Counts a half step, and ends the run or prepares the next direction.
void judge(global State *state, uint second, double r_r, double rho) {
    double norm = sqrt(r_r);
    if (!isfinite(norm)) {
        state->end = NOT_FINITE;
        return;
    }
    state->norms[second] = norm;
    state->half_steps++;
    if (norm <= state->goal) state->end = REACHED;
    else if (state->half_steps >= state->half_step_limit) state->end = LIMIT;
    else if (second) {
        if (fabs(rho) <= DBL_EPSILON * state->first_norm * norm) state->end = BREAKDOWN;
        state->beta = (rho / state->rho) * (state->alpha / state->omega);
        state->rho = rho;
    }
}

// One work-group adds up the partial sums, which the kernel `after` has left, and acts on them.
kernel void decide(global State *state, uint second, uint after, global const double2 *partials,
                   uint count) {
    local double2 scratch[GROUP];
    double2 dots = 0;
    _Pragma("unroll 8") for (uint i = get_local_id(0); i < count; i += GROUP) dots += partials[i];
    dots = group_sum(dots, scratch);
    if (get_local_id(0) != 0 || state->end != RUNNING) return;
    if (after == START) state->first_norm = sqrt(state->rho = dots.x);
    else if (after == ADVANCE) judge(state, second, dots.x, dots.y);
    else if (second) state->omega = quotient(state, dots.x, dots.y);
    else state->alpha = quotient(state, state->rho, dots.x);
}
