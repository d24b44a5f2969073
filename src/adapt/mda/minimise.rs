//! Limited-memory BFGS, which a cancel can stop and which starts wherever the last fit ended.
//!
//! `argmin` gives the value the same precision as the point, and a sum over many documents needs `f64` where the point
//! is `f32`. Nor has it a back end for our version of `ndarray`.

use std::collections::VecDeque;

use ndarray::Array1;

use crate::progress::Canceled;

/// Past steps that shape the next one.
pub(super) const HISTORY: usize = 8;
const MOST_STEPS: usize = 300;
/// A step that fails even after this many cuts is lost in rounding.
const MOST_CUTS: usize = 8;

/// Descends from `point` until the gradient's norm is at most `goal`. `evaluate` gives a strictly convex function's
/// value and gradient; `first_rate` is a guess at the inverse of its curvature.
pub(super) fn minimise(
    mut point: Array1<f32>,
    first_rate: f32,
    goal: f32,
    evaluate: impl Fn(&Array1<f32>) -> Result<(f64, Array1<f32>), Canceled>,
) -> Result<Array1<f32>, Canceled> {
    let (mut value, mut gradient) = evaluate(&point)?;
    let (mut history, mut rate) = (VecDeque::new(), first_rate);
    for _ in 0..MOST_STEPS {
        if gradient.dot(&gradient).sqrt() <= goal {
            break;
        }
        let (mut step, mut accepted) = (direction(&gradient, &history, rate), None);
        for _ in 0..MOST_CUTS {
            let (next, slope) = (&point + &step, f64::from(gradient.dot(&step)));
            let (next_value, next_gradient) = evaluate(&next)?;
            if next_value < value + 1e-4 * slope {
                accepted = Some((next, next_value, next_gradient));
                break;
            }
            // To the bottom of the parabola through what is known.
            step *= (-slope / (2.0 * (next_value - value - slope))).clamp(0.05, 0.5) as f32;
        }
        let Some((next, next_value, next_gradient)) = accepted else { break };
        let turn = &next_gradient - gradient;
        let curvature = step.dot(&turn);
        if curvature > 0.0 {
            rate = curvature / turn.dot(&turn);
            history.truncate(HISTORY - 1);
            history.push_front(PastStep { step, turn, curvature });
        }
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    Ok(point)
}

struct PastStep {
    step: Array1<f32>,
    /// The change in the gradient.
    turn: Array1<f32>,
    curvature: f32,
}

/// The two-loop recursion; `history` has the latest step first.
fn direction(gradient: &Array1<f32>, history: &VecDeque<PastStep>, rate: f32) -> Array1<f32> {
    let (mut direction, mut shares) = (-gradient, Vec::new());
    for past in history {
        let share = past.step.dot(&direction) / past.curvature;
        direction.scaled_add(-share, &past.turn);
        shares.push(share);
    }
    direction *= rate;
    for (past, share) in history.iter().zip(shares).rev() {
        let taken = past.turn.dot(&direction) / past.curvature;
        direction.scaled_add(share - taken, &past.step);
    }
    direction
}
