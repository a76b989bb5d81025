// What all kernels share. The host defines the constants in capitals that are not defined here.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define NONE 0xffffffffu
#define UNROLLED _Pragma("unroll")

// All that the host reads back. `State` in state.rs mirrors it.
typedef struct {
    double rho, alpha, omega, beta;
    double first_norm, goal;
    double norms[2];  // of the residual, after the latest first and second half step
    uint half_steps, half_step_limit;
    uint end;          // RUNNING, or why the run has ended; kernels still queued then do nothing
    uint ticket;       // the next work-group of the current launch
    uint timed_out;    // a wait was given up, so results are void
    uint bad_rows[3];  // the first row that is SINGULAR, that has OVERFLOWED, that is BEYOND_F32
    uint sums[2];      // the hash of the values that were inspected
} State;

// Adds up `mine` over a work-group of GROUP items, in a fixed order. Item 0 gets the sum.
double2 group_sum(double2 mine, local double2 *scratch) {
    uint item = get_local_id(0);
    scratch[item] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < GROUP / 16)
        for (uint other = GROUP / 16; other < GROUP; other += GROUP / 16)
            scratch[item] += scratch[item + other];
    barrier(CLK_LOCAL_MEM_FENCE);
    double2 sum = 0;
    if (item == 0)
        for (uint other = 0; other < GROUP / 16; other++) sum += scratch[other];
    return sum;
}

// Leaves the work-group's part of two dot products for `decide`.
void write_sum(double2 mine, local double2 *scratch, global double2 *partials) {
    double2 sum = group_sum(mine, scratch);
    if (get_local_id(0) == 0) partials[get_group_id(0)] = sum;
}
