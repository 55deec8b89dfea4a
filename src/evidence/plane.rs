//! Gaussian smoothing of floating-point pictures, written so that the compiler vectorises it.
//!
//! No product is fused with a sum and no sum is reordered, so every CPU gives the same bits.

use super::{FIELD_WIDTH, HEIGHT, WIDTH};

pub type Row = [f32; WIDTH];
pub type HalfRow = [f32; FIELD_WIDTH];

/// How many values one pass keeps in registers.
const RUN: usize = 64;
/// Room on either side of a row for the widest filter.
const MARGIN: usize = 16;

/// Weights that sum to one.
pub struct Gaussian(Vec<f32>);

impl Gaussian {
    /// Centred on a pixel, for [`Self::blur`].
    pub fn on_pixel(sigma: f32) -> Self {
        Self::with_taps(sigma, 2 * (2.4 * sigma).round() as usize + 1)
    }

    /// Centred between two pixels, for [`Self::pool`].
    pub fn between_pixels(sigma: f32) -> Self {
        Self::with_taps(sigma, 2 * (2.2 * sigma).round() as usize)
    }

    fn with_taps(sigma: f32, taps: usize) -> Self {
        let weight = |tap: usize| {
            let distance = (tap as f64 - (taps - 1) as f64 / 2.0) / f64::from(sigma);
            (-0.5 * distance * distance).exp()
        };
        let total: f64 = (0..taps).map(weight).sum();
        Self((0..taps).map(|tap| (weight(tap) / total) as f32).collect())
    }

    /// Row `y` of the blurred picture. Past its edges the last pixels repeat.
    #[inline(always)]
    pub fn blur(&self, picture: &[Row], y: usize) -> Row {
        let before = self.0.len() / 2;
        let padded = self.down(|y| &picture[y], y, before);
        weighted_sum(&self.0, |tap| &padded[MARGIN - before + tap..])
    }

    /// The last row of the picture that row `y` of its pooling reads.
    pub fn last_pooled(&self, y: usize) -> usize {
        (2 * y + self.0.len() / 2).min(HEIGHT - 1)
    }

    /// Row `y` of the blurred picture at half its size. `row` gives the picture's rows.
    #[inline(always)]
    pub fn pool<'a>(&self, row: impl Fn(usize) -> &'a Row, y: usize) -> HalfRow {
        let before = self.0.len() / 2 - 1;
        let padded = self.down(row, 2 * y, before);
        let mut phases = [[0.0; FIELD_WIDTH + MARGIN]; 2];
        for x in 0..FIELD_WIDTH + MARGIN {
            phases[0][x] = padded[2 * x];
            phases[1][x] = padded[2 * x + 1];
        }
        weighted_sum(&self.0, |tap| {
            let start = MARGIN - before + tap;
            &phases[start % 2][start / 2..]
        })
    }

    /// The vertical pass from `before` rows above `y`, with a margin for the horizontal one.
    #[inline(always)]
    fn down<'a>(
        &self,
        row: impl Fn(usize) -> &'a Row,
        y: usize,
        before: usize,
    ) -> [f32; WIDTH + 2 * MARGIN] {
        let row: Row = weighted_sum(&self.0, |tap| {
            row((y + tap).saturating_sub(before).min(HEIGHT - 1))
        });
        let mut padded = [row[0]; WIDTH + 2 * MARGIN];
        padded[MARGIN..][..WIDTH].copy_from_slice(&row);
        padded[MARGIN + WIDTH..].fill(row[WIDTH - 1]);
        padded
    }
}

/// Σ `weights[i]` × the first `N` values of `source(i)`.
#[inline(always)]
fn weighted_sum<'a, const N: usize>(
    weights: &[f32],
    source: impl Fn(usize) -> &'a [f32],
) -> [f32; N] {
    let mut result = [0.0; N];
    for start in (0..N).step_by(RUN) {
        let mut sums = [0.0; RUN];
        for (index, &weight) in weights.iter().enumerate() {
            let values = &source(index)[start..][..RUN];
            for x in 0..RUN {
                sums[x] += weight * values[x];
            }
        }
        result[start..][..RUN].copy_from_slice(&sums);
    }
    result
}
