//! Exact products with AVX2.
//!
//! Its 8-bit multiply saturates, so pixels are widened to 16 bits. The plain loop is then bound by
//! the two ports that can multiply. Winograd's inner product (1968) trades half the multiplies for
//! additions, which every port can do:
//!
//! a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁
//!
//! The last two terms each depend on one row alone, and are summed once a row by [`pair_sum`].

use std::arch::x86_64::*;
use std::array;
use std::iter::zip;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::TILE;
use super::bins::{self, Step};
use super::rows::{SLAB, STEP};

/// How far ahead of its loads the kernel prefetches a stored row, in bytes.
const LOOKAHEAD: usize = 1024;

/// The even and the odd pixels of one step, each widened to 16 bits.
type Halves = [__m256i; 2];

#[inline]
#[target_feature(enable = "avx2")]
fn split(pixels: &[u8; STEP]) -> Halves {
    // SAFETY: the load reads the 32 bytes of `pixels`, and needs no alignment.
    let words = unsafe { _mm256_loadu_si256(pixels.as_ptr().cast()) };
    [
        _mm256_and_si256(words, _mm256_set1_epi16(0xff)),
        _mm256_srli_epi16::<8>(words),
    ]
}

/// The sum of the lanes of each of up to eight vectors.
#[inline]
#[target_feature(enable = "avx2")]
fn totals<const N: usize>(vectors: [__m256i; N]) -> [i32; TILE] {
    let at = |index: usize| {
        vectors
            .get(index)
            .copied()
            .unwrap_or(_mm256_setzero_si256())
    };
    let two = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let four = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
    let low = four(two(at(0), at(1)), two(at(2), at(3)));
    let high = four(two(at(4), at(5)), two(at(6), at(7)));
    let sums = _mm256_add_epi32(
        _mm256_blend_epi32::<0xf0>(low, high),
        _mm256_permute2x128_si256::<0x21>(low, high),
    );
    // SAFETY: both types are 32 bytes, and any bits are valid in either.
    unsafe { std::mem::transmute(sums) }
}

/// The sum of a₀a₁ over a row's pairs of neighbouring pixels.
#[target_feature(enable = "avx2")]
pub fn pair_sum(row: &[u8]) -> i32 {
    let mut sum = _mm256_setzero_si256();
    for step in row.as_chunks().0 {
        let [even, odd] = split(step);
        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(even, odd));
    }
    totals([sum])[0]
}

/// Adds the product of stored row `i` and probe `j` to `out[i * probes.len() + j]`.
///
/// `stored` holds the rows end to end, and `pair_sums` the [`pair_sum`] of each. There are at most
/// [`TILE`] probes.
#[target_feature(enable = "avx2")]
pub fn add_products(stored: &[u8], pair_sums: &[i32], probes: &[&[u8]], out: &mut [f64]) {
    match probes.len() {
        1 => add_tile::<1>(stored, pair_sums, probes, out),
        2 => add_tile::<2>(stored, pair_sums, probes, out),
        3 => add_tile::<3>(stored, pair_sums, probes, out),
        4 => add_tile::<4>(stored, pair_sums, probes, out),
        5 => add_tile::<5>(stored, pair_sums, probes, out),
        6 => add_tile::<6>(stored, pair_sums, probes, out),
        7 => add_tile::<7>(stored, pair_sums, probes, out),
        _ => add_tile::<TILE>(stored, pair_sums, probes, out),
    }
}

/// `N` probes stay in the first-level cache while every stored row streams past them.
#[target_feature(enable = "avx2")]
fn add_tile<const N: usize>(stored: &[u8], pair_sums: &[i32], probes: &[&[u8]], out: &mut [f64]) {
    let width = probes[0].len();
    // On the stack and not cleared: against one person's few rows, either would cost as much as they.
    let mut steps = [MaybeUninit::<[Halves; N]>::uninit(); SLAB / STEP];
    let steps = &mut steps[..width / STEP];
    let probes: [_; N] = array::from_fn(|probe| &probes[probe].as_chunks().0[..steps.len()]);
    let mut probe_pairs = [_mm256_setzero_si256(); N];
    for (index, step) in steps.iter_mut().enumerate() {
        let step = step.write(array::from_fn(|probe| split(&probes[probe][index])));
        for (sum, [even, odd]) in zip(&mut probe_pairs, step) {
            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(*even, *odd));
        }
    }
    // SAFETY: the loop has written every step.
    let (steps, probe_pairs) = (unsafe { steps.assume_init_ref() }, totals(probe_pairs));

    let out = out.as_chunks_mut::<N>().0;
    for ((row, row_pairs), out) in zip(stored.chunks_exact(width), pair_sums).zip(out) {
        let mut sums = [_mm256_setzero_si256(); N];
        for (pixels, step) in zip(row.as_chunks().0, steps) {
            _mm_prefetch::<_MM_HINT_T0>(pixels.as_ptr().wrapping_add(LOOKAHEAD).cast());
            let [even, odd] = split(pixels);
            for (sum, [probe_even, probe_odd]) in zip(&mut sums, step) {
                let left = _mm256_add_epi16(odd, *probe_even);
                let right = _mm256_add_epi16(even, *probe_odd);
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(left, right));
            }
        }
        let sums = totals(sums);
        for probe in 0..N {
            out[probe] += f64::from(sums[probe] - probe_pairs[probe] - row_pairs);
        }
    }
}

/// As [`add_products`], for the stretch `slab` of rows of bins. `stored` is cut to it already.
#[target_feature(enable = "avx2")]
pub fn add_bin_products<'a>(
    stored: impl Iterator<Item = &'a [Step]>,
    probes: &[&[Step]],
    slab: Range<usize>,
    out: &mut [f64],
) {
    match probes.len() {
        1 => add_bin_tile::<1>(stored, probes, slab, out),
        2..=4 => add_bin_tile::<4>(stored, probes, slab, out),
        _ => add_bin_tile::<TILE>(stored, probes, slab, out),
    }
}

/// With fewer than `N` probes, the last is repeated.
#[target_feature(enable = "avx2")]
fn add_bin_tile<'a, const N: usize>(
    stored: impl Iterator<Item = &'a [Step]>,
    probes: &[&[Step]],
    slab: Range<usize>,
    out: &mut [f64],
) {
    // SAFETY: the load reads the 32 bytes of `bins`, and needs no alignment.
    let load = |bins: &Step| unsafe { _mm256_loadu_si256(bins.as_ptr().cast()) };
    let mut steps = [[_mm256_setzero_si256(); N]; bins::SLAB];
    for (step, index) in zip(&mut steps, slab) {
        *step = array::from_fn(|probe| load(&probes[probe.min(probes.len() - 1)][index]));
    }
    for (row, out) in zip(stored, out.chunks_exact_mut(probes.len())) {
        let mut sums = [_mm256_setzero_si256(); N];
        for (bins, step) in zip(row, &steps) {
            for (sum, probe) in zip(&mut sums, step) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(load(bins), *probe));
            }
        }
        let sums = totals(sums).map(|sum| f64::from(sum.cast_unsigned()));
        match <&mut [f64; N]>::try_from(&mut *out) {
            Ok(out) => *out = array::from_fn(|probe| out[probe] + sums[probe]),
            Err(_) => zip(out, sums).for_each(|(out, sum)| *out += sum),
        }
    }
}
