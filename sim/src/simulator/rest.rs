//! Lets a large block with few inputs skip the steps that would change nothing.

use std::ops::Range;

/// How often a block whose inputs stand still is checked for having come to rest.
pub const CALM_CYCLES: u64 = 16;

/// Steps a block of `words`, unless it is at rest. Nothing outside it writes any of those but the
/// `watched`. After them `state` holds the cycles of calm, whether it rests, and the watched words.
#[inline(always)]
pub fn step_unless_at_rest(
    state: &mut [u64],
    words: usize,
    watched: &[Range<usize>],
    step: fn(&mut [u64]),
) {
    let (own, [calm, is_at_rest, seen @ ..]) = state.split_at_mut(words) else {
        unreachable!("the generator leaves room");
    };
    let mut changes = 0;
    for (word, seen) in watched.iter().cloned().flatten().zip(seen) {
        changes |= std::mem::replace(seen, own[word]) ^ own[word];
    }
    if changes != 0 {
        (*calm, *is_at_rest) = (0, 0);
    }
    if *is_at_rest == 0 {
        *calm += 1;
        let before = calm.is_multiple_of(CALM_CYCLES).then(|| own.to_vec());
        step(own);
        *is_at_rest = before.is_some_and(|before| before == own).into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_rests_once_it_is_still_and_wakes_with_its_input() {
        // An input, a register that follows it slowly, and room for the rest.
        let mut state = [40, 0, 0, 0, 0];
        let follow = |state: &mut [u64]| state[1] = state[0].min(state[1] + 1);
        let input = 0..1;
        let run = |state: &mut [u64; 5], cycles| {
            (0..cycles)
                .for_each(|_| step_unless_at_rest(state, 2, std::slice::from_ref(&input), follow));
            (state[1], state[3])
        };
        assert_eq!(run(&mut state, 39), (39, 0));
        assert_eq!(run(&mut state, 20), (40, 1));
        state[0] = 50;
        assert_eq!(run(&mut state, 1), (41, 0));
    }
}
