//! Where things are in a word, by name.
//!
//! `#[hdl_gen]` keeps only the spelling of a Rust constant. The [netlist](crate::netlist) looks
//! these ones up, so a block can write `word.get_bit(at::PARITY)`. The fields of slots, gather
//! entries and instructions have methods instead: see `fields.rs`.

use ilufab_rdf::blockwise::LOG;
use ilufab_rdf::fused::Side;
use ilufab_rdf::memory::{self, BEAT_WORDS, BURST_WORDS, ON_CHIP_BEAT};
use ilufab_rdf::program::Stream;
use ilufab_rdf::{latency, program, registers, report, slot};

macro_rules! named {
    ($($(#[$doc:meta])+ $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])+ pub const $name: $type = $value;)*

        /// Every name with its value.
        pub const ALL: &[(&str, u64)] = &[$((stringify!($name), $name as u64)),*];
    };
}

named! {
    /// A row's or a beat's second word.
    WORD: usize = u64::BITS as usize;
    /// A word's highest bit.
    TOP: usize = WORD - 1;
    /// A word's upper half.
    HALF_WORD: usize = WORD / 2;
    /// A word's second byte.
    BYTE: usize = u8::BITS as usize;
    /// In a bit's offset, the number of its word.
    WORD_OF_BIT: usize = WORD.ilog2() as usize;
    /// In a bit's offset, the number of its half word.
    HALF_WORD_OF_BIT: usize = HALF_WORD.ilog2() as usize;
    /// In a byte's address, the number of its beat.
    BEAT_OF_BYTE: usize = (BEAT_WORDS * WORD / BYTE).ilog2() as usize;
    /// In a count of words, the number of whole beats.
    BEAT_OF_WORD: usize = BEAT_WORDS.ilog2() as usize;
    /// The first word of the next beat.
    BEAT: usize = BEAT_WORDS;
    /// The first word of a beat's upper half.
    HALF_BEAT_WORD: usize = BEAT_WORDS / 2;
    /// The words below it.
    HALF_BEAT: u64 = HALF_BEAT_WORD as u64;
    /// In a count of words, the number of whole bursts.
    BURST_OF_WORD: usize = BURST_WORDS.ilog2() as usize;
    /// The bits below that.
    WITHIN_BURST: u64 = BURST_WORDS as u64 - 1;
    /// All the others, in a writer's count of twelve bits.
    WHOLE_BURSTS: u64 = (1 << 12) - BURST_WORDS as u64;
    /// The sign of a difference of such counts.
    WORDS_SIGN: usize = 11;
    /// That of the same counts in beats.
    BEATS_SIGN: usize = WORDS_SIGN - BEAT_OF_WORD;
    /// A slot's, a gather entry's or an instruction's parity.
    PARITY: usize = TOP;
    /// In an AXI response, the bit that SLVERR and DECERR share.
    RESPONSE_ERROR: usize = 1;

    /// In a beat's address, the bit that says that it is on chip.
    ON_CHIP: usize = ON_CHIP_BEAT.ilog2() as usize;
    /// Among a lane's ports, the one that it gathers from.
    GATHER_PORT: usize = memory::GATHER_PORT;
    /// In the code of a side, the bit that names the start.
    START_SIDE: usize = (Side::Start as usize).ilog2() as usize;

    /// The number of a pass's extents.
    STREAMS: usize = Stream::COUNT;
    /// Among them, the slot words'.
    SLOT_STREAM: usize = Stream::Slots.index();
    /// The gather list's.
    LIST_STREAM: usize = Stream::List.index();
    /// That of the vector that is gathered from.
    INPUT_STREAM: usize = Stream::Input.index();
    /// That of the rows' starts.
    START_STREAM: usize = Side::Start.stream();
    /// That of their partners.
    PARTNER_STREAM: usize = Side::Partner.stream();
    /// That of port 0's column.
    COLUMN_STREAM: usize = Stream::Column(0).index();
    /// That of port 0's output.
    OUTPUT_STREAM: usize = Stream::Output(0).index();
    /// That of the output that can be gathered from.
    GATHERED_OUTPUT_STREAM: usize = Stream::Output(GATHER_PORT).index();
    /// From one port's column or output to the next port's.
    NEXT_PORT: usize = Stream::Column(1).index() - COLUMN_STREAM;

    /// The bits of a slot word that name its accumulator.
    ACCUMULATOR_BITS: u64 = slot::ACCUMULATOR.put(slot::ACCUMULATOR.max());
    /// In a `Stream` instruction, the start, which the bursts follow.
    EXTENT: usize = program::START.offset;
    /// In a `Run` instruction, the three fields that say what kind of pass it is.
    PASS_KIND: usize = program::TARGET.offset;
    /// In an operand's address, the bank.
    ADDRESS_BANK: usize = slot::BANK.offset;
    /// The registers of a crossing.
    CROSSING: usize = latency::CROSSING;

    /// In the orders to the stations, the reset.
    ORDER_RESET: usize = 0;
    /// Streams and rings start over.
    ORDER_CLEAR: usize = 1;
    /// New bursts may start.
    ORDER_OPEN: usize = 2;
    /// The lanes take their next slot.
    ORDER_ISSUE: usize = 3;
    /// The writers send their last bursts.
    ORDER_FLUSH: usize = 4;
    /// In a lane's status, above a bit for each port that holds it up: one more slot has its data.
    LANE_QUEUED: usize = 4;
    /// Memory has acknowledged every result.
    LANE_FLUSHED: usize = 5;
    /// Its memories are closed, and no burst is in flight.
    LANE_QUIET: usize = 6;
    /// A channel got an error response.
    LANE_FAILED: usize = 7;
    /// A slot word or a gather entry has the wrong parity.
    LANE_CORRUPT: usize = 8;

    /// In a request over a bridge, above the beat's address, the number of its buffer.
    REQUEST_BUFFER: usize = memory::ADDRESS_BITS;
    /// Its beats, less one.
    REQUEST_LENGTH: usize = REQUEST_BUFFER + 3;
    /// It is a read.
    REQUEST_READS: usize = REQUEST_LENGTH + 3;
    /// It is a write.
    REQUEST_WRITES: usize = REQUEST_READS + 1;
    /// A beat's second quarter.
    QUARTER: usize = BEAT_WORDS * WORD / 4;
    /// Above half a beat on its way over a bridge, a bit for each channel.
    HALF_CHANNEL: usize = 2 * QUARTER;
    /// In the notes beside read data on a bridge, above the phase: the beat ends its burst.
    NOTE_LAST: usize = 2;
    /// The read failed.
    NOTE_READ_FAILED: usize = 3;
    /// The oldest write is answered.
    NOTE_WRITTEN: usize = 4;
    /// That write failed.
    NOTE_WRITE_FAILED: usize = 5;

    /// In a register's address, the number of its half word.
    HALF_WORD_OF_REGISTER: usize = (HALF_WORD / BYTE).ilog2() as usize;
    /// The bits of that address which both halves of an argument share.
    ARGUMENT_OF_REGISTER: u64 = (registers::SPAN - WORD / BYTE) as u64;
    /// The lowest bit of it that the four read-only registers share.
    READ_ONLY_OF_REGISTER: usize = HALF_WORD_OF_REGISTER + 2;
    /// In the read-only registers, the count of logged words.
    READ_ONLY_LOGGED: usize = BYTE * (registers::LOGGED - registers::FAULT);
    /// The latest of those words.
    READ_ONLY_LATEST: usize = BYTE * (registers::LATEST - registers::FAULT);
    /// Among the kernel's arguments, the program's length.
    LENGTH_ARGUMENT: usize = 0;
    /// The watchdog's limit.
    WATCHDOG_ARGUMENT: usize = (registers::WATCHDOG_LIMIT - registers::PROGRAM_WORDS) / BYTE;
    /// The first buffer's address.
    POINTER_ARGUMENT: usize = (registers::pointer(0) - registers::PROGRAM_WORDS) / BYTE;
    /// In the report's status, the halt code.
    STATUS_CODE: usize = report::CODE.offset;
    /// The count of logged words.
    STATUS_LOGGED: usize = report::LOGGED.offset;
    /// Among the counters, the first account's slots.
    SLOT_COUNTER: usize = report::ACCOUNTS;
    /// The first port's waits.
    WAIT_COUNTER: usize = 2 * report::ACCOUNTS;

    /// A double's exponent, above its fraction.
    DOUBLE_EXPONENT: usize = f64::MANTISSA_DIGITS as usize - 1;
    /// The bit of its fraction that makes a NaN quiet.
    DOUBLE_QUIET: usize = DOUBLE_EXPONENT - 1;
    /// Its sign.
    DOUBLE_SIGN: usize = TOP;
    /// That bit alone, which is -0. Adding that changes nothing, not even the sign of a zero.
    NEGATIVE: u64 = 1 << DOUBLE_SIGN;
    /// A single's exponent, above its fraction.
    SINGLE_EXPONENT: usize = f32::MANTISSA_DIGITS as usize - 1;
    /// Its sign.
    SINGLE_SIGN: usize = HALF_WORD - 1;

    /// In an entry within the inverter, the logarithm of its largest term.
    ENTRY_TERMS: usize = WORD;
    /// The bits of such a logarithm.
    LOGS: u64 = LOG.max() as u64;
    /// The row that the entry came in.
    ENTRY_ORIGIN: usize = ENTRY_TERMS + LOG.width;
    /// In a sum of four logarithms, the count of those that are usable.
    SEARCH_COUNT: usize = LOG.width + 2;
    /// The next such sum.
    SEARCH_LOG: usize = SEARCH_COUNT + 3;

    /// In the header of a number inside a floating-point unit, the sign.
    HEADER_SIGN: usize = 0;
    /// Whether it is infinite, unless it is NaN.
    HEADER_INFINITE: usize = HEADER_SIGN + 1;
    /// Whether it is NaN.
    HEADER_NAN: usize = HEADER_INFINITE + 1;
    /// The biased exponent, in two's complement. It is on top, so adding to it spares the flags.
    HEADER_EXPONENT: usize = HEADER_NAN + 1;
    /// The three bits below it.
    HEADER_FLAGS: u64 = (1 << HEADER_EXPONENT) - 1;
    /// In that exponent, the bit that is set if a double's cannot hold it.
    EXPONENT_OVERFLOW: usize = DOUBLE_SIGN - DOUBLE_EXPONENT;
    /// Its sign.
    EXPONENT_SIGN: usize = EXPONENT_OVERFLOW + 1;

    /// In a significand that is yet to be rounded, the guard bit. The sticky bit is below it.
    UNROUNDED_GUARD: usize = 1;
    /// The fraction.
    UNROUNDED_FRACTION: usize = UNROUNDED_GUARD + 1;
    /// The bits that break a tie: the sticky bit, and the fraction's lowest.
    UNROUNDED_TIE: u64 = 1 | 1 << UNROUNDED_FRACTION;
    /// The one before the point.
    UNROUNDED_ONE: usize = UNROUNDED_FRACTION + DOUBLE_EXPONENT;
    /// The bit above it.
    UNROUNDED_TWO: usize = UNROUNDED_ONE + 1;
    /// In a sum, the larger operand's fraction: above guard, round and sticky bits.
    SUM_FRACTION: usize = 3;
    /// The carry, which is the top bit of a normaliser.
    SUM_CARRY: usize = SUM_FRACTION + DOUBLE_EXPONENT + 1;
    /// The fraction of a significand that has its one there.
    NORMAL_FRACTION: usize = SUM_CARRY - DOUBLE_EXPONENT;
    /// In the divider's remainder less its divisor, the sign.
    TRIAL_SIGN: usize = DOUBLE_EXPONENT + 2;
    /// In the length of a shift, the bit that moves a whole word out.
    SHIFT_BY_WORD: usize = WORD_OF_BIT;
    /// The bits that move whole bytes, of the seven that a shifter takes.
    SHIFT_BY_BYTES: u64 = (2 * WORD - BYTE) as u64;
    /// The second piece of a significand, as the narrower factor of a DSP.
    DSP_NARROW: usize = 17;
    /// The same, as its wider factor.
    DSP_WIDE: usize = 18;
}
