//! The contract's bit fields, as the `get_value_*` methods that `#[hdl_gen]` turns into slices.

use ilufab_rdf::{blockwise, fused, gather, program, slot};

use crate::word::W;

macro_rules! fields {
    ($($name:ident = $field:expr),* $(,)?) => {
        pastey::paste! {
            #[doc(hidden)]
            impl W<64> {$(
                pub fn [<get_value_ $name>](self) -> W<{ $field.width }> {
                    self.get_bits($field.offset)
                }

                pub fn [<get_my_width_ $name>](self) -> usize {
                    $field.width
                }

                pub fn [<get_my_offset_ $name>](self) -> usize {
                    $field.offset
                }
            )*}
        }
    };
}

fields! {
    row = slot::ROW,
    gathered = slot::GATHERED,
    bank = slot::BANK,
    load = slot::LOAD,
    skip = slot::SKIP,
    kind = slot::KIND,
    first = slot::FIRST,
    last = slot::LAST,
    accumulator = slot::ACCUMULATOR,
    repeat = slot::REPEAT,
    place = fused::PLACE,
    side = fused::SIDE,
    starts = fused::STARTS,
    keeps = fused::KEEPS,
    adds = fused::ADDS,
    measure = fused::MEASURE,
    negates = blockwise::NEGATES,
    inverts = blockwise::INVERTS,
    column = blockwise::COLUMN,

    beat = gather::BEAT,
    beats = gather::BEATS,
    from_output = gather::FROM_OUTPUT,
    gather_side = fused::GATHER_SIDE,

    opcode = program::OPCODE,
    target = program::TARGET,
    left = program::LEFT,
    right = program::RIGHT,
    immediate = program::IMMEDIATE,
    start = program::START,
    bursts = program::BURSTS,
    blocks = blockwise::BLOCKS,
    spreads = blockwise::SPREADS,
    transposes = blockwise::TRANSPOSES,

    log = blockwise::LOG,
}
