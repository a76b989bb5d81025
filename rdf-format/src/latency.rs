//! Pipeline depths, in cycles. The hardware is built to them and schedules are proved against them.

/// From a multiplier's operands to its product.
pub const MULTIPLY: usize = 7;
/// From an adder's operands to its sum.
pub const ADD: usize = 6;
/// From an `f32` to the equal `f64`.
pub const WIDEN: usize = 2;
/// From the start of a division to its quotient.
pub const DIVIDE: usize = 62;
