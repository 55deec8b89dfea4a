//! Products in plain Rust, which the compiler vectorises for the baseline of any CPU.

use std::iter::zip;

/// Adds the product of stored row `i` and probe `j` to `out[i * probes.len() + j]`.
pub fn add_products(stored: &[u8], probes: &[&[u8]], out: &mut [f64]) {
    let rows = stored.chunks_exact(probes[0].len());
    for (row, out) in zip(rows, out.chunks_exact_mut(probes.len())) {
        for (probe, out) in zip(probes, out) {
            let terms = zip(row, *probe).map(|(&a, &b)| i32::from(a) * i32::from(b));
            *out += f64::from(terms.sum::<i32>());
        }
    }
}
