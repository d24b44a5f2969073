//! 95% score intervals. Unlike the mean plus or minus two standard errors, they keep their coverage on a few dozen
//! documents, and have a width when every one of them was right.

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// Wilson's interval for a share seen in a sample of this effective `size`.
pub(super) fn share_interval(share: f64, size: f64) -> (f64, f64) {
    let slack = Z * Z / size;
    let centre = share + slack / 2.0;
    let margin = (slack * (share * (1.0 - share)).max(0.0) + slack * slack / 4.0).sqrt();
    ((centre - margin) / (1.0 + slack), (centre + margin) / (1.0 + slack))
}

/// For the share of documents fixed minus the share broken, from `sampled` documents drawn at random.
pub fn gain_interval(fixed: u64, broken: u64, sampled: u64) -> (f64, f64) {
    let size = sampled as f64;
    if sampled == 0 { (-1.0, 1.0) } else { gain_interval_of(fixed as f64 / size, broken as f64 / size, size) }
}

/// Tango's interval for paired proportions (1998), from the shares seen in a sample of this effective `size`.
pub(super) fn gain_interval_of(fixed: f64, broken: f64, size: f64) -> (f64, f64) {
    let net = fixed - broken;
    let is_plausible = |gain: f64| {
        // The likeliest share of broken documents, were `gain` the truth, is the root of a quadratic.
        let linear = (2.0 - net) * gain - fixed - broken;
        let discriminant = linear * linear + 8.0 * broken * gain * (1.0 - gain);
        let broken_share = (discriminant.max(0.0).sqrt() - linear) / 4.0;
        (net - gain).powi(2) <= Z * Z * (2.0 * broken_share + gain * (1.0 - gain)) / size
    };
    let bound_toward = |mut outside: f64| {
        let mut inside = net;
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
    fn tangos_interval_is_wilsons_when_every_document_is_fixed_or_broken() {
        let ((low, high), wilson) = (gain_interval(30, 10, 40), share_interval(0.75, 40.0));
        assert!((low - (2.0 * wilson.0 - 1.0)).abs() < 1e-9, "{low}");
        assert!((high - (2.0 * wilson.1 - 1.0)).abs() < 1e-9, "{high}");
        assert!((wilson.0 - 0.5981).abs() < 1e-4 && (wilson.1 - 0.8581).abs() < 1e-4);
    }

    #[test]
    fn a_sample_that_agrees_throughout_still_leaves_doubt() {
        assert!((0.3..0.9).contains(&gain_interval(10, 0, 10).0));
        let (low, high) = gain_interval(0, 0, 50);
        assert!(low < -0.05 && high > 0.05);
    }

    #[test]
    fn the_whole_population_leaves_none() {
        let (low, high) = gain_interval_of(0.7, 0.2, f64::INFINITY);
        assert!((low - 0.5).abs() < 1e-9 && (high - 0.5).abs() < 1e-9);
        assert_eq!(share_interval(0.7, f64::INFINITY), (0.7, 0.7));
    }
}
