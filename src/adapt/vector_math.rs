//! `exp`, `ln` and folds, written so that loops over them vectorise.
//!
//! They use plain arithmetic in a fixed order, so unlike the system's library they give the same bits everywhere.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const MANTISSA_BITS: u32 = 23;

/// For `x` up to 0, within a few millionths of the result; 0 below -60, which keeps subnormal numbers out.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    // Adding this rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let taylor = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = taylor.iter().fold(1.0 / 720.0, |sum, coefficient| sum * rest + coefficient);
    let power_of_two = f32::from_bits(rounded.to_bits().wrapping_add(127) << MANTISSA_BITS);
    if x > -60.0 { series * power_of_two } else { 0.0 }
}

/// For a positive, normal `x`, within a few millionths.
#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    // x = 2^exponent · mantissa, with the mantissa between √½ and √2.
    let exponent = (x.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let mantissa = f32::from_bits((x.to_bits() as i32 - (exponent << MANTISSA_BITS)) as u32);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    exponent as f32 * LN_2 + ratio * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

/// Folds eight numbers at a time. `start` must leave any number as it is.
#[inline(always)]
pub(super) fn fold_lanes(numbers: &[f32], start: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let (chunks, rest) = numbers.as_chunks::<8>();
    let rest = rest.iter().copied().fold(start, &combine);
    if chunks.is_empty() {
        return rest;
    }
    let mut lanes = [start; 8];
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| combine(lanes[lane], chunk[lane]));
    }
    lanes.into_iter().fold(rest, combine)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for x in (0..5900).map(|step| step as f32 / -100.0) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 5e-6, "exp({x})");
            assert!((super::ln(x.exp()) - x).abs() < 1e-5, "ln(exp({x}))");
            assert!((super::ln((-x).exp()) + x).abs() < 1e-5, "ln(exp(-{x}))");
        }
        assert_eq!([super::exp(0.0), super::exp(-1e9), super::exp(f32::NEG_INFINITY)], [1.0, 0.0, 0.0]);
    }
}
