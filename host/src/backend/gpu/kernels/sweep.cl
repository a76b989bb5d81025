// The sweeps and the product. One lane has one block row, and holds DEPTH blocks of it at a time.
// Rows are padded at the front, and end with the operands that are ready last.

// Fetches those operands that are still missing, and tells whether any still is.
INLINE bool poll_operands(double x[DEPTH][B], const uint column[DEPTH], global const double *out,
                          uint rows) {
    uint highest = 0;
    FOR(k, DEPTH) FOR(i, B) if (is_pending(x[k][i])) x[k][i] = peek(out + AT(rows, column[k], i));
    FOR(k, DEPTH) FOR(i, B) highest = max(highest, high_word(x[k][i]));
    return highest == NONE;
}

// out_i = P_i in_i - sum of blocks_ij out_j, where P is the inverse pivot, or without `pivots` the
// identity. `out` must be pending. The sweep makes `spent` pending for the next one.
kernel void sweep(global State *state, global const Slice *slices, global const uint *gates,
                  uint first_slice, uint slice_count, global const uint *columns,
                  global const FACTOR *blocks, global const double *pivots, uint pivot_stride,
                  global const double *in, global double *out, global double *spent, uint rows) {
    local uint ticket;
    bool ended = state->end != RUNNING;
    uint index = draw_slice(state, &ticket);
    if (ended || index >= slice_count) return;
    Slice slice = slices[first_slice + index];
    uint row = slice.first + lane_of(slice);

    double given[B], sum[B];
    FOR(i, B) sum[i] = given[i] = in[AT(rows, row, i)];
    if (pivots) FOR(i, B) {
        sum[i] = 0;
        FOR(j, B) sum[i] += pivots[AT(pivot_stride, row, i * B + j)] * given[j];
    }

    int width = slice.width;
    for (int start = width - (width + DEPTH - 1) / DEPTH * DEPTH; start < width; start += DEPTH) {
        // Everything that does not depend on other rows is loaded, and widened, before the wait.
        uint column[DEPTH], gate = gates[slice.gate + start + DEPTH - 1];
        double block[DEPTH][BB], x[DEPTH][B];
        FOR(k, DEPTH) column[k] = start + k < 0 ? NONE : columns[entry_at(slice, start + k)];
        FOR(k, DEPTH) FOR(e, BB)
            block[k][e] = start + k < 0 ? 0 : blocks[value_at(slice, start + k, e)];
        FOR(k, DEPTH) FOR(i, B) x[k][i] = column[k] == NONE ? 0 : PENDING;

        uint polls = 0;
        if (any_lane(poll_operands(x, column, out, rows))) {
            pass_gate(gate, out, state);
            while (keep_waiting(poll_operands(x, column, out, rows), &polls, state)) {}
        }
        FOR(k, DEPTH) FOR(i, B) FOR(j, B) sum[i] -= block[k][i * B + j] * x[k][j];
    }
    if (!owns_item(slice)) return;
    FOR(i, B) publish(out + AT(rows, row, i), sum[i]);
    if (spent) FOR(i, B) spent[AT(rows, row, i)] = PENDING;
}

// w = A z. Sums u.w and w.w.
kernel void product(global const State *state, global const Slice *slices, uint slice_count,
                    global const uint *restrict columns, global const double *restrict blocks,
                    global const double *restrict z, global double *restrict w,
                    global const double *restrict u, uint rows, global double2 *partials) {
    local double2 scratch[GROUP];
    double2 dots = 0;
    uint index = get_global_id(0) / LANES;
    if (state->end == RUNNING && index < slice_count) {
        Slice slice = slices[index];
        double sum[B];
        FOR(i, B) sum[i] = 0;
        for (uint start = 0; start < slice.width; start += PRODUCT_DEPTH) {
            // No branch lies between the loads, so that they are all in flight at once.
            uint column[PRODUCT_DEPTH];
            FOR(k, PRODUCT_DEPTH) column[k] = start + k < slice.width ? columns[entry_at(slice, start + k)] : NONE;
            FOR(k, PRODUCT_DEPTH) FOR(j, B) {
                double x = column[k] == NONE ? 0 : z[AT(rows, column[k], j)];
                FOR(i, B) sum[i] += blocks[value_at(slice, min(start + k, slice.width - 1), i * B + j)] * x;
            }
        }
        if (owns_item(slice)) FOR(i, B) {
            size_t at = AT(rows, slice.first + lane_of(slice), i);
            w[at] = sum[i];
            dots += sum[i] * (double2)(u[at], sum[i]);
        }
    }
    write_sum(dots, scratch, partials);
}
