//! How streams reach a [`Channel`](super::Channel). Addresses count beats within a buffer.

use crate::prelude::*;

/// Asks for bursts, and takes every beat that `arrives`: it has made room before asking.
#[derive(LogicInterface, Default)]
#[join = "ReadServer"]
pub struct ReadClient {
    pub valid: Signal<Out, bool>,
    pub ready: Signal<In, bool>,
    pub address: Signal<Out, Address>,
    pub beats: Signal<Out, W<4>>,
    pub arrives: Signal<In, bool>,
    pub beat: Signal<In, W<512>>,
}

/// The channel's side of a [`ReadClient`].
#[derive(LogicInterface, Default)]
#[join = "ReadClient"]
pub struct ReadServer {
    pub valid: Signal<In, bool>,
    pub ready: Signal<Out, bool>,
    pub address: Signal<In, Address>,
    pub beats: Signal<In, W<4>>,
    pub arrives: Signal<Out, bool>,
    pub beat: Signal<Out, W<512>>,
}

/// Offers a whole burst, and then shows each `beat` until it is `sent`.
#[derive(LogicInterface, Default)]
#[join = "WriteServer"]
pub struct WriteClient {
    pub valid: Signal<Out, bool>,
    pub ready: Signal<In, bool>,
    pub address: Signal<Out, Address>,
    pub beat: Signal<Out, W<512>>,
    pub sent: Signal<In, bool>,
    pub acknowledged: Signal<In, bool>,
}

/// The channel's side of a [`WriteClient`].
#[derive(LogicInterface, Default)]
#[join = "WriteClient"]
pub struct WriteServer {
    pub valid: Signal<In, bool>,
    pub ready: Signal<Out, bool>,
    pub address: Signal<In, Address>,
    pub beat: Signal<In, W<512>>,
    pub sent: Signal<Out, bool>,
    pub acknowledged: Signal<Out, bool>,
}
