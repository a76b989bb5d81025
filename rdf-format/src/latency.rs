//! Pipeline depths, in cycles. The hardware is built to them and schedules are proved against them.

/// From a multiplier's operands to its product.
pub const MULTIPLY: usize = 9;
/// From an adder's operands to its sum.
pub const ADD: usize = 6;
/// From an `f32` to the equal `f64`.
pub const WIDEN: usize = 2;
/// From the start of a division to its quotient.
pub const DIVIDE: usize = 62;
/// From a divisor to its reciprocal.
pub const RECIPROCAL: usize = 61;

/// From a register on one die to every die.
pub const CROSSING: usize = 3;
/// What a bridge between dies adds to the latency of memory.
pub const BRIDGE: usize = 2 * CROSSING + 6;
/// From a slot's issue to the window's memories seeing its operand's address, or its load: out of
/// the queue, across the dies, and merged with the other lanes' addresses.
pub const WINDOW_ACCESS: usize = 2 + CROSSING + 1;
/// From a slot's issue to its block and its operand standing ready: out of the window's bank,
/// across the dies, and through two choices.
pub const FETCH: usize = WINDOW_ACCESS + 3 + CROSSING + 2;
/// From a block and an operand to their product: the way to the multipliers, then those, then two
/// levels of adders.
pub const BLOCK_PRODUCT: usize = 1 + MULTIPLY + 2 * ADD;
/// From a slot's issue to its sum leaving the accumulator.
pub const LANE: usize = FETCH + BLOCK_PRODUCT + ADD;

/// The fewest slots between two operations on one accumulator: add, write, two to read, select.
pub const ACCUMULATE: usize = ADD + 4;
/// The fewest slots from a row's last operation to an operation that reads the row. A bank passes
/// on a result that comes up to two cycles after the address.
pub const RESULT: usize = LANE - (WINDOW_ACCESS + 2);
/// From a slot's issue to its result, with the kept operand added, standing in a register.
pub const SUM: usize = LANE + 1 + ADD + 1;
/// The fewest slots from a row's last operation to a write of its places in the side rings.
pub const REUSE: usize = SUM - 2 * CROSSING;
/// The fewest slots from a load to an operation that reads the loaded row.
pub const LOAD: usize = 1;

/// The most by which the inverse of a block of `size` is ready later than the block itself: for each
/// column a search for the pivot, its reciprocal, two products and a sum, and the way to the inverter.
pub const fn invert(size: usize) -> usize {
    size * (RECIPROCAL + 2 * MULTIPLY + ADD + 2 * size + 7) + CROSSING + 4
}
