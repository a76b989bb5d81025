// A hierarchy's values and its cycle, as in method/multigrid.
//
// All patterns lie in one array of `indices`, and all values in the `pool`. A kernel over a matrix
// gives each row `lanes` neighbouring items.

// Where a matrix's parts begin. `Sparse` in indices.rs mirrors it.
typedef struct {
    uint rows, lanes, starts, columns, values;
} Sparse;

#define START(matrix, row) indices[matrix.starts + (row)]
#define COLUMN(matrix, at) indices[matrix.columns + (at)]
#define VALUE(matrix, at) pool[matrix.values + (at)]
#define ENTRIES(at, matrix, row) \
    for (uint at = START(matrix, row), at##_end = START(matrix, row + 1); at < at##_end; at++)

// This item's row, and its share of that row's entries.
#define OWN_ROW(matrix) ((uint)(get_global_id(0) / matrix.lanes))
#define OWN_ENTRIES(at, matrix, row)                                           \
    if (row < matrix.rows)                                                     \
        for (uint at = START(matrix, row) + get_local_id(0) % matrix.lanes,    \
                  at##_end = START(matrix, row + 1);                           \
             at < at##_end; at += matrix.lanes)

// The first place from `low` to `high` that holds `wanted` or more.
INLINE uint search(global const uint *rising, uint low, uint high, uint wanted) {
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (rising[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

// The position of an entry, or NONE.
INLINE uint find(global const uint *indices, Sparse matrix, uint row, uint column) {
    uint end = START(matrix, row + 1);
    uint at = search(indices + matrix.columns, START(matrix, row), end, column);
    return at < end && COLUMN(matrix, at) == column ? at : NONE;
}

// The smoother and the prolongation, with an item for each row.
kernel void smooth(global const uint *indices, global double *pool, Sparse a, Sparse p, uint slots,
                   uint smoother, double boost) {
    uint row = get_global_id(0);
    if (row >= a.rows) return;
    uint pivot = find(indices, a, row, row), first = START(p, row);
    double diagonal = VALUE(a, pivot), inverse = 1 / diagonal, squares = 0, lumped = 1, strong = -1;
    ENTRIES(at, p, row) VALUE(p, at) = 0;
    ENTRIES(at, a, row) {
        double value = VALUE(a, at) * inverse;
        uint slot = indices[slots + at];
        squares += value * value;
        if (slot == WEAK) lumped += value;
        else strong += fabs(value);
        if (slot != WEAK && slot != DROPPED) VALUE(p, first + slot) += value;
    }
    bool usable = isfinite(squares);
    pool[smoother + row] = usable ? boost / (diagonal * squares) : 0;
    double step = DAMPING / fmax(fmax(lumped, strong), DBL_EPSILON);
    ENTRIES(at, p, row) {
        double unit = at - first == indices[slots + pivot] ? 1 : 0;
        VALUE(p, at) = (1 - DAMPING) * unit + (usable ? step * (unit - VALUE(p, at)) : 0);
    }
}

// product = left right. Unless `mirrors` is NONE, it says where the left one's values are.
kernel void galerkin(global const uint *indices, global double *pool, Sparse left, uint mirrors,
                     Sparse right, Sparse product) {
    uint row = OWN_ROW(product);
    OWN_ENTRIES(to, product, row) {
        double sum = 0;
        ENTRIES(at, left, row) {
            uint other = find(indices, right, COLUMN(left, at), COLUMN(product, to));
            if (other != NONE)
                sum += VALUE(left, mirrors == NONE ? at : indices[mirrors + at]) * VALUE(right, other);
        }
        VALUE(product, to) = sum;
    }
}

// Turns A P into (I - M A) P.
kernel void smooth_after(global const uint *indices, global double *pool, Sparse product, Sparse p,
                         uint smoother) {
    uint row = OWN_ROW(product);
    OWN_ENTRIES(at, product, row) {
        uint own = find(indices, p, row, COLUMN(product, at));
        VALUE(product, at) = (own == NONE ? 0 : VALUE(p, own)) - pool[smoother + row] * VALUE(product, at);
    }
}

// I - A M
kernel void smooth_before(global const uint *indices, global double *pool, Sparse a, uint smoother,
                          uint remainder) {
    uint row = OWN_ROW(a);
    OWN_ENTRIES(at, a, row) {
        uint column = COLUMN(a, at);
        pool[remainder + at] = (column == row ? 1 : 0) - VALUE(a, at) * pool[smoother + column];
    }
}

// The coarsest matrix by dense rows, with an item for each entry.
kernel void spread(global const uint *indices, global double *pool, Sparse a, uint to) {
    uint item = get_global_id(0);
    if (item >= a.rows * a.rows) return;
    uint at = find(indices, a, item / a.rows, item % a.rows);
    pool[to + item] = at == NONE ? 0 : VALUE(a, at);
}

// One step of Gauss-Jordan elimination, from one dense matrix into another.
kernel void eliminate(global State *state, global const uint *indices, global double *pool, Sparse a,
                      uint step, uint from, uint to) {
    uint item = get_global_id(0), row = item / a.rows, column = item % a.rows;
    if (row >= a.rows) return;
    global const double *before = pool + from;
    double pivot = before[step * a.rows + step];
    double own = (column == step ? 1 : before[step * a.rows + column]) / pivot;
    pool[to + item] = row == step ? own : (column == step ? 0 : before[item]) - before[row * a.rows + step] * own;
    if (item != 0) return;
    if (!isfinite(pivot)) atomic_min(&state->bad_rows[OVERFLOWED], step);
    else if (fabs(pivot) <= NOISE * fabs(VALUE(a, find(indices, a, step, step))))
        atomic_min(&state->bad_rows[SINGULAR], step);
}

// Gives the cycle's products their values.
kernel void gather(global const uint *indices, global const double *pool, uint sources, uint count,
                   global double *values) {
    size_t at = get_global_id(0);
    if (at < count) values[at] = pool[indices[sources + at]];
}

// One of the cycle's products, whose values are in `pool`. It writes the work vector from `start`.
kernel void cycle(global const State *state, global const uint *restrict indices,
                  global const double *restrict pool, Sparse matrix, global double *work, uint start) {
    local double parts[GROUP];
    uint item = get_local_id(0), row = state->end == RUNNING ? OWN_ROW(matrix) : NONE;
    double sum = 0;
    OWN_ENTRIES(at, matrix, row) sum += VALUE(matrix, at) * work[COLUMN(matrix, at)];
    parts[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row >= matrix.rows || item % matrix.lanes != 0) return;
    for (uint lane = 1; lane < matrix.lanes; lane++) sum += parts[item + lane];
    work[start + row] = sum;
}
