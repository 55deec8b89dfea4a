//! Look-ups in tables of sixteen bytes, for 32 codes at once.
//!
//! A table holds a vector's products with sixteen code words, so one shuffle stands for 32 inner
//! products ("quick ADC": André, Kermarrec and Le Scouarnec 2017).

use super::Simd;

pub const CODES: usize = 32;
/// Each is below 16, or else [`BLANK`].
pub type Codes = [u8; CODES];
pub type Table = [i8; 16];
/// The code whose entry is zero in every table.
pub const BLANK: u8 = 0x80;

/// Each code's entry in `table`.
#[inline(always)]
pub fn look_up(simd: Simd, table: &Table, codes: &Codes) -> [i8; CODES] {
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        use std::arch::x86_64::*;
        // SAFETY: `simd` proves that the CPU has AVX2. The loads read the two arrays whole and need
        // no alignment, and any 32 bytes are a valid result.
        return unsafe {
            let table = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
            let entries = _mm256_shuffle_epi8(table, _mm256_loadu_si256(codes.as_ptr().cast()));
            std::mem::transmute::<__m256i, [i8; CODES]>(entries)
        };
    }
    #[cfg(target_arch = "aarch64")]
    if cfg!(target_feature = "neon") {
        use std::arch::aarch64::*;
        // SAFETY: the target has NEON. The rest is as above.
        return unsafe {
            let (table, codes) = (vld1q_s8(table.as_ptr()), vld1q_u8_x2(codes.as_ptr()));
            let entries = [vqtbl1q_s8(table, codes.0), vqtbl1q_s8(table, codes.1)];
            std::mem::transmute::<[int8x16_t; 2], [i8; CODES]>(entries)
        };
    }
    let _ = simd;
    codes.map(|code| table.get(usize::from(code)).copied().unwrap_or(0))
}

/// Slides 4×4 taps of codes, two positions apart, along a plane of tables whose rows are `PITCH`
/// long. Gives the saturating sum of their entries, column by column, at each of the plane's first
/// `RUN` positions.
#[inline(always)]
pub fn slide<const RUN: usize, const PITCH: usize>(
    simd: Simd,
    plane: &[Table],
    taps: &[Codes; 16],
) -> [[i8; CODES]; RUN] {
    let plane = &plane[..6 * PITCH + 6 + RUN];
    let tables = |x: usize, y: usize| &plane[2 * y * PITCH + 2 * x..][..RUN];
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        use std::arch::x86_64::*;
        // SAFETY: as in `look_up`.
        return unsafe {
            // The compiler keeps sums in registers only if they have a vector's type, and only if
            // it cannot unroll the columns, whose taps share tables.
            let mut sums = [_mm256_setzero_si256(); RUN];
            for x in 0..std::hint::black_box(4).min(4) {
                for y in 0..4 {
                    for (sum, table) in sums.iter_mut().zip(tables(x, y)) {
                        let entries = look_up(simd, table, &taps[4 * y + x]);
                        *sum = _mm256_adds_epi8(*sum, _mm256_loadu_si256(entries.as_ptr().cast()));
                    }
                }
            }
            std::mem::transmute_copy(&sums)
        };
    }
    let mut sums = [[0_i8; CODES]; RUN];
    for x in 0..4 {
        for y in 0..4 {
            for (sums, table) in sums.iter_mut().zip(tables(x, y)) {
                let entries = look_up(simd, table, &taps[4 * y + x]);
                for lane in 0..CODES {
                    sums[lane] = sums[lane].saturating_add(entries[lane]);
                }
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn slide_is_the_saturating_sum_of_entries() {
        let mut rng = fastrand::Rng::with_seed(1);
        let plane: Vec<Table> = (0..6 * 15 + 11)
            .map(|_| from_fn(|_| rng.i8(-50..50)))
            .collect();
        let taps: [Codes; 16] = from_fn(|_| {
            from_fn(|_| match rng.u8(..20) {
                code @ ..16 => code,
                _ => BLANK,
            })
        });
        let expected: [[i8; CODES]; 5] = from_fn(|at| {
            from_fn(|lane| {
                let entry =
                    |t: usize| plane[t / 4 * 30 + t % 4 * 2 + at][usize::from(taps[t][lane])];
                let taps_in_order = (0..16).map(|t| t % 4 * 4 + t / 4);
                let entries = taps_in_order.filter(|&t| taps[t][lane] != BLANK).map(entry);
                entries.fold(0, i8::saturating_add)
            })
        });
        for simd in Simd::supported() {
            assert_eq!(slide::<5, 15>(simd, &plane, &taps), expected, "{simd:?}");
        }
    }
}
