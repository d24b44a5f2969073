//! Products of 8-bit numbers, on the best instructions that the processor has.
//!
//! Every kernel gives the same integers. They are written out here because a general matrix product would first
//! rearrange the activations, which already lie as these instructions want them.

#![expect(unsafe_code, reason = "instructions chosen at run time, which make the encoder several times as fast")]

use std::sync::LazyLock;

use super::lanes::{BLOCK, IntegerLanes};

/// Weights stay within this, because AVX2 adds two products in 16 bits.
pub(super) const LARGEST_WEIGHT: f32 = 64.0;

/// The weights of four inputs, for each output of a block.
pub(super) type Weights = [[i8; 4]; BLOCK];
pub(super) type Sums = [IntegerLanes; BLOCK];

/// A way to multiply that this processor has.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub name: &'static str,
    multiply: unsafe fn(&[Weights], &[IntegerLanes], &mut [Sums]),
}

impl Kernel {
    pub(super) fn best() -> Self {
        static BEST: LazyLock<Kernel> = LazyLock::new(|| Kernel::supported()[0]);
        *BEST
    }

    /// The fastest first.
    fn supported() -> Vec<Self> {
        let kernels = [
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx512vnni").then_some(Self { name: "AVX-512 VNNI", multiply: x86::avx512_vnni }),
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avxvnni").then_some(Self { name: "AVX-VNNI", multiply: x86::avx_vnni }),
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx2").then_some(Self { name: "AVX2", multiply: x86::avx2 }),
            #[cfg(target_arch = "aarch64")]
            std::arch::is_aarch64_feature_detected!("dotprod").then_some(Self { name: "NEON", multiply: arm::neon }),
            Some(Self { name: "plain", multiply: plain }),
        ];
        kernels.into_iter().flatten().collect()
    }

    /// A block of outputs for each group of `inputs`, whose lanes hold four unsigned bytes.
    #[inline(always)]
    pub(super) fn multiply(self, weights: &[Weights], inputs: &[IntegerLanes], sums: &mut [Sums]) {
        // SAFETY: `supported` makes a kernel only if the processor has its instructions.
        unsafe { (self.multiply)(weights, inputs, sums) }
    }
}

fn plain(weights: &[Weights], inputs: &[IntegerLanes], sums: &mut [Sums]) {
    for (group, sums) in inputs.chunks_exact(weights.len()).zip(sums) {
        *sums = Sums::default();
        for (weights, input) in weights.iter().zip(group) {
            for (sum, weights) in sums.iter_mut().zip(weights) {
                for (sum, bytes) in sum.0.iter_mut().zip(input.0) {
                    let product = |index: usize| i32::from(weights[index]) * ((bytes >> (8 * index)) & 0xff);
                    *sum += product(0) + product(1) + product(2) + product(3);
                }
            }
        }
    }
}

/// The body of a kernel for one group, on vectors of `$lanes` integers, `$outputs` outputs at a time.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! by_group {
    ($weights:ident, $inputs:ident, $sums:ident, $vector:ty, $lanes:literal, $outputs:literal, $splat:ident, $dot:expr) => {
        type Vectors = [$vector; 16 / $lanes];
        for (group, sums) in $inputs.chunks_exact($weights.len()).zip($sums) {
            for first in (0..BLOCK).step_by($outputs) {
                let mut held = [[$splat(0); 16 / $lanes]; $outputs];
                for (weights, &input) in $weights.iter().zip(group) {
                    // SAFETY: both are 64 bytes, of which any value is valid.
                    let input = unsafe { transmute::<IntegerLanes, Vectors>(input) };
                    for (held, &weights) in held.iter_mut().zip(&weights[first..first + $outputs]) {
                        let weights = $splat(bytemuck::cast(weights));
                        for (sum, input) in held.iter_mut().zip(input) {
                            *sum = $dot(*sum, input, weights);
                        }
                    }
                }
                for (sum, held) in sums[first..].iter_mut().zip(held) {
                    // SAFETY: as above.
                    *sum = unsafe { transmute::<Vectors, IntegerLanes>(held) };
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{BLOCK, IntegerLanes, Sums, Weights};

    /// There are registers for two groups, which then share each load of a weight.
    #[target_feature(enable = "avx512vnni")]
    pub(super) fn avx512_vnni(weights: &[Weights], inputs: &[IntegerLanes], sums: &mut [Sums]) {
        let [first_sums, second_sums] = sums else {
            by_group!(weights, inputs, sums, __m512i, 16, 8, _mm512_set1_epi32, _mm512_dpbusd_epi32);
            return;
        };
        let (first, second) = inputs.split_at(weights.len());
        let mut held = [[_mm512_setzero_si512(); BLOCK]; 2];
        for ((weights, &first), &second) in weights.iter().zip(first).zip(second) {
            // SAFETY: both are 128 bytes, of which any value is valid.
            let inputs = unsafe { transmute::<[IntegerLanes; 2], [__m512i; 2]>([first, second]) };
            for (output, &weights) in weights.iter().enumerate() {
                let weights = _mm512_set1_epi32(bytemuck::cast(weights));
                held[0][output] = _mm512_dpbusd_epi32(held[0][output], inputs[0], weights);
                held[1][output] = _mm512_dpbusd_epi32(held[1][output], inputs[1], weights);
            }
        }
        // SAFETY: both are 1,024 bytes, of which any value is valid.
        [*first_sums, *second_sums] = unsafe { transmute::<[[__m512i; BLOCK]; 2], [Sums; 2]>(held) };
    }

    #[target_feature(enable = "avxvnni")]
    pub(super) fn avx_vnni(weights: &[Weights], inputs: &[IntegerLanes], sums: &mut [Sums]) {
        by_group!(weights, inputs, sums, __m256i, 8, 4, _mm256_set1_epi32, _mm256_dpbusd_avx_epi32);
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn avx2(weights: &[Weights], inputs: &[IntegerLanes], sums: &mut [Sums]) {
        let dot = |sum, bytes, weights| {
            _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, weights), _mm256_set1_epi16(1)))
        };
        by_group!(weights, inputs, sums, __m256i, 8, 4, _mm256_set1_epi32, dot);
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::{int32x4_t, vdupq_n_s32, veorq_s32};
    use std::mem::transmute;

    use super::{BLOCK, IntegerLanes, Sums, Weights};

    /// `sdot` takes signed bytes, so each is lowered by 128, and 128 times the weights' sum is added back.
    #[target_feature(enable = "dotprod")]
    pub(super) fn neon(weights: &[Weights], inputs: &[IntegerLanes], sums: &mut [Sums]) {
        let sdot = |mut sum: int32x4_t, left: int32x4_t, right: int32x4_t| {
            // SAFETY: it touches only these registers. Its intrinsic is not stable yet.
            unsafe {
                std::arch::asm!(
                    "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) sum, in(vreg) left, in(vreg) right,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            sum
        };
        let lowest = vdupq_n_s32(i32::from_ne_bytes([128; 4]));
        let mut lowered = [vdupq_n_s32(0); 2];
        for &weights in weights {
            // SAFETY: both are 32 bytes, of which any value is valid.
            let [low, high] = unsafe { transmute::<Weights, [int32x4_t; 2]>(weights) };
            lowered = [sdot(lowered[0], lowest, low), sdot(lowered[1], lowest, high)];
        }
        let (dot, groups) = (|sum, bytes, weights| sdot(sum, veorq_s32(bytes, lowest), weights), sums.iter_mut());
        by_group!(weights, inputs, groups, int32x4_t, 4, 4, vdupq_n_s32, dot);
        // SAFETY: as above.
        let lowered = unsafe { transmute::<[int32x4_t; 2], [i32; BLOCK]>(lowered) };
        for (sum, lowered) in sums.iter_mut().flat_map(|sums| sums.iter_mut().zip(lowered)) {
            sum.0 = sum.0.map(|sum| sum - lowered);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_exact_sums() {
        let largest = LARGEST_WEIGHT as i8;
        let scramble = |index: usize| (index as u32).wrapping_mul(2_654_435_761);
        let mut weights = [Weights::default(); 7];
        for (index, weight) in weights.as_flattened_mut().as_flattened_mut().iter_mut().enumerate() {
            *weight = ((scramble(index) >> 24) as i8) % largest;
        }
        let lanes = |row: usize| IntegerLanes(std::array::from_fn(|lane| scramble(16 * row + lane) as i32));
        let mut inputs: Vec<_> = (0..3 * weights.len()).map(lanes).collect();
        // The largest products of either sign.
        (weights[0][0], weights[0][1], inputs[0].0[0]) = ([largest; 4], [-largest; 4], -1);
        for kernel in Kernel::supported() {
            for groups in 1..=3 {
                let mut sums = vec![[IntegerLanes([7; 16]); BLOCK]; groups];
                kernel.multiply(&weights, &inputs[..groups * weights.len()], &mut sums);
                for (group, output, lane) in (0..groups * 128).map(|at| (at / 128, at / 16 % 8, at % 16)) {
                    let bytes = inputs[group * weights.len()..].iter().flat_map(|input| input.0[lane].to_le_bytes());
                    let terms = weights.iter().flat_map(|weights| weights[output]).zip(bytes);
                    let expected: i32 = terms.map(|(weight, byte)| i32::from(weight) * i32::from(byte)).sum();
                    assert_eq!(sums[group][output].0[lane], expected, "{}", kernel.name);
                }
            }
        }
    }
}
