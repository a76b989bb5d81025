// The wells' part of a product, w -= C^T D^-1 B z, for cells of B unknowns and wells of E equations.

// solved = D^-1 B z, with a work-group for each well.
kernel void solve_wells(global const State *state, global const uint *starts,
                        global const uint *cells, global const double *b,
                        global const double *d_inverse, global const double *z, uint rows,
                        global double *solved) {
    local double parts[GROUP];
    uint well = get_group_id(0), item = get_local_id(0);
    uint equation = item % E, strands = GROUP / E;
    double sum = 0;
    if (state->end == RUNNING && item < strands * E)
        for (size_t k = starts[well] + item / E; k < starts[well + 1]; k += strands)
            for (uint j = 0; j < B; j++)
                sum += b[(k * E + equation) * B + j] * z[(size_t)j * rows + cells[k]];
    parts[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < E)
        for (uint strand = 1; strand < strands; strand++) parts[item] += parts[strand * E + item];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < E) {
        size_t at = (size_t)well * E + item;
        sum = 0;
        for (uint j = 0; j < E; j++) sum += d_inverse[at * E + j] * parts[j];
        solved[at] = sum;
    }
}

// w -= C^T solved. A row collects its own perforations, so two wells in one cell cannot race.
// Sums u.w and w.w anew: correcting the product's sums could cancel all their digits.
kernel void subtract_wells(global const State *state, global const uint *row_starts,
                           global const uint2 *perforations, global const double *c,
                           global const double *solved, global double *w, global const double *u,
                           uint rows, global double2 *partials) {
    local double2 scratch[GROUP];
    double2 dots = 0;
    if (state->end == RUNNING)
        for (size_t row = get_global_id(0); row < rows; row += get_global_size(0)) {
            uint first = row_starts[row], last = row_starts[row + 1];
            for (uint j = 0; j < B; j++) {
                size_t at = (size_t)j * rows + row;
                double value = w[at];
                for (uint entry = first; entry < last; entry++) {
                    size_t k = perforations[entry].x, well = perforations[entry].y;
                    for (uint i = 0; i < E; i++) value -= c[(k * E + i) * B + j] * solved[well * E + i];
                }
                if (first < last) w[at] = value;
                dots += value * (double2)(u[at], value);
            }
        }
    write_sum(dots, scratch, partials);
}
