// The vector work of any method. A launch takes up to four other vectors, and the rest are null.
//
// A vector holds the rows in the order of order.rs, component by component. A dot product leaves one
// partial sum for each work-group, which the next kernel adds up: no order of additions depends on timing.

#define EACH(i, length) for (size_t i = get_global_id(0); i < length; i += get_global_size(0))
#define OR_ZERO(vector, i) (vector ? vector[i] : 0)

// Brings a vector from the caller's order into the device's, or with `back` returns it.
kernel void reorder(global const uint *old_of_new, global const double *from, global double *to,
                    uint rows, uint block_size, uint back) {
    EACH(row, rows) for (uint i = 0; i < block_size; i++) {
        size_t theirs = (size_t)old_of_new[row] * block_size + i, ours = (size_t)i * rows + row;
        to[back ? theirs : ours] = from[back ? ours : theirs];
    }
}

// Finds the `Fingerprint` of fingerprint.rs. Sums of integers are the same in any order.
kernel void inspect(global State *state, global const double *values, ulong length) {
    local uint sums[2];
    uint item = get_local_id(0), low = 0, high = 0;
    if (item < 2) sums[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong mixers[3] = {MIXERS};
    bool finite = true;
    _Pragma("unroll 4") EACH(i, length) {
        finite &= isfinite(values[i]) != 0;
        ulong mixed = as_ulong(values[i]) ^ i * mixers[0];
        mixed = (mixed ^ mixed >> 30) * mixers[1];
        mixed = (mixed ^ mixed >> 27) * mixers[2];
        mixed ^= mixed >> 31;
        low += mixed;
        high += mixed >> 32;
    }
    if (!finite) atomic_min(&state->bad_rows[OVERFLOWED], 0);
    atomic_add(&sums[0], low);
    atomic_add(&sums[1], high);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 2) atomic_add(&state->sums[item], sums[item]);
}

// y = keep y + factors . (a, b, c, d). If `keep` is 0, y is not read.
kernel void combine(global double *y, double keep, double4 factors, global const double *a,
                    global const double *b, global const double *c, global const double *d,
                    ulong length) {
    EACH(i, length)
        y[i] = (keep == 0 ? 0 : keep * y[i]) + factors.x * OR_ZERO(a, i) + factors.y * OR_ZERO(b, i)
               + factors.z * OR_ZERO(c, i) + factors.w * OR_ZERO(d, i);
}

// Sums x.a and x.b into row `pair` of `partials`, and x.c and x.d into the next.
kernel void dots(global const double *x, global const double *a, global const double *b,
                 global const double *c, global const double *d, ulong length,
                 global double2 *partials, uint pair) {
    local double2 scratch[2][GROUP];
    double4 sums = 0;
    EACH(i, length)
        sums += x[i] * (double4)(OR_ZERO(a, i), OR_ZERO(b, i), OR_ZERO(c, i), OR_ZERO(d, i));
    write_sum(sums.lo, scratch[0], partials + pair * get_num_groups(0));
    write_sum(sums.hi, scratch[1], partials + (pair + 1) * get_num_groups(0));
}

// Each work-group adds up one row of `count` partial sums.
kernel void totals(global const double2 *partials, uint count, global double2 *sums) {
    local double2 scratch[GROUP];
    double2 sum = 0;
    for (uint i = get_local_id(0); i < count; i += GROUP) sum += partials[get_group_id(0) * count + i];
    write_sum(sum, scratch, sums);
}
