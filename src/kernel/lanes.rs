//! Products of 8-bit pairs, summed in sixteen 16-bit lanes.
//!
//! Sums wrap. That is exact whenever the final value fits 16 bits, and needs one multiplication
//! and one addition for 32 products, which is the rate of a dot-product instruction. The two
//! products of a pair must sum within 16 bits, as they do for unsigned values below 128.

use super::Simd;

pub const LANES: usize = 16;
pub type Lanes = [i16; LANES];

/// For each lane of `N` vectors, the sum over all steps of the product of a pair.
#[inline(always)]
pub fn dot<const N: usize>(
    simd: Simd,
    start: &[Lanes; N],
    unsigned: &[[[[u8; 2]; LANES]; N]],
    signed: &[[[[i8; 2]; LANES]; N]],
) -> [Lanes; N] {
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: `simd` proves that the CPU has AVX2.
        return unsafe { avx2::dot(start, unsigned, signed) };
    }
    let _ = simd;
    let mut sums = *start;
    for (unsigned, signed) in unsigned.iter().zip(signed) {
        let pairs = unsigned.as_flattened().iter().zip(signed.as_flattened());
        for (sum, (&a, &b)) in sums.as_flattened_mut().iter_mut().zip(pairs) {
            *sum = sum.wrapping_add(pair_product(a, b));
        }
    }
    sums
}

/// Slides 4×4 taps, two positions apart, over a plane whose rows are `PITCH` long, and adds the
/// result at each of `ROWS` × 16 positions from the plane's start to `sums`.
///
/// # Panics
/// If the plane ends before the last position's last tap.
#[inline(always)]
pub fn correlate<const ROWS: usize, const PITCH: usize>(
    simd: Simd,
    plane: &[[u8; 2]],
    taps: &[[i8; 2]; 16],
    sums: &mut [Lanes; ROWS],
) {
    let plane = &plane[..(ROWS + 5) * PITCH + 6 + LANES];
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: `simd` proves that the CPU has AVX2, and the plane was just cut to its length.
        return unsafe { avx2::correlate::<ROWS, PITCH>(plane, taps, sums) };
    }
    let _ = simd;
    for (row, sums) in sums.iter_mut().enumerate() {
        for (index, &tap) in taps.iter().enumerate() {
            let values = &plane[(row + index / 4 * 2) * PITCH + index % 4 * 2..][..LANES];
            for (sum, &value) in sums.iter_mut().zip(values) {
                *sum = sum.wrapping_add(pair_product(value, tap));
            }
        }
    }
}

/// The product over 65,536, which compiles to one instruction for all lanes.
#[inline(always)]
pub fn high_product(a: u16, b: u16) -> u16 {
    ((u32::from(a) * u32::from(b)) >> 16) as u16
}

#[inline(always)]
fn pair_product(a: [u8; 2], b: [i8; 2]) -> i16 {
    (i16::from(a[0]) * i16::from(b[0])).wrapping_add(i16::from(a[1]) * i16::from(b[1]))
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{LANES, Lanes};

    #[inline]
    #[target_feature(enable = "avx2")]
    fn load<T>(values: &[T; LANES]) -> __m256i {
        const { assert!(size_of::<T>() == 2) };
        // SAFETY: the array has the vector's 32 bytes, and the load needs no alignment.
        unsafe { _mm256_loadu_si256(values.as_ptr().cast()) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn store(lanes: &mut Lanes, vector: __m256i) {
        // SAFETY: the array has the vector's 32 bytes, and the store needs no alignment.
        unsafe { _mm256_storeu_si256(lanes.as_mut_ptr().cast(), vector) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn dot<const N: usize>(
        start: &[Lanes; N],
        unsigned: &[[[[u8; 2]; LANES]; N]],
        signed: &[[[[i8; 2]; LANES]; N]],
    ) -> [Lanes; N] {
        let mut sums = [_mm256_setzero_si256(); N];
        for (unsigned, signed) in unsigned.iter().zip(signed) {
            for n in 0..N {
                let products = _mm256_maddubs_epi16(load(&unsigned[n]), load(&signed[n]));
                sums[n] = _mm256_add_epi16(sums[n], products);
            }
        }
        let mut result = [[0; LANES]; N];
        for n in 0..N {
            store(&mut result[n], _mm256_add_epi16(sums[n], load(&start[n])));
        }
        result
    }

    /// # Safety
    /// `plane` must hold `(ROWS + 5) * PITCH + 6 + LANES` pairs.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn correlate<const ROWS: usize, const PITCH: usize>(
        plane: &[[u8; 2]],
        taps: &[[i8; 2]; 16],
        sums: &mut [Lanes; ROWS],
    ) {
        let mut vectors = [_mm256_setzero_si256(); ROWS];
        for row in 0..ROWS {
            vectors[row] = load(&sums[row]);
        }
        for x in 0..4 {
            // Rows two apart read the same positions, so a load serves up to four taps.
            let mut column = [_mm256_setzero_si256(); 4];
            for y in 0..4 {
                let tap = taps[4 * y + x].map(i8::cast_unsigned);
                column[y] = _mm256_set1_epi16(i16::from_le_bytes(tap));
            }
            for (row, vector) in vectors.iter_mut().enumerate() {
                for (y, &tap) in column.iter().enumerate() {
                    let at = (row + 2 * y) * PITCH + 2 * x;
                    // SAFETY: `at + LANES` is at most the length that the caller promises.
                    let values = unsafe { _mm256_loadu_si256(plane.as_ptr().add(at).cast()) };
                    *vector = _mm256_add_epi16(*vector, _mm256_maddubs_epi16(values, tap));
                }
            }
        }
        for row in 0..ROWS {
            store(&mut sums[row], vectors[row]);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    fn product(a: [u8; 2], b: [i8; 2]) -> i64 {
        i64::from(a[0]) * i64::from(b[0]) + i64::from(a[1]) * i64::from(b[1])
    }

    #[test]
    fn dot_is_the_wide_sum_modulo_16_bits() {
        let mut rng = fastrand::Rng::with_seed(1);
        for steps in [0, 1, 8, 24] {
            let unsigned: Vec<[[[u8; 2]; LANES]; 3]> = (0..steps)
                .map(|_| from_fn(|_| from_fn(|_| from_fn(|_| rng.u8(..128)))))
                .collect();
            let signed: Vec<[[[i8; 2]; LANES]; 3]> = (0..steps)
                .map(|_| from_fn(|_| from_fn(|_| from_fn(|_| rng.i8(..)))))
                .collect();
            let expected: [Lanes; 3] = from_fn(|n| {
                from_fn(|lane| {
                    let term =
                        |step: usize| product(unsigned[step][n][lane], signed[step][n][lane]);
                    (7 + (0..steps).map(term).sum::<i64>()) as i16
                })
            });
            for simd in Simd::supported() {
                assert_eq!(dot(simd, &[[7; LANES]; 3], &unsigned, &signed), expected);
            }
        }
    }

    #[test]
    fn correlate_is_the_wide_sum_up_to_the_planes_last_pair() {
        let mut rng = fastrand::Rng::with_seed(2);
        let plane: Vec<[u8; 2]> = (0..10 * 23 + 22)
            .map(|_| from_fn(|_| rng.u8(..128)))
            .collect();
        let taps: [[i8; 2]; 16] = from_fn(|_| from_fn(|_| rng.i8(..)));
        let expected: [Lanes; 5] = from_fn(|y| {
            from_fn(|x| {
                let term = |t: usize| product(plane[(y + t / 4 * 2) * 23 + x + t % 4 * 2], taps[t]);
                (-3 + (0..16).map(term).sum::<i64>()) as i16
            })
        });
        for simd in Simd::supported() {
            let mut sums = [[-3; LANES]; 5];
            correlate::<5, 23>(simd, &plane, &taps, &mut sums);
            assert_eq!(sums, expected);
        }
    }

    #[test]
    #[should_panic(expected = "out of range")]
    fn correlate_refuses_a_short_plane() {
        let plane = [[0; 2]; 10 * 23 + 21];
        correlate::<5, 23>(Simd::active(), &plane, &[[0; 2]; 16], &mut [[0; LANES]; 5]);
    }
}
