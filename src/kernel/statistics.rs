//! What partition selection needs to know of a block (Koc 2021, eq. 22 to 24).

use std::array;
use std::iter::zip;
use std::mem;
use std::sync::LazyLock;

use super::Simd;

/// The exact sum of the squared pixels.
pub fn sum_of_squares(simd: Simd, pixels: &[u8]) -> f64 {
    simd.vectorize(
        #[inline(always)]
        || {
            let mut total = 0.0;
            // An i32 holds 33,025 squares.
            for chunk in pixels.chunks(1 << 15) {
                total += f64::from(
                    chunk
                        .iter()
                        .map(|&pixel| i32::from(pixel).pow(2))
                        .sum::<i32>(),
                );
            }
            total
        },
    )
}

/// The sum of the squared differences between `pixels` and `reference`.
pub fn squared_error(simd: Simd, pixels: &[u8], reference: &[f32]) -> f64 {
    const LANES: usize = 32;
    simd.vectorize(
        #[inline(always)]
        || {
            let square = |pixel: u8, reference: f32| (f32::from(pixel) - reference).powi(2);
            let (steps, rest) = pixels.as_chunks::<LANES>();
            let (reference_steps, reference_rest) = reference.as_chunks::<LANES>();
            let mut total: f64 = zip(rest, reference_rest)
                .map(|(&a, &b)| f64::from(square(a, b)))
                .sum();
            // Short runs keep the rounding of f32 from piling up.
            for (run, reference_run) in zip(steps.chunks(64), reference_steps.chunks(64)) {
                let mut sums = [0.0; LANES];
                for (pixels, reference) in zip(run, reference_run) {
                    for lane in 0..LANES {
                        sums[lane] += square(pixels[lane], reference[lane]);
                    }
                }
                total += sums.into_iter().map(f64::from).sum::<f64>();
            }
            total
        },
    )
}

/// The entropy in bits of the histogram of `pixels`. It is exactly zero for a flat block.
pub fn entropy(pixels: &[u8]) -> f64 {
    // It is (n log n − Σ c log c) / n, for n pixels and the counts c of their levels. The terms of
    // counts below `RARE` are looked up. The others find a zero there, and are added afterwards.
    const RARE: u32 = 2047;
    fn term(count: u32) -> f64 {
        f64::from(count) * f64::from(count.max(1)).log2()
    }
    static TERMS: LazyLock<[f64; RARE as usize + 1]> =
        LazyLock::new(|| array::from_fn(|count| term(count as u32 % RARE)));
    let (terms, size) = (&*TERMS, pixels.len() as u32);
    let listed = |count: u32| terms[count.min(RARE) as usize];
    let entropy = |sum: f64| (term(size) - sum) / f64::from(size);

    // A small block has fewer pixels than levels. Each level's count is taken at its first pixel.
    if pixels.len() < 256 {
        let mut counts = [0_u8; 256];
        pixels
            .iter()
            .for_each(|&pixel| counts[usize::from(pixel)] += 1);
        let first = |&pixel: &u8| listed(mem::take(&mut counts[usize::from(pixel)]).into());
        return entropy(pixels.iter().map(first).sum());
    }
    // Neighbours are often equal. Counting them apart keeps each from waiting for the last.
    let mut tables = [[0_u32; 256]; 4];
    let (steps, rest) = pixels.as_chunks::<4>();
    for step in steps {
        zip(&mut tables, step).for_each(|(table, &pixel)| table[usize::from(pixel)] += 1);
    }
    rest.iter()
        .for_each(|&pixel| tables[0][usize::from(pixel)] += 1);
    let counts: [u32; 256] = array::from_fn(|level| tables.iter().map(|table| table[level]).sum());
    let mut sums = [0.0; 4];
    for counts in counts.as_chunks::<4>().0 {
        zip(&mut sums, counts).for_each(|(sum, &count)| *sum += listed(count));
    }
    if counts.iter().fold(0, |all, count| all | count) >= RARE {
        let rare = counts.into_iter().filter(|&count| count >= RARE);
        sums[0] += rare.map(term).sum::<f64>();
    }
    entropy(sums.iter().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [usize; 9] = [1, 31, 33, 255, 256, 2046, 2047, 2051, 70_000];

    #[test]
    fn sums_match_naive_loops() {
        let mut rng = fastrand::Rng::with_seed(3);
        for (simd, size) in Simd::supported().flat_map(|simd| SIZES.map(|size| (simd, size))) {
            assert_eq!(
                sum_of_squares(simd, &vec![255; size]),
                65_025.0 * size as f64
            );

            let pixels: Vec<u8> = (0..size).map(|_| rng.u8(..)).collect();
            let reference: Vec<f32> = (0..size).map(|_| 255.0 * rng.f32()).collect();
            let terms =
                zip(&pixels, &reference).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2));
            let ratio = squared_error(simd, &pixels, &reference) / terms.sum::<f64>();
            assert!((ratio - 1.0).abs() < 1e-6, "{simd:?}, {size} pixels");
        }
    }

    #[test]
    fn entropy_counts_bits() {
        for size in SIZES {
            assert_eq!(entropy(&vec![7; size]), 0.0);
            let quarters: Vec<u8> = [0, 0, 9, 255].repeat(size);
            assert!((entropy(&quarters) - 1.5).abs() < 1e-12, "{size} pixels");
        }
    }
}
