//! How activations lie in memory: 16 tokens side by side, one to a SIMD lane.
//!
//! A *group* is a [`Lanes`] for each feature of 16 tokens, and a matrix is its groups end to end. No sum runs across
//! lanes, so a token's numbers depend neither on its neighbours nor on how wide the processor's vectors are.

use bytemuck::{Pod, Zeroable};
use rten_simd::Isa;
use rten_simd::ops::{BitOps, NumOps};

pub(super) const LANES: usize = 16;
/// How many sums a product keeps in registers: enough to hide the latency of an instruction.
pub(super) const BLOCK: usize = 8;

/// One feature of 16 tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Zeroable, Pod)]
#[repr(C, align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

/// An integer, or four bytes, for each of 16 tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Zeroable, Pod)]
#[repr(C, align(64))]
pub(super) struct IntegerLanes(pub [i32; LANES]);

/// As many of the 16 lanes as one of the processor's vectors holds.
#[derive(Clone, Copy)]
pub(super) struct Part<I> {
    pub isa: I,
    first: usize,
}

impl<I: Isa> Part<I> {
    #[inline(always)]
    pub(super) fn all(isa: I) -> impl Iterator<Item = Self> {
        let length = isa.f32().len();
        (0..LANES / length).map(move |index| Self { isa, first: index * length })
    }

    #[inline(always)]
    pub(super) fn load(self, lanes: &Lanes) -> I::F32 {
        self.isa.f32().load(&lanes.0[self.first..])
    }

    #[inline(always)]
    pub(super) fn store(self, vector: I::F32, lanes: &mut Lanes) {
        self.isa.f32().store(vector, &mut lanes.0[self.first..]);
    }

    #[inline(always)]
    pub(super) fn load_integers(self, lanes: &IntegerLanes) -> I::I32 {
        self.isa.i32().load(&lanes.0[self.first..])
    }

    #[inline(always)]
    pub(super) fn store_integers(self, vector: I::I32, lanes: &mut IntegerLanes) {
        self.isa.i32().store(vector, &mut lanes.0[self.first..]);
    }

    /// `N` weighted sums of the same lanes.
    #[inline(always)]
    pub(super) fn weighted_sums<'a, const N: usize>(
        self,
        terms: impl Iterator<Item = ([f32; N], &'a Lanes)>,
    ) -> [I::F32; N] {
        let ops = self.isa.f32();
        let mut sums = [ops.zero(); N];
        for (weights, lanes) in terms {
            let vector = self.load(lanes);
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum = ops.mul_add(ops.splat(weight), vector, *sum);
            }
        }
        sums
    }
}
