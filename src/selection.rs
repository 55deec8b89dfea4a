//! The statistics from which Python decides which blocks to trust.

use std::iter::zip;

use ndarray::{ArrayView2, ArrayViewMut3, Axis, aview1};

use crate::faces::{Block, Faces};
use crate::kernel::Simd;
use crate::kernel::statistics::{entropy, squared_error, sum_of_squares};
use crate::threads::Threads;

/// Fills `out`, of shape (probes, blocks, 3), with each block's entropy, its sum of squared pixels
/// and its root-mean-square difference from `reference`, which holds a block a row.
pub fn block_statistics(
    probes: Faces,
    blocks: &[Block],
    reference: ArrayView2<f32>,
    threads: Threads,
    mut out: ArrayViewMut3<f64>,
) {
    let simd = Simd::active();
    let probes_a_task = (1_usize << 17).div_ceil(probes.height * probes.width);
    threads.map(
        out.axis_chunks_iter_mut(Axis(0), probes_a_task).enumerate(),
        |(task, mut out)| {
            let mut pixels = vec![0; reference.ncols()];
            for (probe, mut out) in zip(task * probes_a_task.., out.outer_iter_mut()) {
                for ((&block, reference), mut out) in
                    zip(blocks, reference.outer_iter()).zip(out.outer_iter_mut())
                {
                    probes.copy_block(probe, block, &mut pixels);
                    let error = squared_error(
                        simd,
                        &pixels,
                        reference.to_slice().expect("a contiguous row"),
                    );
                    let rmse = (error / pixels.len() as f64).sqrt();
                    out.assign(&aview1(&[
                        entropy(&pixels),
                        sum_of_squares(simd, &pixels),
                        rmse,
                    ]));
                }
            }
        },
    );
}
