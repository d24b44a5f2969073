//! How sure a sample can make us of a gain in accuracy.

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// A 95% interval for the share of documents fixed minus the share broken, from `sampled` documents drawn at random,
/// without replacement if a `population` is given.
///
/// This is Tango's score interval for paired proportions (1998). Unlike the mean plus or minus two standard errors,
/// it keeps its coverage on a few dozen documents, and has a width when every one of them was fixed.
pub fn gain_interval(fixed: u64, broken: u64, sampled: u64, population: Option<u64>) -> (f64, f64) {
    if sampled == 0 {
        return (-1.0, 1.0);
    }
    let (fixed, broken, sampled) = (fixed as f64, broken as f64, sampled as f64);
    let net = fixed - broken;
    let unseen_share = population.map_or(1.0, |size| (size as f64 - sampled) / (size as f64 - 1.0).max(1.0));
    let is_plausible = |gain: f64| {
        // The likeliest share of broken documents, were `gain` the truth, is the root of a quadratic.
        let linear = (2.0 * sampled - net) * gain - fixed - broken;
        let discriminant = linear * linear + 8.0 * sampled * broken * gain * (1.0 - gain);
        let broken_share = (discriminant.max(0.0).sqrt() - linear) / (4.0 * sampled);
        let variance = sampled * (2.0 * broken_share + gain * (1.0 - gain)) * unseen_share;
        (net - sampled * gain).powi(2) <= Z * Z * variance
    };
    let bound_toward = |mut outside: f64| {
        let mut inside = net / sampled;
        for _ in 0..50 {
            let middle = f64::midpoint(inside, outside);
            *(if is_plausible(middle) { &mut inside } else { &mut outside }) = middle;
        }
        inside
    };
    (bound_toward(-1.0), bound_toward(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_wilsons_interval_when_every_document_is_fixed_or_broken() {
        let (share, count) = (0.75, 40.0);
        let centre = share + Z * Z / (2.0 * count);
        let margin = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
        let as_gain = |bound: f64| 2.0 * bound / (1.0 + Z * Z / count) - 1.0;
        let (low, high) = gain_interval(30, 10, 40, None);
        assert!((low - as_gain(centre - margin)).abs() < 1e-9, "{low}");
        assert!((high - as_gain(centre + margin)).abs() < 1e-9, "{high}");
    }

    #[test]
    fn a_sample_that_agrees_throughout_still_leaves_doubt() {
        assert!((0.3..0.9).contains(&gain_interval(10, 0, 10, None).0));
        let (low, high) = gain_interval(0, 0, 50, None);
        assert!(low < -0.05 && high > 0.05);
    }

    #[test]
    fn the_whole_population_leaves_none() {
        let (low, high) = gain_interval(7, 2, 10, Some(10));
        assert!((low - 0.5).abs() < 1e-9 && (high - 0.5).abs() < 1e-9);
    }
}
