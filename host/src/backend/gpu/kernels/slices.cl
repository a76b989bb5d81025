// Slices, and how one waits for the results of another.
//
// A result that is not there yet holds a reserved NaN, and whoever needs it polls the value itself.
// So no flag and no fence is needed, which is as well: OpenCL 1.2 has no fence across work-groups.

#define BB (B * B)
#define FOR(i, count) UNROLLED for (int i = 0; i < count; i++)
#define INLINE static inline __attribute__((always_inline))

// `Slice` in slices.rs mirrors it.
typedef struct {
    uint first, count, width, entry, gate;
} Slice;

// Component `i` of a row, in an array of `rows` rows.
#define AT(rows, row, i) ((size_t)(i) * (rows) + (row))

// Spare lanes repeat the slice's last item and store nothing, so that all lanes can vote.
INLINE uint lane_of(Slice slice) { return min((uint)get_local_id(0) % LANES, slice.count - 1); }
INLINE bool owns_item(Slice slice) { return get_local_id(0) % LANES < slice.count; }

// Where this lane's entry `k` is, and where number `e` of its block.
INLINE uint entry_at(Slice slice, uint k) { return slice.entry + k * slice.count + lane_of(slice); }
INLINE size_t value_at(Slice slice, uint k, uint e) {
    return (size_t)(slice.entry + k * slice.count) * BB + (e * slice.count + lane_of(slice));
}

// The index of this lane's slice within the launch. Work-groups take slices in the order in which
// they really start, so they only ever wait for one that is running.
INLINE uint draw_slice(global State *state, local uint *ticket) {
    if (get_local_id(0) == 0) {
        *ticket = atomic_inc(&state->ticket);
        if (*ticket == get_num_groups(0) - 1) state->ticket = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return (*ticket * get_local_size(0) + get_local_id(0)) / LANES;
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
#if WARP_VOTE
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

// A gate is a result that is due one level before the operands. A slice far ahead of the front
// polls that one word, and leaves the memory system to those that have work.
INLINE void pass_gate(uint gate, global const double *results, global State *state) {
    uint polls = 0;
    if (gate != NONE)
        while (keep_waiting(is_pending(peek(results + gate)), &polls, state)) {}
}
