//! From pixels to a field of cells that light hardly changes.

use std::array::from_fn;
use std::sync::LazyLock;

use super::face::Face;
use super::field::{CELL_LENGTH, Field};
use super::plane::{Gaussian, HalfRow, Row};
use super::{CHANNELS, FIELD_HEIGHT, FIELD_WIDTH, HEIGHT, WIDTH};
use crate::kernel::Simd;

/// The size of the detail that a field describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// What tells one person from another.
    Fine,
    /// What all faces share.
    Coarse,
}

/// Widths are in pixels, and gradients in the logarithm of grey levels.
struct Filters {
    denoise: Option<Gaussian>,
    shading: Gaussian,
    contrast: Gaussian,
    /// Gradients weaker than this are taken for noise.
    noise: f32,
    pooling: Gaussian,
}

static FINE: LazyLock<Filters> = LazyLock::new(|| Filters {
    denoise: None,
    shading: Gaussian::on_pixel(2.0),
    contrast: Gaussian::on_pixel(1.0),
    noise: 0.01,
    pooling: Gaussian::between_pixels(2.0),
});
static COARSE: LazyLock<Filters> = LazyLock::new(|| Filters {
    denoise: Some(Gaussian::on_pixel(1.5)),
    shading: Gaussian::on_pixel(5.0),
    contrast: Gaussian::on_pixel(3.0),
    noise: 0.005,
    pooling: Gaussian::between_pixels(3.5),
});

/// The rows under the widest pooling.
const RECENT: usize = 16;

/// Light multiplies a face, so it adds to the logarithm. The offset calms the noise in the dark.
static LOGARITHM: LazyLock<[f32; 256]> =
    LazyLock::new(|| from_fn(|grey| (grey as f64 + 8.0).ln() as f32));

/// A filter over 3×3 cells and all channels, by tap and then output, that leaves what the neighbours
/// do not predict. `scripts/face_statistics.py` estimates it.
static WHITENING: LazyLock<[[f32; CHANNELS]; 9 * CHANNELS]> = LazyLock::new(|| {
    let (weights, _) = include_bytes!("statistics/whitening.f32").as_chunks();
    from_fn(|tap| from_fn(|channel| f32::from_le_bytes(weights[channel * 9 * CHANNELS + tap])))
});

/// The field of a face.
pub fn describe(simd: Simd, face: &Face, scale: Scale) -> Field {
    let pooled = directions(simd, face, scale);
    simd.vectorize(
        #[inline(always)]
        || {
            let mut field = Field::blank();
            for y in 0..FIELD_HEIGHT {
                match scale {
                    Scale::Fine => field.set_row(y, &to_cells(&whiten(&pooled, y), 0.25)),
                    Scale::Coarse => field.set_row(y, &to_cells(&pooled[y], 0.1)),
                }
            }
            field
        },
    )
}

/// The first three harmonics of the gradient's direction, pooled around each position.
///
/// They hold what a histogram of six directions would, and need no arctangent: with the gradient
/// as a complex number, they are its powers.
pub fn directions(simd: Simd, face: &Face, scale: Scale) -> Vec<[HalfRow; CHANNELS]> {
    let filters: &Filters = match scale {
        Scale::Fine => &FINE,
        Scale::Coarse => &COARSE,
    };
    simd.vectorize(
        #[inline(always)]
        || {
            let detail = without_shading(face, filters);
            let mut energy = Vec::with_capacity(HEIGHT);
            for y in 0..HEIGHT {
                let [mut across, down] = gradient(&detail, y);
                for x in 0..WIDTH {
                    across[x] = across[x] * across[x] + down[x] * down[x];
                }
                energy.push(across);
            }
            // Only the rows that pooling still needs are kept, so they stay in the cache.
            let mut recent = [[[0.0; WIDTH]; CHANNELS]; RECENT];
            let (mut pooled, mut next) = (Vec::with_capacity(FIELD_HEIGHT), 0);
            for y in 0..FIELD_HEIGHT {
                while next <= filters.pooling.last_pooled(y) {
                    let contrast = filters.contrast.blur(&energy, next);
                    recent[next % RECENT] =
                        harmonics(&gradient(&detail, next), &contrast, filters.noise);
                    next += 1;
                }
                let mut rows = [[0.0; FIELD_WIDTH]; CHANNELS];
                for (channel, row) in rows.iter_mut().enumerate() {
                    *row = filters.pooling.pool(|y| &recent[y % RECENT][channel], y);
                }
                pooled.push(rows);
            }
            pooled
        },
    )
}

/// The logarithm less most of its local mean. Otherwise the slope of a side light would set every
/// gradient's direction and hide the skin's own.
#[inline(always)]
fn without_shading(face: &Face, filters: &Filters) -> Vec<Row> {
    let table = &*LOGARITHM;
    let mut picture = vec![[0.0; WIDTH]; HEIGHT];
    for (value, &grey) in picture.as_flattened_mut().iter_mut().zip(face.pixels()) {
        *value = table[usize::from(grey)];
    }
    if let Some(denoise) = &filters.denoise {
        let noisy = picture.clone();
        for (y, row) in picture.iter_mut().enumerate() {
            *row = denoise.blur(&noisy, y);
        }
    }
    let mut detail = Vec::with_capacity(HEIGHT);

    for y in 0..HEIGHT {
        let mut row = filters.shading.blur(&picture, y);
        for x in 0..WIDTH {
            row[x] = picture[y][x] - 0.9 * row[x];
        }
        detail.push(row);
    }
    detail
}

/// Central differences across and down. Each is zero at the edges that it would cross.
#[inline(always)]
fn gradient(picture: &[Row], y: usize) -> [Row; 2] {
    let [mut across, mut down] = [[0.0; WIDTH]; 2];
    for x in 1..WIDTH - 1 {
        across[x] = 0.5 * (picture[y][x + 1] - picture[y][x - 1]);
    }
    if (1..HEIGHT - 1).contains(&y) {
        for x in 0..WIDTH {
            down[x] = 0.5 * (picture[y + 1][x] - picture[y - 1][x]);
        }
    }
    [across, down]
}

/// The gradient over the local contrast, turned to once, twice and three times its angle.
#[inline(always)]
fn harmonics([across, down]: &[Row; 2], contrast: &Row, noise: f32) -> [Row; CHANNELS] {
    let mut rows = [[0.0; WIDTH]; CHANNELS];
    for x in 0..WIDTH {
        let gain = 1.0 / (contrast[x] + noise * noise).sqrt();
        let (re, im) = (across[x] * gain, down[x] * gain);
        let inverse = 1.0 / (re * re + im * im + 1e-12).sqrt();
        let (cos, sin) = (re * inverse, im * inverse);
        let (re2, im2) = (re * cos - im * sin, re * sin + im * cos);
        (rows[0][x], rows[1][x]) = (re, im);
        (rows[2][x], rows[3][x]) = (re2, im2);
        (rows[4][x], rows[5][x]) = (re2 * cos - im2 * sin, re2 * sin + im2 * cos);
    }
    rows
}

#[inline(always)]
fn whiten(pooled: &[[HalfRow; CHANNELS]], y: usize) -> [HalfRow; CHANNELS] {
    // Neighbouring cells are two positions away. Past the edges the last position repeats.
    let mut padded = [[0.0; FIELD_WIDTH + 4]; 3 * CHANNELS];
    for (index, padded) in padded.iter_mut().enumerate() {
        let source = (y + index / CHANNELS * 2).saturating_sub(2);
        let row = &pooled[source.min(FIELD_HEIGHT - 1)][index % CHANNELS];
        padded[..2].fill(row[0]);
        padded[2..][..FIELD_WIDTH].copy_from_slice(row);
        padded[2 + FIELD_WIDTH..].fill(row[FIELD_WIDTH - 1]);
    }
    let mut white = [[0.0; FIELD_WIDTH]; CHANNELS];
    // A short run of all channels at a time, so that each load serves six sums.
    const RUN: usize = 16;
    let taps = &*WHITENING;
    for start in (0..FIELD_WIDTH).step_by(RUN) {
        let mut sums = [[0.0; RUN]; CHANNELS];
        for (row, taps) in padded.iter().zip(taps.as_chunks::<3>().0) {
            for (column, weights) in taps.iter().enumerate() {
                let values = &row[start + 2 * column..][..RUN];
                for channel in 0..CHANNELS {
                    for x in 0..RUN {
                        sums[channel][x] += weights[channel] * values[x];
                    }
                }
            }
        }
        for (row, sums) in white.iter_mut().zip(&sums) {
            row[start..][..RUN].copy_from_slice(sums);
        }
    }
    white
}

/// Scales each cell to nearly [`CELL_LENGTH`], so that a strong edge counts no more than skin.
/// Cells shorter than `floor` stay short: a flat area resembles nothing.
#[inline(always)]
fn to_cells(rows: &[HalfRow; CHANNELS], floor: f32) -> [HalfRow; CHANNELS] {
    let mut gain = [floor * floor; FIELD_WIDTH];
    for row in rows {
        for x in 0..FIELD_WIDTH {
            gain[x] += row[x] * row[x];
        }
    }
    for gain in &mut gain {
        *gain = CELL_LENGTH / gain.sqrt();
    }
    let mut cells = *rows;
    for row in &mut cells {
        for x in 0..FIELD_WIDTH {
            row[x] *= gain[x];
        }
    }
    cells
}
