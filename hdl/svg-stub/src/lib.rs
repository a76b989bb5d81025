//! Empty: `rust-hdl-core` depends on `svg` 0.10, which a future Rust will reject, and uses none of it.
