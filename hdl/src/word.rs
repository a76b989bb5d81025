//! The unsigned word that every signal carries.
//!
//! rust-hdl's own `Bits` keeps a `bool` for each bit above 32 and multiplies only 16 by 16.
//! `#[hdl_gen]` translates by name, so a type with the same method names can stand in for it.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use ruint::aliases::U512;
use rust_hdl_core::prelude::{Bits, Constant, Synth, TypeDescriptor, VCDValue, VerilogLiteral};

/// `N` bits, at most 512. Arithmetic wraps at `N` bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct W<const N: usize>(U512);

impl<const N: usize> W<N> {
    const MASK: U512 = U512::MAX.wrapping_shr(512 - N);

    fn wrap(value: U512) -> Self {
        Self(value & Self::MASK)
    }

    /// Joins 64-bit words, the lowest first.
    pub fn from_words(words: &[u64]) -> Self {
        Self::wrap(U512::from_limbs_slice(words))
    }

    /// The 64-bit words, the lowest first.
    pub fn words(&self) -> &[u64] {
        &self.0.as_limbs()[..N.div_ceil(64)]
    }

    /// The lowest 64 bits.
    pub fn low(self) -> u64 {
        self.0.as_limbs()[0]
    }

    /// The value as an offset for [`get_bits`](Self::get_bits).
    pub fn index(self) -> usize {
        self.low() as usize
    }

    /// One bit.
    pub fn get_bit(self, index: usize) -> bool {
        self.0.bit(index)
    }

    /// `M` bits from `offset` up. Bits past the top are zero.
    pub fn get_bits<const M: usize>(self, offset: usize) -> W<M> {
        W::wrap(self.0 >> offset)
    }

    /// Whether any bit is set.
    pub fn any(self) -> bool {
        !self.0.is_zero()
    }

    /// Whether every bit is set.
    pub fn all(self) -> bool {
        self.0 == Self::MASK
    }

    /// Whether an odd number of bits is set.
    pub fn xor(self) -> bool {
        self.0.count_ones() % 2 == 1
    }

    fn to_hdl_bits(self) -> Bits<N> {
        (0..N).fold(Bits::default(), |bits, i| {
            bits.replace_bit(i, self.get_bit(i))
        })
    }
}

/// Zero-extends or truncates `N` bits to `M`. Inside a loop, where `#[hdl_gen]` cannot evaluate a
/// cast's argument, `get_bits::<M>(0)` does the same.
pub fn bit_cast<const M: usize, const N: usize>(word: impl Into<W<N>>) -> W<M> {
    word.into().get_bits(0)
}

/// A named constant of `N` bits. Of Rust's own, a block can use only the offsets in `at.rs`.
pub fn constant<const N: usize>(value: usize) -> Constant<W<N>> {
    let word = W::from(value as u64);
    assert_eq!(word.index(), value, "a constant must fit its {N} bits");
    Constant::new(word)
}

impl<const N: usize> Synth for W<N> {
    const BITS: usize = N;

    fn descriptor() -> TypeDescriptor {
        Bits::<N>::descriptor()
    }

    fn vcd(self) -> VCDValue {
        self.to_hdl_bits().vcd()
    }

    fn verilog(self) -> VerilogLiteral {
        self.to_hdl_bits().verilog()
    }
}

impl<const N: usize> From<u64> for W<N> {
    fn from(value: u64) -> Self {
        Self::from_words(&[value])
    }
}

impl<const N: usize> From<bool> for W<N> {
    fn from(bit: bool) -> Self {
        u64::from(bit).into()
    }
}

macro_rules! binary_operators {
    ($($operator:ident $method:ident $wrapping:ident),*) => {$(
        impl<const N: usize> $operator for W<N> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::wrap(self.0.$wrapping(other.0))
            }
        }

        impl<const N: usize> $operator<u64> for W<N> {
            type Output = Self;

            fn $method(self, other: u64) -> Self {
                self.$method(Self::from(other))
            }
        }
    )*};
}

binary_operators!(
    Add add wrapping_add, Sub sub wrapping_sub, Mul mul wrapping_mul,
    BitAnd bitand bitand, BitOr bitor bitor, BitXor bitxor bitxor
);

macro_rules! shifts {
    ($($operator:ident $method:ident),*) => {$(
        impl<const N: usize> $operator<usize> for W<N> {
            type Output = Self;

            fn $method(self, places: usize) -> Self {
                Self::wrap(self.0.$method(places))
            }
        }

        impl<const N: usize, const M: usize> $operator<W<M>> for W<N> {
            type Output = Self;

            fn $method(self, places: W<M>) -> Self {
                self.$method(places.index())
            }
        }
    )*};
}

shifts!(Shl shl, Shr shr);

impl<const N: usize> Not for W<N> {
    type Output = Self;

    fn not(self) -> Self {
        Self::wrap(!self.0)
    }
}

impl<const N: usize> PartialEq<u64> for W<N> {
    fn eq(&self, other: &u64) -> bool {
        self.0 == U512::from(*other)
    }
}

impl<const N: usize> PartialOrd<u64> for W<N> {
    fn partial_cmp(&self, other: &u64) -> Option<Ordering> {
        self.0.partial_cmp(&U512::from(*other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_wraps_at_the_width() {
        let (a, b) = (W::<8>::from(254), W::<8>::from(34));
        assert_eq!(a + b, 32);
        assert_eq!(b - a, 36);
        assert_eq!(!a, 1);
        assert_eq!(a << 4, 0xe0);
    }

    #[test]
    fn slices_cross_words_and_read_zero_past_the_top() {
        let word = W::<192>::from_words(&[1 << 63, 1, 7]);
        assert_eq!(word.get_bits::<4>(63), 3);
        assert_eq!(word.get_bits::<128>(128).words(), [7, 0]);
    }
}
