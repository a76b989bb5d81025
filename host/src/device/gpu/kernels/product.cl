// The product with the matrix, whose values lie as the caller gave them.

#define PRODUCT_PARAMETERS                                                                     \
    global const State *state, global const Slice *slices, uint slice_count,                   \
    global const uint *restrict columns, global const uint *restrict ends,                     \
    global const double *restrict values, global const double *restrict z,                     \
    global double *restrict w, global const double *restrict u, uint rows,                     \
    global double2 *partials

// w = A z. Sums u.w and w.w.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void product(PRODUCT_PARAMETERS) {
    local double2 scratch[GROUP];
    local double parts[GROUP * B];
    uint index = get_global_id(0) / LANES;
    Slice slice = slices[min(index, slice_count - 1)];
    // Lists are padded at the front, so this is where the lane's first block would be.
    uint spread = slice.lanes / slice.items;
    uint first = ends[item_of(slice)] - slice.width * spread + LANE / slice.items;
    if (state->end != RUNNING || index >= slice_count) slice.items = slice.lanes = slice.width = 0;

    double sum[B];
    FOR(i, B) sum[i] = 0;
    for (uint start = 0; start < slice.width; start += PRODUCT_DEPTH) {
        uint column[PRODUCT_DEPTH];
        FOR(k, PRODUCT_DEPTH) column[k] = column_at(slice, columns, start + k);
        FOR(k, PRODUCT_DEPTH) if (column[k] != NONE) {
            double block[BB];
            load_block(values, first + (start + k) * spread, block);
            FOR(j, B) {
                double x = z[AT(rows, column[k], j)];
                FOR(i, B) sum[i] += block[i * B + j] * x;
            }
        }
    }
    join_parts(slice, sum, parts);

    double2 dots = 0;
    if (LANE < slice.items) FOR(i, B) {
        size_t at = AT(rows, slice.first + LANE, i);
        w[at] = sum[i];
        dots += sum[i] * (double2)(u[at], sum[i]);
    }
    write_sum(dots, scratch, partials);
}
