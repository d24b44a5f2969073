//! Which texts go through the model together.

use super::lanes::LANES;

/// Enough to repay reading the weights, few enough that the activations stay in the processor's cache.
const PACK_TOKENS: usize = 128;

/// The positions of the `lengths` above zero, in packs that fill whole groups of lanes as nearly as they can.
pub(super) fn pack(lengths: &[usize], threads: usize) -> Vec<Vec<usize>> {
    let mut by_length = vec![Vec::new(); lengths.iter().max().map_or(0, |longest| longest + 1)];
    for (position, &length) in lengths.iter().enumerate().filter(|&(_, &length)| length > 0) {
        by_length[length].push(position);
    }
    let usual = lengths.iter().sum::<usize>().div_ceil(threads).min(PACK_TOKENS);
    let mut packs = Vec::new();
    while let Some(longest) = by_length.iter().rposition(|positions| !positions.is_empty()) {
        by_length.truncate(longest + 1);
        let (mut room, mut pack) = (usual.max(longest).next_multiple_of(LANES), Vec::new());
        while let Some(position) = by_length[..=room.min(longest)].iter_mut().rev().find_map(Vec::pop) {
            room -= lengths[position];
            pack.push(position);
        }
        packs.push(pack);
    }
    packs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_text_is_packed_once_and_few_lanes_stay_empty() {
        let lengths: Vec<usize> = (0..1000).map(|index| index * 37 % 200).collect();
        let packs = pack(&lengths, 2);
        let mut packed = packs.concat();
        packed.sort_unstable();
        assert_eq!(packed, (0..1000).filter(|&position| lengths[position] > 0).collect::<Vec<_>>());
        let lanes = |pack: &Vec<usize>| pack.iter().map(|&text| lengths[text]).sum::<usize>().next_multiple_of(LANES);
        assert!(packs.iter().map(lanes).sum::<usize>() < lengths.iter().sum::<usize>() * 104 / 100);
        assert_eq!(pack(&[20, 20], 2).len(), 2);
    }
}
