// The sweeps:
//
//     out_i = P_i in_i - sum of blocks_ij out_j
//
// where P is the inverse pivot, or without `pivots` the identity. `out` must be pending, and a sweep
// makes `spent` pending for the next one. A lane holds DEPTH blocks in registers while it waits.

#define SWEEP_PARAMETERS                                                                       \
    global const uint *restrict columns, global const Turn *restrict turns,                    \
    global const FACTOR *restrict blocks, global const double *restrict pivots,                \
    uint pivot_stride, global const double *in, global double *out, global double *spent,      \
    uint rows
#define SWEEP_ARGUMENTS columns, turns, blocks, pivots, pivot_stride, in, out, spent, rows

// `Tile` in schedule.rs mirrors it.
typedef struct {
    uint first_slice, slices, first_row, rows;
} Tile;

// A tile keeps its latest results in a ring in local memory. One within REACH of a row is still
// there: the row that takes its place lies beyond that row's band, and so runs later.
#define RING (2 * BAND_ROWS)
#define REACH (RING - BAND_ROWS)

#if PTX
// A tile counts its slices as they end. With `mem_fence`, a sweep would take a fifth longer.
INLINE void end_slice(local uint *ended) {
    sync_lanes();
    __asm__ volatile("{ .reg .pred p; setp.eq.u32 p, %1, 0;"
                     " @p red.release.cta.shared.add.u32 [%0], 1; }"
                     :: "l"((ulong)ended), "r"(LANE) : "memory");
}

INLINE void await_slices(local uint *ended, uint count, global State *state) {
    // These polls are far quicker than those of global memory, which they have to outlast.
    uint polls_left = 32 * POLL_LIMIT, seen;
    _Pragma("unroll 1") do {
        __asm__ volatile("ld.acquire.cta.shared.u32 %0, [%1];"
                         : "=r"(seen) : "l"((ulong)ended) : "memory");
    } while (seen < count && --polls_left);
    if (!polls_left) state->timed_out = 1;
}
#else
// A lone warp runs all slices itself.
INLINE void end_slice(local uint *ended) { sync_lanes(); }
INLINE void await_slices(local uint *ended, uint count, global State *state) {}
#endif

// Fetches those operands that are still missing, and tells whether any still is.
INLINE bool poll_operands(double x[DEPTH][B], const uint column[DEPTH], global const double *out,
                          uint rows) {
    uint highest = 0;
    FOR(k, DEPTH) FOR(i, B) if (is_pending(x[k][i])) x[k][i] = peek(out + AT(rows, column[k], i));
    FOR(k, DEPTH) FOR(i, B) highest = max(highest, high_word(x[k][i]));
    return highest == NONE;
}

// The columns and the numbers of this lane's blocks, from turn `start` on.
INLINE void find_blocks(Slice slice, uint start, global const uint *columns,
                        global const Turn *turns, uint column[DEPTH], uint number[DEPTH]) {
    FOR(k, DEPTH) column[k] = column_at(slice, columns, start + k);
    Turn turn[DEPTH], none = {0, 0};
    FOR(k, DEPTH) turn[k] = start + k < slice.width ? turns[slice.turn + start + k] : none;
    FOR(k, DEPTH) number[k] = number_in(turn[k]);
}

// Computes a slice. Unless it is `tiled`, all operands come from global memory.
INLINE void sweep_slice(global State *state, Slice slice, Tile tile, volatile local double *ring,
                        local uint *ended, local double *parts, bool tiled, SWEEP_PARAMETERS) {
    uint row = item_of(slice);
    bool owner = LANE < slice.items;
    uint column[DEPTH], number[DEPTH];
    find_blocks(slice, 0, columns, turns, column, number);

    double given[B], sum[B];
    FOR(i, B) sum[i] = given[i] = owner ? in[AT(rows, row, i)] : 0;
    if (pivots && owner) FOR(i, B) {
        sum[i] = 0;
        FOR(j, B) sum[i] = fma(pivots[AT(pivot_stride, row, i * B + j)], given[j], sum[i]);
    }

    // Only a row that fills all lanes can need a second round.
    for (uint start = 0;;) {
        // Everything that does not depend on other rows is loaded, and widened, before the wait.
        double block[DEPTH][BB], x[DEPTH][B];
        bool near[DEPTH];
        FOR(k, DEPTH) {
            FOR(e, BB) block[k][e] = 0;
            if (column[k] != NONE) {
                global const FACTOR *from = blocks + block_at(number[k]);
                FOR(e, BB) block[k][e] = from[e * LANES];
            }
            near[k] = tiled && column[k] - tile.first_row < tile.rows &&
                      abs_diff(column[k], row) <= REACH;
            FOR(i, B) x[k][i] = column[k] == NONE || near[k] ? 0 : PENDING;
        }

        uint polls = 0;
        while (keep_waiting(poll_operands(x, column, out, rows), &polls, state)) {}
        if (tiled) {
            await_slices(ended, slice.wait, state);
            FOR(k, DEPTH) FOR(i, B) if (near[k]) x[k][i] = ring[i * RING + column[k] % RING];
        }
        FOR(k, DEPTH) FOR(j, B) FOR(i, B) sum[i] = fma(-block[k][i * B + j], x[k][j], sum[i]);

        start += DEPTH;
        if (start >= slice.width) break;
        find_blocks(slice, start, columns, turns, column, number);
    }
    join_parts(slice, sum, parts);

    if (owner) FOR(i, B) publish(out + AT(rows, row, i), sum[i]);
    if (tiled) {
        if (owner) FOR(i, B) ring[i * RING + row % RING] = sum[i];
        end_slice(ended);
    }
    if (owner && spent) FOR(i, B) spent[AT(rows, row, i)] = PENDING;
}

// The whole sweep. A work-group takes a tile, and its warps take the slices in turn.
kernel __attribute__((reqd_work_group_size(WARPS * LANES, 1, 1)))
void sweep_tiles(global State *state, global const Tile *tiles, global const Slice *restrict slices,
                 SWEEP_PARAMETERS) {
    local double ring[B * RING], parts[WARPS * LANES * B];
    local uint ticket, ended;
    bool running = state->end == RUNNING;
    if (get_local_id(0) == 0) ended = 0;
    Tile tile = tiles[draw_ticket(state, &ticket)];
    uint index = get_local_id(0) / LANES;
    if (!running || index >= tile.slices) return;

    slices += tile.first_slice;
    Slice next = slices[index];
    for (; index < tile.slices; index += WARPS) {
        Slice slice = next;
        next = slices[min(index + WARPS, tile.slices - 1)];
        sweep_slice(state, slice, tile, ring, &ended, parts, true, SWEEP_ARGUMENTS);
    }
}

// One level, whose operands are all there. A work-group takes a slice.
kernel __attribute__((reqd_work_group_size(LANES, 1, 1)))
void sweep_level(global State *state, global const Slice *slices, uint first_slice,
                 SWEEP_PARAMETERS) {
    local double parts[LANES * B];
    if (state->end != RUNNING) return;
    Tile none = {0, 0, 0, 0};
    Slice slice = slices[first_slice + get_group_id(0)];
    sweep_slice(state, slice, none, 0, 0, parts, false, SWEEP_ARGUMENTS);
}
