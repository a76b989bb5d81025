//! Pipeline depths, in cycles. The hardware is built to them and schedules are proved against them.

/// From a multiplier's operands to its product.
pub const MULTIPLY: usize = 7;
/// From an adder's operands to its sum.
pub const ADD: usize = 6;
/// From an `f32` to the equal `f64`.
pub const WIDEN: usize = 2;
/// From the start of a division to its quotient.
pub const DIVIDE: usize = 62;

/// From a slot's issue to its factors standing at the multipliers.
pub const FETCH: usize = 7;
/// From a slot's issue to the window's memories seeing its operand's address, or its load.
pub const WINDOW_ACCESS: usize = 3;
/// From a block's factors to its product with the operand: two levels of adders.
pub const BLOCK_PRODUCT: usize = MULTIPLY + 2 * ADD;
/// From a slot's issue to its sum leaving the accumulator.
pub const LANE: usize = FETCH + BLOCK_PRODUCT + ADD;

/// The fewest slots between two operations on one accumulator: add, write, read, select.
pub const ACCUMULATE: usize = ADD + 3;
/// The fewest slots from a row's last operation to an operation that reads the row.
pub const RESULT: usize = LANE + 1 - WINDOW_ACCESS;
/// The fewest slots from a load to an operation that reads the loaded row.
pub const LOAD: usize = 1;
