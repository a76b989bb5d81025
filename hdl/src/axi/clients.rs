//! How streams reach a [`Channel`](super::Channel). Addresses count beats within a buffer.

#![allow(missing_docs, reason = "`#[join]` makes a method without any")]

use crate::prelude::*;

/// Asks for bursts, and takes every beat that `arrives`: it has made room before asking.
#[derive(LogicInterface, Default)]
#[join = "ReadServer"]
pub struct ReadClient {
    /// A burst is asked for.
    pub valid: Signal<Out, bool>,
    /// The channel takes the request in this cycle.
    pub ready: Signal<In, bool>,
    /// The burst's first beat, from the start of the buffer.
    pub address: Signal<Out, Address>,
    /// How many beats it has.
    pub beats: Signal<Out, W<4>>,
    /// `beat` is the next one that was asked for.
    pub arrives: Signal<In, bool>,
    /// The data.
    pub beat: Signal<In, W<512>>,
}

/// The channel's side of a [`ReadClient`].
#[derive(LogicInterface, Default)]
#[join = "ReadClient"]
pub struct ReadServer {
    /// A burst is asked for.
    pub valid: Signal<In, bool>,
    /// The channel takes the request in this cycle.
    pub ready: Signal<Out, bool>,
    /// The burst's first beat, from the start of the buffer.
    pub address: Signal<In, Address>,
    /// How many beats it has.
    pub beats: Signal<In, W<4>>,
    /// `beat` is the next one that was asked for.
    pub arrives: Signal<Out, bool>,
    /// The data.
    pub beat: Signal<Out, W<512>>,
}

/// Offers a whole burst, and then shows each `beat` until it is `sent`.
#[derive(LogicInterface, Default)]
#[join = "WriteServer"]
pub struct WriteClient {
    /// A whole burst is ready to go.
    pub valid: Signal<Out, bool>,
    /// The channel takes the offer in this cycle.
    pub ready: Signal<In, bool>,
    /// The burst's first beat, from the start of the buffer.
    pub address: Signal<Out, Address>,
    /// The next beat to go out.
    pub beat: Signal<Out, W<512>>,
    /// That beat goes out in this cycle.
    pub sent: Signal<In, bool>,
    /// Memory has answered the oldest burst.
    pub acknowledged: Signal<In, bool>,
}

/// The channel's side of a [`WriteClient`].
#[derive(LogicInterface, Default)]
#[join = "WriteClient"]
pub struct WriteServer {
    /// A whole burst is ready to go.
    pub valid: Signal<In, bool>,
    /// The channel takes the offer in this cycle.
    pub ready: Signal<Out, bool>,
    /// The burst's first beat, from the start of the buffer.
    pub address: Signal<In, Address>,
    /// The next beat to go out.
    pub beat: Signal<In, W<512>>,
    /// That beat goes out in this cycle.
    pub sent: Signal<Out, bool>,
    /// Memory has answered the oldest burst.
    pub acknowledged: Signal<Out, bool>,
}
