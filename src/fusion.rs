//! The totals over blocks from which Python's fusion rules are made.

use std::iter::zip;

use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, Axis};

use crate::kernel::Simd;
use crate::threads::Threads;

/// The product of [`FACTORS`] distances up to this size is finite.
const LARGEST_DISTANCE: f64 = 1e18;
const FACTORS: usize = 16;

/// What to total for each person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Total {
    Min,
    Sum,
    LogSum,
    /// The blocks in which nobody is nearer.
    Votes,
    /// How many people are farther, summed over the blocks.
    Points,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "The distances of kept blocks must lie between 0 and {LARGEST_DISTANCE:e}, and not be NaN."
)]
pub struct BadDistance;

/// Fills `out`, of shape (probes, people), with a total over the kept blocks of `distances`, of
/// shape (probes, blocks, people).
///
/// Distances are raised to `floor`. A block at the floor for everyone abstains, and if all do, the
/// totals are zero.
pub fn total(
    total: Total,
    distances: ArrayView3<f64>,
    kept: ArrayView2<bool>,
    floor: f64,
    threads: Threads,
    mut out: ArrayViewMut2<f64>,
) -> Result<(), BadDistance> {
    let (_, blocks, people) = distances.dim();
    let probes_a_task = (1_usize << 16).div_ceil((blocks * people).max(1));
    let tasks = out.axis_chunks_iter_mut(Axis(0), probes_a_task).enumerate();
    let results = threads.map(tasks, |(task, mut out)| {
        let mut voters = Vec::with_capacity(blocks);
        for (probe, out) in zip(task * probes_a_task.., out.outer_iter_mut()) {
            let rows = zip(
                distances.index_axis_move(Axis(0), probe).into_outer_iter(),
                kept.row(probe),
            );
            let rows = rows
                .filter(|(_, kept)| **kept)
                .map(|(row, _)| row.to_slice().expect("a contiguous row"));
            let out = out.into_slice().expect("a contiguous row");
            Simd::active().vectorize(
                #[inline(always)]
                || {
                    voters.clear();
                    for row in rows {
                        if has_a_say(row, floor)? {
                            voters.push(row);
                        }
                    }
                    total.fill(&voters, floor, out);
                    Ok(())
                },
            )?;
        }
        Ok(())
    });
    results.into_iter().collect()
}

#[inline(always)]
fn has_a_say(row: &[f64], floor: f64) -> Result<bool, BadDistance> {
    let valid = row.iter().fold(true, |valid, distance| {
        valid & (0.0..=LARGEST_DISTANCE).contains(distance)
    });
    valid
        .then(|| row.iter().any(|&distance| distance > floor))
        .ok_or(BadDistance)
}

impl Total {
    /// Totals `rows`, each of which has a distance for each person.
    #[inline(always)]
    pub fn fill(self, rows: &[&[f64]], floor: f64, out: &mut [f64]) {
        out.fill(0.0);
        match self {
            Self::Min if rows.is_empty() => {}
            Self::Min => {
                out.fill(f64::INFINITY);
                combine(rows, out, |least, distance| least.min(distance.max(floor)));
            }
            Self::Sum => combine(rows, out, |sum, distance| sum + distance.max(floor)),
            // A logarithm costs as much as many multiplications.
            Self::LogSum => {
                for rows in rows.chunks(FACTORS) {
                    let mut products = vec![1.0; out.len()];
                    combine(rows, &mut products, |product, distance| {
                        product * distance.max(floor)
                    });
                    zip(&mut *out, products).for_each(|(sum, product)| *sum += product.ln());
                }
            }
            Self::Votes => {
                for &row in rows {
                    // Non-negative floats are ordered as their bits are, and those vectorise.
                    let least = row
                        .iter()
                        .map(|distance| distance.max(floor).to_bits() as i64)
                        .fold(i64::MAX, i64::min);
                    let least = f64::from_bits(least as u64);
                    combine(&[row], out, |votes, distance| {
                        votes + f64::from(distance <= least)
                    });
                }
            }
            Self::Points => {
                let mut order = Vec::with_capacity(out.len());
                for row in rows {
                    order.clear();
                    order.extend(zip(
                        row.iter().map(|distance| distance.max(floor).to_bits()),
                        0_usize..,
                    ));
                    order.sort_unstable_by_key(|&(distance, _)| distance);
                    let mut farther = order.len();
                    for tied in order.chunk_by(|a, b| a.0 == b.0) {
                        farther -= tied.len();
                        tied.iter()
                            .for_each(|&(_, person)| out[person] += farther as f64);
                    }
                }
            }
        }
    }
}

/// Folds each person's distances into their entry of `out`.
#[inline(always)]
fn combine(rows: &[&[f64]], out: &mut [f64], step: impl Fn(f64, f64) -> f64) {
    for &row in rows {
        zip(&mut *out, row).for_each(|(out, &distance)| *out = step(*out, distance));
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;

    #[test]
    fn totals_skip_dropped_and_abstaining_blocks() {
        let distances = array![[
            [2.0, 4.0, 4.0],
            [0.0, 0.5, 0.25],
            [f64::NAN, 1.0, 1.0],
            [8.0, 0.0, 2.0]
        ]];
        let kept = array![[true, true, false, true]];
        let cases = [
            (Total::Min, [2.0, 0.5, 2.0]),
            (Total::Sum, [10.0, 4.5, 6.0]),
            (Total::LogSum, [16_f64.ln(), 2_f64.ln(), 8_f64.ln()]),
            (Total::Votes, [1.0, 1.0, 0.0]),
            (Total::Points, [2.0, 2.0, 1.0]),
        ];
        for (kind, expected) in cases {
            let mut out = Array2::zeros((1, 3));
            total(
                kind,
                distances.view(),
                kept.view(),
                0.5,
                Threads::ONE,
                out.view_mut(),
            )
            .unwrap();
            assert_eq!(out, array![expected], "{kind:?}");
        }
    }
}
