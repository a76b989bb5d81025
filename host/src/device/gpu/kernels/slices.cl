// Slices, and how one waits for the results of another.
//
// A result that is not there yet holds a reserved NaN, and whoever needs it polls the value itself.
// So no flag and no fence is needed, which is as well: OpenCL 1.2 has no fence across work-groups.

#define BB (B * B)
#define FOR(i, count) UNROLLED for (int i = 0; i < count; i++)
#define INLINE static inline __attribute__((always_inline))

// `Slice` in slices.rs mirrors it.
typedef struct {
    uint first, items, lanes, width, entry, turn, wait;
} Slice;

// Component `i` of a row, in an array of `rows` rows.
#define AT(rows, row, i) ((size_t)(i) * (rows) + (row))

#define LANE ((uint)get_local_id(0) % LANES)
INLINE uint item_of(Slice slice) { return slice.first + LANE % slice.items; }

// The column of this lane's entry `k`.
INLINE uint column_at(Slice slice, global const uint *columns, uint k) {
    return k < slice.width && LANE < slice.lanes ? columns[slice.entry + k * slice.lanes + LANE]
                                                 : NONE;
}

// A block of the caller's, in aligned pairs of values. Neighbouring lanes read far apart, so a load
// costs the same whatever its width.
INLINE void load_block(global const double *values, uint position, double block[BB]) {
    global const double *from = values + (size_t)position * BB;
    bool odd = BB % 2 && position % 2;
    double flat[BB];
    FOR(pair, BB / 2) {
        double2 both = ((global const double2 *)(from + odd))[pair];
        flat[2 * pair] = both.x;
        flat[2 * pair + 1] = both.y;
    }
    if (BB % 2) flat[BB - 1] = from[odd ? 0 : BB - 1];
    FOR(e, BB) block[e] = odd ? flat[(e + BB - 1) % BB] : flat[e];
}

// A bit for each lane that has an entry in a turn, and the number of the first entry.
// `Turn` in slices.rs mirrors it.
typedef struct {
    uint lanes, first;
} Turn;

INLINE bool has_entry(Turn turn) { return turn.lanes >> LANE & 1; }
INLINE uint number_in(Turn turn) { return turn.first + popcount(turn.lanes & ((1u << LANE) - 1)); }

// Where a triangle's block begins. Those of a warp are interleaved, so its values lie LANES apart.
INLINE size_t block_at(uint block) { return (size_t)(block / LANES) * (BB * LANES) + block % LANES; }

// Makes a warp's stores to local memory visible to all its lanes. Without PTX it is a barrier,
// which the whole work-group must reach.
INLINE void sync_lanes() {
#if PTX
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// Adds the sums of all lanes that share an item to that of the first, in a fixed order.
INLINE void join_parts(Slice slice, double sum[B], local double *parts) {
    if (PTX && slice.lanes == slice.items) return;
    local double *mine = parts + get_local_id(0) / LANES * LANES * B + LANE;
    FOR(i, B) mine[i * LANES] = sum[i];
    sync_lanes();
    if (LANE < slice.items)
        _Pragma("unroll 1") for (uint other = slice.items; other < slice.lanes; other += slice.items)
            FOR(i, B) sum[i] += mine[i * LANES + other];
}

// This work-group's number, in the order in which groups really start. One that takes its work by
// that number only ever waits for groups that are running.
INLINE uint draw_ticket(global State *state, local uint *ticket) {
    if (get_local_id(0) == 0) {
        *ticket = atomic_inc(&state->ticket);
        if (*ticket == get_num_groups(0) - 1) state->ticket = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return *ticket;
}

#define PENDING as_double(~0ul)
INLINE uint high_word(double value) { return as_ulong(value) >> 32; }
INLINE bool is_pending(double value) { return high_word(value) == NONE; }
INLINE double peek(global const double *at) { return *(volatile global const double *)at; }

// A result that happens to carry the reserved bits becomes another NaN.
INLINE void publish(global double *at, double value) {
    *(volatile global double *)at = is_pending(value) ? (double)NAN : value;
}

// Lanes that leave a polling loop one by one split their warp, which then runs several times over.
INLINE bool any_lane(bool mine) {
#if PTX
    uint any;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, 0xffffffff;"
                     " selp.u32 %0, 1, 0, p; }" : "=r"(any) : "r"((uint)mine));
    return any;
#else
    return mine;
#endif
}

// Whether to poll again. Every wait is bounded, and once one is given up the others soon follow.
INLINE bool keep_waiting(bool missing, uint *polls, global State *state) {
    if (!any_lane(missing)) return false;
    if (++*polls % 1024) return true;
    volatile global uint *timed_out = &state->timed_out;
    if (*polls >= POLL_LIMIT) *timed_out = 1;
    return !any_lane(*timed_out);
}
