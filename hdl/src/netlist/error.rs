/// A block that cannot be turned into hardware.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in block `{block}`: {fault}")]
pub struct Error {
    /// The fields that lead to the block.
    pub block: String,
    pub fault: Fault,
}

/// What is wrong with a block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("`{0}` is no signal, constant, loop variable or state")]
    UnknownName(String),
    #[error("nothing drives `{0}`")]
    Undriven(String),
    #[error("`{0}` is driven from elsewhere and cannot be assigned")]
    NotAssignable(String),
    #[error("`{0}` is a latch: assign it on every path before it is read")]
    Latch(String),
    #[error("combinational loop through {}", .0.join(" <- "))]
    Loop(Vec<String>),
    #[error("`{0}` is not the block's own clock")]
    DerivedClock(String),
    #[error("a shift or offset may or may not wrap at its signal's width: assign it to a Local")]
    AmbiguousAmount,
    #[error("{0} cannot be translated")]
    Unsupported(String),
}
