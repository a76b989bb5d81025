//! How the hardware sees board memory.
//!
//! Each lane has one buffer for each column of a block, called its *ports*, and the sequencer has
//! one. Addresses count beats from the start of a buffer.

/// 64-bit words in a beat of the AXI masters.
pub const BEAT_WORDS: usize = 8;
/// Beats in a burst. Streams start and end on a burst, and no burst is longer.
pub const BURST_BEATS: usize = 8;
/// Words in a burst.
pub const BURST_WORDS: usize = BURST_BEATS * BEAT_WORDS;
/// Beats in 4 KiB, which no AXI burst may cross.
pub const PAGE_BEATS: usize = 64;
/// The read bursts, and the write bursts, that a channel holds at once. The packaged kernel asks
/// the interconnect for this many, and the memory model grants no more.
pub const OUTSTANDING_BURSTS: usize = 64;
/// Bits in the address of a beat.
pub const ADDRESS_BITS: usize = 24;
/// Bytes in one HBM channel of an Alveo U280.
pub const CHANNEL_BYTES: usize = 256 << 20;
/// The most channels that a kernel uses.
pub const CHANNELS: usize = 28;

/// From this beat on, every port of a lane but 0 reaches the lane's vector memory on chip. That holds
/// nothing from one launch to the next. A pass gathers from it alone, or not at all.
pub const ON_CHIP_BEAT: usize = 1 << (ADDRESS_BITS - 1);
/// Beats in a lane's vector memory: 32 UltraRAMs.
pub const ON_CHIP_BEATS: usize = 1 << 14;

/// The port that holds a lane's slot words, unless [`Config::slot_port`](crate::Config::slot_port)
/// names another.
pub const SLOT_PORT: usize = 0;
/// The port that holds a lane's gather list.
pub const LIST_PORT: usize = 1;
/// The port from which a lane gathers rows into the operand window.
pub const GATHER_PORT: usize = 2;

/// Where the report lies in the sequencer's buffer.
pub const REPORT_BEAT: usize = 0;
/// Where the program lies in the sequencer's buffer.
pub const PROGRAM_BEAT: usize = BURST_BEATS;
/// The most instructions in a program.
pub const PROGRAM_WORDS: usize = 1024;
/// Where the log starts in the sequencer's buffer.
pub const LOG_BEAT: usize = PROGRAM_BEAT + PROGRAM_WORDS / BEAT_WORDS;
