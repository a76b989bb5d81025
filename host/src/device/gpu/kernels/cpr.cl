// Between the cells and their pressure, as in method/cpr. Each item takes one cell.
//
// The weights, the pressure's columns and the work vector keep the caller's order of the cells.

// The wells' `links`, of which `well_links` holds the rows and then the columns.
#define WELL_PARAMETERS \
    uint links, global const uint *well_links, global const double *well_columns
#define WELL_LINKS(link, cell) \
    for (uint link = search(well_links, 0, links, cell); link < links && well_links[link] == cell; link++)

// The weights, and the pressure's column of each block. `given` may be null.
kernel void weigh(global const uint *indices, Sparse cells, Sparse by_column,
                  global const double *values, uint index, global const double *given,
                  global double *weights, global double *columns) {
    uint cell = get_global_id(0);
    if (cell >= cells.rows) return;
    global const double *diagonal = values + (size_t)find(indices, cells, cell, cell) * BB;
    double own[BB], sum[BB], inverse[BB], found[B];
    FOR(e, BB) own[e] = diagonal[e], sum[e] = 0;
    if (given) {
        FOR(i, B) found[i] = given[(size_t)cell * B + i];
    } else {
        ENTRIES(at, by_column, cell) FOR(e, BB) sum[e] += values[(size_t)COLUMN(by_column, at) * BB + e];
        FOR(e, BB) if (e % B == index) sum[e] = own[e];
        bool inverted = invert(sum, inverse) || invert(own, inverse);
        FOR(i, B) found[i] = i == index ? 1 : 0;
        FOR(e, BB) if (inverted && e / B == index) found[e % B] = inverse[e];
    }
    double largest = DBL_MIN, pivot = 0;
    FOR(i, B) {
        largest = fmax(largest, fabs(found[i]));
        pivot += found[i] * diagonal[i * B + index];
    }
    FOR(i, B) weights[(size_t)cell * B + i] = found[i] * ((pivot < 0 ? -1 : 1) / largest);
    ENTRIES(at, cells, cell) FOR(i, B) columns[(size_t)at * B + i] = values[(size_t)at * BB + i * B + index];
}

INLINE double weighted(global const double *weights, uint cell, global const double *columns, uint at) {
    double sum = 0;
    FOR(i, B) sum += weights[(size_t)cell * B + i] * columns[(size_t)at * B + i];
    return sum;
}

// The pressure matrix `a`, whose pattern is in `levels`. `well_columns` may be null.
kernel void assemble(global const uint *indices, Sparse cells, global const double *weights,
                     global const double *columns, WELL_PARAMETERS, global const double *well_scalars,
                     global const uint *levels, global double *pool, Sparse a) {
    uint cell = get_global_id(0);
    if (cell >= cells.rows) return;
    for (uint at = levels[a.starts + cell]; at < levels[a.starts + cell + 1]; at++) VALUE(a, at) = 0;
    ENTRIES(at, cells, cell)
        VALUE(a, find(levels, a, cell, COLUMN(cells, at))) = weighted(weights, cell, columns, at);
    WELL_LINKS(link, cell)
        VALUE(a, find(levels, a, cell, well_links[links + link])) +=
            well_scalars[link] + (well_columns ? weighted(weights, cell, well_columns, link) : 0);
}

// The cycle's right-hand side W r.
kernel void to_pressure(global const State *state, global const uint *old_of_new, uint rows,
                        global const double *weights, global const double *r, global double *work) {
    uint row = get_global_id(0);
    if (row >= rows || state->end != RUNNING) return;
    size_t cell = old_of_new[row];
    double sum = 0;
    FOR(i, B) sum += weights[cell * B + i] * r[AT(rows, row, i)];
    work[cell] = sum;
}

// rest = r - A x1, where the pressure begins at `answer` in the work vector.
kernel void subtract_pressure(global const State *state, global const uint *old_of_new,
                              global const uint *restrict indices, Sparse cells,
                              global const double *restrict columns, WELL_PARAMETERS,
                              global const double *restrict work, uint answer,
                              global const double *restrict r, global double *restrict rest) {
    uint row = get_global_id(0);
    if (row >= cells.rows || state->end != RUNNING) return;
    uint cell = old_of_new[row];
    double sum[B];
    FOR(i, B) sum[i] = r[AT(cells.rows, row, i)];
    ENTRIES(at, cells, cell) {
        double pressure = work[answer + COLUMN(cells, at)];
        FOR(i, B) sum[i] -= columns[(size_t)at * B + i] * pressure;
    }
    if (well_columns) WELL_LINKS(link, cell)
        FOR(i, B) sum[i] -= well_columns[(size_t)link * B + i] * work[answer + well_links[links + link]];
    FOR(i, B) rest[AT(cells.rows, row, i)] = sum[i];
}

// z += x1, or without `keep` z = x1.
kernel void add_pressure(global const State *state, global const uint *old_of_new, uint rows,
                         uint index, global const double *work, uint answer, uint keep,
                         global double *z) {
    uint row = get_global_id(0);
    if (row >= rows || state->end != RUNNING) return;
    if (!keep) FOR(i, B) z[AT(rows, row, i)] = 0;
    z[AT(rows, row, index)] += work[answer + old_of_new[row]];
}
