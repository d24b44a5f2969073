//! Self-attention, `softmax(Q Kᵀ / √d) V` for each head, over texts that lie end to end.
//!
//! A group of queries meets the keys of every text that has a token in it. Keys of another text get a weight of exactly
//! zero, which changes no sum.

use std::ops::Range;

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

use super::lanes::{BLOCK, LANES, Lanes, Part};

pub(super) struct Attention {
    width: usize,
    head_width: usize,
    /// For each group, the number of each token's text, and the tokens of those texts.
    groups: Vec<(Lanes, Range<usize>)>,
    /// Of each key, for one group of queries.
    weights: Vec<Lanes>,
}

impl Attention {
    /// `texts` are the tokens of each text. They follow one another from 0, and none is empty.
    pub(super) fn new(width: usize, heads: usize, texts: &[Range<usize>]) -> Self {
        let tokens = texts.last().map_or(0, |last| last.end);
        // Lanes past the last token join its text, as queries only.
        let text_of = |token: usize| texts.partition_point(|text| text.end <= token.min(tokens - 1));
        let group = |first: usize| {
            let numbers = Lanes(std::array::from_fn(|lane| text_of(first + lane) as f32));
            (numbers, texts[text_of(first)].start..texts[text_of(first + LANES - 1)].end)
        };
        let groups = (0..tokens).step_by(LANES).map(group).collect();
        Self { width, head_width: width / heads, groups, weights: vec![Lanes::default(); tokens + BLOCK] }
    }

    /// Replaces each query by what it attends to.
    pub(super) fn apply(&mut self, queries: &mut [Lanes], keys: &[Lanes], values: &[Lanes]) {
        Attend { attention: self, queries, keys, values }.dispatch();
    }
}

struct Attend<'a> {
    attention: &'a mut Attention,
    queries: &'a mut [Lanes],
    keys: &'a [Lanes],
    values: &'a [Lanes],
}

impl SimdOp for Attend<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, &mut Attention { width, head_width, ref groups, ref mut weights }) = (isa.f32(), self.attention);
        let (scale, never) = (ops.splat((head_width as f32).sqrt().recip()), ops.splat(f32::NEG_INFINITY));
        for head in (0..width).step_by(head_width) {
            for ((texts, tokens), queries) in groups.iter().zip(self.queries.chunks_exact_mut(width)) {
                let queries = &mut queries[head..head + head_width];
                for part in Part::all(isa) {
                    let (texts, mut highest) = (part.load(texts), never);
                    for block in tokens.start / BLOCK..tokens.end.div_ceil(BLOCK) {
                        let (group, half) = (block / (LANES / BLOCK), block % (LANES / BLOCK));
                        let keys = self.keys[group * width + head..].iter().map(|key| key.0.as_chunks().0[half]);
                        let scores = part.weighted_sums::<BLOCK>(keys.zip(&*queries));
                        for (score, weight) in scores.into_iter().zip(&mut weights[BLOCK * block..][..BLOCK]) {
                            part.store(score, weight);
                        }
                    }
                    let weights = &mut weights[tokens.clone()];
                    for (key, weight) in tokens.clone().zip(&mut *weights) {
                        let same_text = ops.eq(texts, ops.splat(groups[key / LANES].0.0[key % LANES]));
                        let score = ops.select(ops.mul(part.load(weight), scale), never, same_text);
                        highest = ops.max(highest, score);
                        part.store(score, weight);
                    }
                    let mut total = ops.zero();
                    for weight in &mut *weights {
                        let power = Exp::apply(isa, ops.sub(part.load(weight), highest));
                        total = ops.add(total, power);
                        part.store(power, weight);
                    }
                    let mix = Mix { part, width, first_key: tokens.start, weights, share: ops.reciprocal(total) };
                    let (blocks, rest) = queries.as_chunks_mut::<BLOCK>();
                    for (index, outputs) in blocks.iter_mut().enumerate() {
                        mix.apply(&self.values[head + BLOCK * index..], outputs);
                    }
                    for (index, output) in (BLOCK * blocks.len()..).zip(rest) {
                        mix.apply(&self.values[head + index..], std::array::from_mut(output));
                    }
                }
            }
        }
    }
}

/// The mean of the keys' values, by their weights.
struct Mix<'a, I: Isa> {
    part: Part<I>,
    width: usize,
    first_key: usize,
    weights: &'a [Lanes],
    share: I::F32,
}

impl<I: Isa> Mix<'_, I> {
    /// Of the first `N` features of `values`.
    #[inline(always)]
    fn apply<const N: usize>(&self, values: &[Lanes], outputs: &mut [Lanes; N]) {
        let value = |key: usize| {
            let features = &values[key / LANES * self.width..][..N];
            std::array::from_fn(|feature| features[feature].0[key % LANES])
        };
        let terms = self.weights.iter().enumerate().map(|(index, weight)| (value(self.first_key + index), weight));
        let sums = self.part.weighted_sums::<N>(terms);
        for (sum, output) in sums.into_iter().zip(outputs) {
            self.part.store(self.part.isa.f32().mul(sum, self.share), output);
        }
    }
}
