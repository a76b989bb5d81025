// Factorisation, with one lane for each block that elimination changes:
//
//     T_ij = A_ij - sum over m < min(i, j) of T_im T_mm^-1 T_mj
//
// All operands of a block belong to earlier levels than min(i, j), so a level costs one wait.

// A source below `blocks` is a block of A, in the caller's layout. One above is a slot of `results`.
typedef struct {
    global const double *values, *results;
    uint blocks, slots;
} Store;

// `Update` in elimination.rs mirrors it. `pivot` is a slot, and the others are sources.
typedef struct {
    uint left, pivot, right;
} Update;

INLINE Update update_at(Slice slice, uint k, global const Turn *turns, global const Update *updates) {
    Update none = {NONE, NONE, NONE};
    if (k >= slice.width) return none;
    Turn turn = turns[slice.turn + k];
    return has_entry(turn) ? updates[number_in(turn)] : none;
}

INLINE void load_given(Store store, uint source, double block[BB]) {
    FOR(e, BB) block[e] = store.values[(size_t)source * BB + e];
}

INLINE void prefetch_given(Store store, uint source) {
#if PTX
    global const double *block = store.values + (size_t)source * BB;
    if (source < store.blocks)
        FOR(end, 2) __asm__ volatile("prefetch.global.L1 [%0];" :: "l"(block + end * (BB - 1)));
#endif
}

// Fetches a result, and tells whether part of it is missing.
INLINE bool poll_slot(Store store, uint slot, double block[BB]) {
    bool missing = false;
    FOR(e, BB) block[e] = peek(store.results + AT(store.slots, slot, e));
    FOR(e, BB) missing |= is_pending(block[e]);
    return missing;
}

// A gate is a result that is due one level before the operands. A slice far ahead of the front
// polls that one word, and leaves the memory system to those that have work.
INLINE void pass_gate(uint gate, global const double *results, global State *state) {
    uint polls = 0;
    if (gate != NONE)
        while (keep_waiting(is_pending(peek(results + gate)), &polls, state)) {}
}

// Fills `results`, which must be pending. The first `pivots` slots are stored inverted.
// A work-group takes a slice, whose spare lanes stay so that all can vote.
kernel void factorise(global State *state, global const Slice *slices, uint first_slice,
                      global const uint *gates, global const Turn *turns,
                      global const Update *updates,
                      global const uint *origins, global const double *values, uint blocks,
                      global double *results, uint slots, uint pivots,
                      global const uint *old_of_new) {
    local uint ticket;
    Slice slice = slices[first_slice + draw_ticket(state, &ticket)];
    Store store = {values, results, blocks, slots};
    uint slot = slice.first + min(LANE, slice.lanes - 1);

    double block[BB];
    load_given(store, origins[slot], block);
    // Only the first wait has time to spare, so the operands of later ones are brought near now.
    for (uint k = 1; PTX && k < slice.width; k++) {
        Update update = update_at(slice, k, turns, updates);
        prefetch_given(store, update.left);
        prefetch_given(store, update.right);
    }
    uint passed = NONE;
    Update next = update_at(slice, 0, turns, updates);
    for (uint k = 0; k < slice.width; k++) {
        Update update = next;
        uint gate = gates[slice.turn + k], polls = 0;
        double left[BB], pivot[BB], right[BB];
        if (update.left < blocks) load_given(store, update.left, left);
        if (update.right < blocks) load_given(store, update.right, right);
        next = update_at(slice, k + 1, turns, updates);
        if (gate != passed) pass_gate(gate, results, state);
        passed = gate;
        bool missing;
        do {
            missing = false;
            if (update.pivot == NONE) continue;
            if (update.left >= blocks) missing |= poll_slot(store, update.left - blocks, left);
            if (update.right >= blocks) missing |= poll_slot(store, update.right - blocks, right);
            missing |= poll_slot(store, update.pivot, pivot);
        } while (keep_waiting(missing, &polls, state));
        if (update.pivot == NONE) continue;
        double lower[BB], change[BB];
        multiply(left, pivot, lower);
        multiply(lower, right, change);
        FOR(e, BB) block[e] -= change[e];
    }
    if (LANE >= slice.lanes) return;

    if (slot < pivots) {
        double inverse[BB];
        bool sound = invert(block, inverse);
        if (!sound)
            atomic_min(&state->bad_rows[all_finite(block) ? SINGULAR : OVERFLOWED],
                       old_of_new[slot]);
        FOR(e, BB) block[e] = sound ? inverse[e] : NAN;
    }
    FOR(e, BB) publish(results + AT(slots, slot, e), block[e]);
}

// Gathers the blocks of a triangle, each multiplied by its row's inverse pivot.
kernel void pack(global State *state, global const Slice *slices, uint slice_count,
                 global const Turn *restrict turns, global const uint *restrict sources,
                 global const double *restrict values, uint blocks,
                 global const double *restrict results, uint slots, global const uint *old_of_new,
                 global FACTOR *restrict factors) {
    uint index = get_global_id(0) / LANES;
    if (index >= slice_count) return;
    Slice slice = slices[index];
    if (LANE >= slice.lanes) return;
    Store store = {values, results, blocks, slots};
    uint row = item_of(slice);

    double pivot[BB];
    FOR(e, BB) pivot[e] = results[AT(slots, row, e)];
    for (uint k = 0; k < slice.width; k++) {
        Turn turn = turns[slice.turn + k];
        if (!has_entry(turn)) continue;
        uint source = sources[number_in(turn)];
        double block[BB], scaled[BB];
        if (source < blocks) load_given(store, source, block);
        else FOR(e, BB) block[e] = results[AT(slots, source - blocks, e)];
        multiply(pivot, block, scaled);
        bool fits = true;
        FOR(e, BB) {
            FACTOR stored = scaled[e];
            fits &= isfinite(stored) != 0;
            factors[block_at(number_in(turn)) + e * LANES] = stored;
        }
        if (!fits)
            atomic_min(&state->bad_rows[all_finite(scaled) ? BEYOND_F32 : OVERFLOWED],
                       old_of_new[row]);
    }
}
