// The true residual, in twice the precision. It shares no arithmetic with the product.

// Adds `a b` to a sum and to what rounding has taken from it, as `WideSum` does on the host.
INLINE double2 add_product(double2 sum, double a, double b) {
    // Written as `a * b`, a compiler could fuse it into the additions.
    double product = fma(a, b, 0.0);
    double high = sum.x + product, taken = high - sum.x;
    double lost = (sum.x - (high - taken)) + (product - taken);
    return (double2)(high, sum.y + (lost + fma(a, b, -product)));
}

// w = u - A z, with one lane for a row. Sums w.w.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void residual(PRODUCT_PARAMETERS) {
    local double2 scratch[GROUP];
    uint index = get_global_id(0) / LANES;
    Slice slice = slices[min(index, slice_count - 1)];
    double2 squares = 0;
    if (index < slice_count && LANE < slice.items) {
        uint row = slice.first + LANE, places = slice.width * (slice.lanes / slice.items);
        double2 sum[B];
        FOR(i, B) sum[i] = (double2)(u[AT(rows, row, i)], 0);
        for (uint place = 0; place < places; place++) {
            uint column = columns[slice.entry + place * slice.items + LANE];
            if (column == NONE) continue;
            double block[BB];
            load_block(values, ends[row] - (places - place), block);
            FOR(j, B) {
                double x = z[AT(rows, column, j)];
                FOR(i, B) sum[i] = add_product(sum[i], block[i * B + j], -x);
            }
        }
        FOR(i, B) {
            double left = w[AT(rows, row, i)] = sum[i].x + sum[i].y;
            squares += left * left;
        }
    }
    write_sum(squares, scratch, partials);
}
