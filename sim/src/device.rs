//! A design seen from outside.

use std::ops::Range;

use crate::Error;

/// A clocked design, reached through its ports alone.
pub trait Device: Send {
    /// Every port but the clock.
    fn ports(&self) -> &'static [Port];

    /// The ports' values, inputs before outputs. Bits above a port's width must stay zero.
    fn pins(&mut self) -> &mut [u64];

    /// One rising edge of the clock, after which the outputs have settled.
    fn tick(&mut self) -> Result<(), Error>;

    /// The port of that name.
    fn port(&self, name: &str) -> Result<Port, Error> {
        let port = self.ports().iter().find(|port| port.name == name);
        port.copied().ok_or_else(|| Error::NoPort(name.into()))
    }
}

/// An input or output of a [`Device`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// Its fields and indices, such as `memory.3.araddr`.
    pub name: &'static str,
    /// In bits.
    pub width: usize,
    /// Where its lowest word lies in [`Device::pins`].
    pub offset: usize,
    /// Whether the device reads it.
    pub is_input: bool,
}

impl Port {
    /// Where its words lie in [`Device::pins`], the lowest first.
    pub fn words(&self) -> Range<usize> {
        self.offset..self.offset + self.width.div_ceil(64)
    }
}

/// How many words `ports` take.
pub(crate) fn pin_count<'a>(ports: impl IntoIterator<Item = &'a Port>) -> usize {
    ports.into_iter().map(|port| port.words().len()).sum()
}

/// Defines a struct that holds the offsets of a bus's pins.
macro_rules! bus_pins {
    ($name:ident: $($pin:ident)*) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name {
            $(pub $pin: usize),*
        }

        impl $name {
            pub fn find(device: &dyn $crate::Device, bus: &str) -> Result<Self, $crate::Error> {
                Ok(Self {
                    $($pin: device.port(&format!("{bus}.{}", stringify!($pin)))?.offset),*
                })
            }
        }
    };
}

pub(crate) use bus_pins;
